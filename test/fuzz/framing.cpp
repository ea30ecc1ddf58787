// Cuts a file into records, and then does so in another way, which must give the same records.
// The one part of a case is the file, which the setting `size` repeats; `way` picks the other way,
// and `ends` whether first and last records are marked.

#include <algorithm>
#include <tuple>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/records/sample.hpp"
#include "cobol_fdw/storage/local_files.hpp"
#include "support/case.hpp"
#include "support/temporary_file.hpp"
#include "test/unit/records/compressor.hpp"

namespace cobol_fdw::fuzz {
namespace {

using records::Batch;
using records::Framing;
using records::Input;

// Enough for several of a reader's chunks.
constexpr size_t kMaxBytes = 900'000;  // enough for the last of three slices to jump

// The number and offset of each record, a hash of its data, and whether it is first or last.
using Records = std::vector<std::tuple<uint64_t, uint64_t, size_t, bool, bool>>;

Input input_of(const TemporaryFile& file, std::optional<Compression> compression) {
  Input input{.storage = storage::make_local_storage({}), .compression = compression};
  input.files = input.storage->list(file.path());
  return input;
}

Framing framing_of(const TableOptions& options) {
  Framing framing;
  framing.options = options.records;
  framing.longest = options.records.length.value_or(8);
  framing.ebcdic = is_ebcdic(options.encoding());
  framing.measure = [](const records::Remainder& rest) -> size_t {
    if (rest.bytes.front() == 0xFF) throw Error(ErrorKind::Framing, "invalid length");
    return rest.bytes.front() + (rest.opens_file ? 1 : 0) + (rest.may_close_file ? 1 : 0);
  };
  framing.expected.has_layout_length = [length = framing.longest](Bytes record) {
    return record.size() == length;
  };
  framing.expected.opens_with_halfword = framing.longest % 2 == 0;
  framing.expected.lengths_with_descriptor = {framing.longest};
  framing.expected.is_all_text = true;
  return framing;
}

bool read_batch(records::Reader& reader, Records& into) {
  const Batch* batch = reader.next();
  if (batch == nullptr) return false;
  require(batch->size() > 0 && batch->size() <= records::kMaxBatchRecords, "a batch's size");
  for (size_t i = 0; i < batch->size() && !batch->is_context; ++i) {
    const Bytes record = batch->record(i);
    require(record.size() >= batch->shortest && record.size() <= batch->longest, "a record's size");
    // The sanitizer objects if a margin is missing.
    const volatile uint8_t* bytes = record.data();
    const size_t end = std::max<size_t>(record.size(), batch->padded_to);
    static_cast<void>(*(bytes - kBufferMargin) + bytes[end + kBufferMargin - 1]);
    into.emplace_back(batch->first_number.value() + i, batch->offset(i),
                      std::hash<std::string_view>{}(as_text(record)), batch->opens_file && i == 0,
                      batch->closes_file && i + 1 == batch->size());
  }
  // Only decompression makes so many.
  if (into.size() > kMaxBytes) throw Error(ErrorKind::LimitExceeded, "too many records");
  return true;
}

// Nothing after an error. The readers take turns.
template <typename OpenReader>
std::optional<Records> read_all(size_t reader_count, OpenReader open) {
  Records records;
  const bool is_read = succeeds([&] {
    std::vector<std::unique_ptr<records::Reader>> readers;
    for (size_t i = 0; i < reader_count; ++i) readers.push_back(open(i));
    while (!readers.empty()) {
      std::erase_if(readers, [&](const auto& reader) { return !read_batch(*reader, records); });
    }
  });
  if (!is_read) return std::nullopt;
  if (reader_count > 1) std::sort(records.begin(), records.end());
  return records;
}

std::optional<Records> read_slices(Input input, const Framing& framing, uint32_t count) {
  return read_all(count, [&](uint32_t i) {
    input.slice = {i + 1, count};
    input.needs_history = i == 1;
    return records::open_reader(input, framing);
  });
}

class LocalCursor final : public records::SharedCursor {
 public:
  LocalCursor() : state_(state_size()) { initialize(state_.data()); }
  void* state() override { return state_.data(); }
  void lock() override {}
  void unlock() noexcept override {}

 private:
  std::vector<uint64_t> state_;
};

void check_count(const Input& input, const Framing& framing, const std::optional<Records>& serial) {
  uint64_t count = 0;
  succeeds([&] { count = records::open_reader(input, framing)->count_remaining(); });
  require(!serial || count == serial->size(), "counting finds every record");
}

void check_sample(const Input& input, const Framing& framing,
                  const std::optional<Records>& serial) {
  auto sample = records::open_sample(input, framing, 5, 1);
  if (!sample) return;
  const auto chosen = read_all(1, [&](size_t) { return std::move(sample->reader); });
  if (!serial) return;
  require(sample->population == serial->size(), "a sample knows how many records there are");
  require(chosen && std::includes(serial->begin(), serial->end(), chosen->begin(), chosen->end()),
          "a sample has records of the file");
}

}  // namespace

void run(Case input) {
  const std::string bytes = repeated(input.part(0), input.take_number("size") % kMaxBytes);
  const std::string way = input.take("way");
  const bool marks_ends = input.take_number("ends") != 0;
  const TableOptions options = input.options("unused");
  Framing framing = framing_of(options);
  framing.marks_ends = marks_ends;
  const TemporaryFile file(bytes);
  const Input whole = input_of(file, options.input.compression);
  const std::optional<Records> serial = read_slices(whole, framing, 1);
  const bool is_plain = whole.compression.value_or(Compression::None) == Compression::None;

  for (size_t i = 0; serial && i < serial->size(); ++i) {
    const auto& [number, offset, hash, is_first, is_last] = (*serial)[i];
    require(
        is_first == (marks_ends && i == 0) && is_last == (marks_ends && i + 1 == serial->size()),
        "only the first and last records are marked");
  }

  if (way == "slices") {
    require(read_slices(whole, framing, 3) == serial, "slices hold each record once");
  } else if (way == "parallel") {
    LocalCursor cursor;
    const auto open = [&](size_t) { return records::open_reader(whole, framing, &cursor); };
    require(read_all(2, open) == serial, "parallel readers deliver each record once");
  } else if (way == "count") {
    check_count(whole, framing, serial);
  } else if (way == "sample") {
    check_sample(whole, framing, serial);
  } else if (way == "head") {
    uint64_t bytes_read = 0;
    const storage::Object& object = whole.files.front();
    const storage::Head head = read_head(
        *decompress(whole.storage->open(object, bytes_read), whole.compression_of(object)),
        bytes.size() / 2);
    read_all(1, [&](size_t) { return records::open_head_reader(head, framing); });
  } else if (const Compression method = storage::compression_of(way, {});
             method != Compression::None && is_plain) {
    const TemporaryFile packed(records::compressed(bytes, method));
    require(!serial || read_slices(input_of(packed, method), framing, 2) == serial,
            "compression changes no record");
  }
}

}  // namespace cobol_fdw::fuzz
