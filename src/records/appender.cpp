#include "cobol_fdw/records/appender.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/records/cutter.hpp"
#include "cobol_fdw/records/microfocus_framer.hpp"
#include "cobol_fdw/records/text_framer.hpp"

namespace cobol_fdw::records {
namespace {

using storage::ByteSource;

// A file's first bytes decide how it is read. No inspection looks further than this and one record.
constexpr uint64_t kDecidingBytes = uint64_t{128} << 10;

constexpr char kEbcdicLineFeeds[] = {kEbcdicNewLine, kEbcdicLineFeed, 0};

constexpr uint32_t kLongestForShortDescriptors = 4094;

std::string_view line_feeds(bool ebcdic) {
  return ebcdic ? kEbcdicLineFeeds : "\n";
}

// z/OS ends its lines with NL.
std::string new_line_end(const Framing& framing) {
  if (!framing.options.line_end) return {line_feeds(framing.ebcdic).front()};
  if (framing.options.line_end == LineEnd::Cr) return "\r";
  return concat(framing.options.line_end == LineEnd::Crlf ? "\r" : "",
                line_feeds(framing.ebcdic).back());
}

void put_big_endian(uint64_t number, size_t size, uint8_t* out) {
  for (size_t i = size; i-- > 0; number >>= 8) out[i] = static_cast<uint8_t>(number);
}

std::string microfocus_header(uint32_t longest) {
  std::string header(longest > kLongestForShortDescriptors ? kLongMicrofocusHeader
                                                           : kShortMicrofocusHeader);
  header.resize(kMicrofocusHeaderBytes);
  header[37] = '\x3E';  // always so
  header[39] = 1;       // the organization is sequential
  header[48] = 1;       // the records vary in length
  auto* const lengths = reinterpret_cast<uint8_t*>(&header[kLongestRecordAt]);
  put_big_endian(longest, sizeof(longest), lengths);
  put_big_endian(1, sizeof(longest), lengths + sizeof(longest));  // the shortest
  return header;
}

// What an append needs of the bytes that a reader passes over.
struct Edges {
  std::string head;
  std::string tail;
  std::string line_end;  // the last that has a line feed
  uint64_t size = 0;
};

class EdgeWatcher final : public ByteSource {
 public:
  EdgeWatcher(std::unique_ptr<ByteSource> source, bool ebcdic, Edges& edges)
      : ByteSource(source->name()), source_(std::move(source)), ebcdic_(ebcdic), edges_(edges) {}

  size_t read(uint64_t offset, std::span<uint8_t> into) override {
    constexpr size_t kTailBytes = 4096;
    const size_t count = source_->read(offset, into);
    if (offset != edges_.size) return count;
    const std::string_view bytes = as_text(into.first(count));
    edges_.size += count;
    edges_.head += bytes.substr(0, kMicrofocusHeaderBytes - edges_.head.size());
    std::string& tail = edges_.tail;
    tail += bytes.substr(count - std::min(count, kTailBytes));
    tail.erase(0, tail.size() - std::min(tail.size(), kTailBytes));
    const size_t feed = tail.find_last_of(line_feeds(ebcdic_));
    if (feed != std::string::npos && (feed > 0 || edges_.line_end.empty())) {
      edges_.line_end = concat(feed > 0 && tail[feed - 1] == '\r' ? "\r" : "", tail[feed]);
    }
    return count;
  }

  std::optional<uint64_t> size() const override { return source_->size(); }

 private:
  std::unique_ptr<ByteSource> source_;
  bool ebcdic_;
  Edges& edges_;
};

// How the last line of a text file ends.
class LastLine {
 public:
  LastLine(std::string_view tail, const Framing& framing, std::optional<LineEnd> line_end)
      : rest_(tail), has_escapes_(framing.options.line_escape == LineEscape::Null) {
    if (!take(kControlZ) && framing.ebcdic) take(kEbcdicControlZ);
    if (!line_end) take('\r');
    surplus = tail.size() - rest_.size();
    const auto takes_feed = [&] {
      return std::ranges::any_of(line_feeds(framing.ebcdic), [&](char c) { return take(c); });
    };
    is_ended = rest_.empty() || (line_end == LineEnd::Cr
                                     ? take('\r')
                                     : takes_feed() && (line_end != LineEnd::Crlf || take('\r')));
  }

  size_t surplus;  // the bytes at the very end that would become data if more followed
  bool is_ended;

 private:
  bool take(char c) {
    if (!rest_.ends_with(c)) return false;
    const std::string_view before = rest_.substr(0, rest_.size() - 1);
    const size_t zeros = before.size() - (before.find_last_not_of('\0') + 1);
    if (has_escapes_ && zeros % 2 == 1) return false;
    rest_ = before;
    return true;
  }

  std::string_view rest_;
  bool has_escapes_;
};

Unframable unframable(std::optional<uint32_t> byte, std::string problem, std::string detail,
                      std::string hint) {
  return {0, byte,
          Error(ErrorKind::InvalidValue, std::move(problem))
              .with_detail(std::move(detail))
              .with_hint(std::move(hint))};
}

}  // namespace

FileFormat::FileFormat(const Framing& framing, Compression method, std::string measure_name)
    : options(framing.options),
      ebcdic(framing.ebcdic),
      compression(method),
      measure(framing.measure ? std::move(measure_name) : "") {
  options.format = format_of(framing);
  options.length = options.format == RecordFormat::Fixed ? framing.longest : 0;
  options.block_size = 0;
  options.widths.reset();
}

Appender::Appender(const storage::DestinationFile& destination, FileContent& content,
                   const Framing& framing, std::shared_ptr<const FileFormat> format,
                   bool compression_is_set, Start start)
    : destination_(destination),
      content_(content),
      framing_(framing),
      format_(std::move(format)),
      compression_is_set_(compression_is_set),
      descriptors_{framing.options.rdw, framing.options.length_adjustment},
      compressor_(storage::make_compressor(format_->compression, [&content](Bytes bytes) {
        content.draft->append(bytes);
        content.size = content.draft->size();
      })) {
  const std::optional<storage::Object> file = current_object();
  if (start == Start::Afresh || content.is_truncated || !file ||
      (file->stamp.size == 0 && format_->compression == Compression::None)) {
    start_afresh();
  } else if (content.format == nullptr || *content.format != *format_) {
    add(as_bytes(survey(*file)));
  }
  content.format = format_;
  content.is_truncated = start == Start::Afresh;
  opening_may_change_ = content.data_bytes < kDecidingBytes + framing.longest;
}

std::optional<storage::Object> Appender::current_object() const {
  return content_.draft != nullptr ? content_.draft->object(content_.size)
                                   : destination_.original();
}

void Appender::start_afresh() {
  content_ = {};
  content_.draft = std::make_shared<storage::Draft>(destination_);
  content_.line_end = new_line_end(framing_);
  const RecordFormat format = format_of(framing_);
  const bool own_style_blocks = may_have_blocks(descriptors_.style);
  if (framing_.options.blocked == Blocked::Yes &&
      (format == RecordFormat::Fixed || (format == RecordFormat::Variable && own_style_blocks))) {
    content_.blocks = own_style_blocks ? descriptors_ : DescriptorFormat{};
  }
  if (format == RecordFormat::Variable && descriptors_.style == RdwStyle::Microfocus) {
    content_.microfocus_longest = framing_.options.length.value_or(framing_.longest);
    content_.microfocus_descriptor =
        content_.microfocus_longest > kLongestForShortDescriptors ? 4 : 2;
    add(as_bytes(microfocus_header(content_.microfocus_longest)));
  }
}

// Reads a file through, and carries it over to a draft. Returns the bytes that its last record
// lacks.
std::string Appender::survey(const storage::Object& file) {
  const Compression compression = format_->compression;
  uint64_t bytes_read = 0;
  uint64_t padding = 0;
  Edges edges;
  const auto storage = storage::make_local_storage(destination_.directory());
  Cutter cutter(std::make_unique<EdgeWatcher>(
                    decompress(storage->open(file, bytes_read), compression, &padding),
                    framing_.ebcdic, edges),
                framing_, compression_is_set_);
  if (is_plainly_fixed(framing_) && compression == Compression::None) {
    edges.size = file.stamp.size;
    content_.records = edges.size / framing_.longest;
  } else {
    do {
      cutter.cut(kEndOfFile);
      cutter.drop(cutter.size());
    } while (!cutter.has_fault() && cutter.read_more(kEndOfFile));
    cutter.throw_if_faulty();
    content_.records = cutter.boundary().number;
  }
  if (edges.size == 0) {
    start_afresh();
    return "";
  }

  const Conventions conventions = cutter.framer().conventions();
  content_.blocks = conventions.blocks;
  content_.data_bytes = edges.size;
  std::string missing;
  if (format_of(framing_) == RecordFormat::Text) {
    // Where the option gives the line end, the file only says whether it has NL or LF.
    std::string& line_end = content_.line_end =
        conventions.line_end == LineEnd::Cr ? "\r" : new_line_end(framing_);
    if (!conventions.line_end && !edges.line_end.empty()) line_end = edges.line_end;
    if (line_end != "\r" && !edges.line_end.empty()) line_end.back() = edges.line_end.back();
    const LastLine last(edges.tail, framing_, conventions.line_end);
    content_.data_bytes -= last.surplus;
    if (!last.is_ended) missing = line_end;
  } else if (format_of(framing_) == RecordFormat::Variable &&
             descriptors_.style == RdwStyle::Microfocus) {
    content_.microfocus_descriptor = edges.head.starts_with(kLongMicrofocusHeader) ? 4 : 2;
    content_.microfocus_longest = 0;
    for (const uint8_t byte : as_bytes(edges.head).subspan(kLongestRecordAt, sizeof(uint32_t)))
      content_.microfocus_longest = content_.microfocus_longest << 8 | byte;
    missing.assign((0 - edges.size) % kMicrofocusAlignment, ' ');
  }
  const bool is_plain = compression == Compression::None;
  carry_over(file, is_plain ? content_.data_bytes : file.stamp.size - padding,
             !is_plain && content_.data_bytes < edges.size);
  return missing;
}

void Appender::carry_over(const storage::Object& file, uint64_t stored_bytes,
                          bool must_recompress) {
  if (content_.draft != nullptr && stored_bytes == content_.size && !must_recompress) return;
  const std::shared_ptr<storage::Draft> previous =
      std::exchange(content_.draft, std::make_shared<storage::Draft>(destination_));
  if (!must_recompress) content_.draft->append_from(file, stored_bytes);
  content_.size = content_.draft->size();
  if (!must_recompress) return;

  uint64_t bytes_read = 0;
  const auto storage = storage::make_local_storage(destination_.directory());
  const auto source = decompress(storage->open(file, bytes_read), format_->compression);
  std::vector<uint8_t> chunk(kChunkBytes);
  for (uint64_t offset = 0; offset < content_.data_bytes;) {
    const size_t count = source->read(offset, std::span(chunk).first(std::min<uint64_t>(
                                                  chunk.size(), content_.data_bytes - offset)));
    if (count == 0) throw destination_.changed();
    compressor_->write(Bytes(chunk).first(count));
    offset += count;
  }
}

// The bytes of a block after its descriptor.
uint64_t Appender::block_room() const {
  return std::min<uint64_t>(framing_.options.block_size - kDescriptorBytes,
                            content_.blocks->longest_block());
}

bool Appender::may_span() const {
  return descriptors_.style == RdwStyle::Ibm &&
         (!content_.blocks || block_room() > kDescriptorBytes);
}

// The longest that needs no segments.
uint64_t Appender::longest_record() const {
  if (format_of(framing_) == RecordFormat::Fixed)
    return content_.blocks ? block_room() : kMaxRecordBytes;
  if (descriptors_.style == RdwStyle::Microfocus) {
    const uint64_t most =
        content_.microfocus_descriptor == 2 ? kLongestForShortDescriptors + 1 : kMaxRecordBytes;
    return content_.microfocus_longest > 0 ? std::min<uint64_t>(content_.microfocus_longest, most)
                                           : most;
  }
  return std::min(descriptors_.longest_record(),
                  content_.blocks ? block_room() - kDescriptorBytes : kMaxRecordBytes);
}

std::optional<Unframable> Appender::check(const Batch& batch) const {
  const RecordFormat format = format_of(framing_);
  const bool has_limit =
      format == RecordFormat::Fixed || (format == RecordFormat::Variable && !may_span());
  const uint64_t longest = has_limit ? longest_record() : kMaxRecordBytes;
  const int64_t shortest =
      format == RecordFormat::Variable
          ? descriptors_.adjustment - (descriptors_.style == RdwStyle::Ibm ? 4 : 0)
          : 1;
  const bool looks_at_bytes = format == RecordFormat::Text || format == RecordFormat::Computed;
  if (!looks_at_bytes && batch.longest <= longest && batch.shortest >= shortest)
    return std::nullopt;

  for (size_t i = 0; i < batch.size(); ++i) {
    const Bytes record = batch.record(i);
    const auto misfit = [&](std::string problem, std::string_view limit, std::string hint) {
      return unframable({}, std::move(problem),
                        concat("It has ", count_of(record.size(), "byte"), ", and ", limit, "."),
                        std::move(hint));
    };
    std::optional<Unframable> fault;
    if (record.size() > longest) {
      fault = misfit("record too long for the file", concat("the most is ", longest),
                     content_.blocks ? "Raise the option block_size."
                                     : "Check the options rdw and record_length.");
    } else if (static_cast<int64_t>(record.size()) < shortest) {
      fault = misfit("record too short for the file", concat("the least is ", shortest), "");
    } else if (format == RecordFormat::Text) {
      fault = check_line(record, content_.records + i == 0);
    } else if (format == RecordFormat::Computed) {
      try {
        const size_t length = framing_.measure(
            {record, batch.opens_file && i == 0, batch.closes_file && i + 1 == batch.size()});
        if (length != record.size())
          fault =
              misfit("record of the wrong length", concat("would be read as having ", length), "");
      } catch (const Error& error) {
        fault = {0, {}, error};
      }
    }
    if (!fault) continue;
    fault->record = i;
    return fault;
  }
  return std::nullopt;
}

std::optional<Unframable> Appender::check_line(Bytes line, bool is_first) const {
  const RecordOptions& options = framing_.options;
  const std::string_view text = as_text(line);
  const auto find = [&](char byte) {
    if (options.line_escape == LineEscape::Null && byte < ' ') return std::string_view::npos;
    if (options.line_end == LineEnd::Crlf)
      return byte == '\r' ? std::string_view::npos : text.find(concat('\r', byte));
    const bool is_data = options.line_end && (byte == '\r') != (options.line_end == LineEnd::Cr);
    return is_data ? std::string_view::npos : text.find(byte);
  };
  size_t end = find('\r');
  for (const char feed : line_feeds(framing_.ebcdic)) end = std::min(end, find(feed));
  if (end != std::string_view::npos) {
    return unframable(end, "line end",
                      concat("Its byte X'", to_hex(line.subspan(end, 1)), "' would end the line."),
                      "Remove it, or set the option line_end so that it is data, or line_escape "
                      "'null' so that it is escaped.");
  }
  const bool has_mark =
      !framing_.ebcdic && (is_first || !options.line_escape) && text.starts_with(kByteOrderMark);
  const bool is_end_mark =
      text.size() == 1 && ((text[0] == kControlZ && options.line_escape != LineEscape::Null) ||
                           (framing_.ebcdic && text[0] == kEbcdicControlZ));
  if (!has_mark && !is_end_mark) return std::nullopt;
  return unframable(0, "line that would not be read whole",
                    "A byte order mark at the start of a line, or a Ctrl-Z alone, is passed over.",
                    "");
}

void Appender::write(const Batch& batch) {
  if (std::exchange(is_broken_, true))
    throw storage::system_failure(EIO, "write file", destination_.path());
  const RecordFormat format = format_of(framing_);
  const size_t extent = batch.starts.back() + batch.lengths.back() - batch.starts.front();
  const bool is_as_stored = is_plainly_fixed(framing_) && extent == batch.size() * framing_.longest;
  if (is_as_stored) add({batch.base + batch.starts.front(), extent});
  for (size_t i = 0; i < batch.size() && !is_as_stored; ++i) {
    const Bytes record = batch.record(i);
    if (format == RecordFormat::Text) {
      write_line(record);
    } else if (format != RecordFormat::Variable) {
      make_room_in_block(record.size());
      add(record);
    } else if (descriptors_.style == RdwStyle::Microfocus) {
      write_microfocus(record);
    } else {
      write_variable(record);
    }
  }
  content_.records += batch.size();
  if (block_start_.value_or(used_) >= kChunkBytes / 2) flush();
  is_broken_ = false;
}

void Appender::write_line(Bytes line) {
  if (framing_.options.line_escape != LineEscape::Null) {
    add(line);
  } else {
    for (const uint8_t byte : line) {
      if (byte < ' ') *extend(1) = 0;
      *extend(1) = byte;
    }
  }
  add(as_bytes(content_.line_end));
}

// Only a record that no block or descriptor can hold is cut into segments.
void Appender::write_variable(Bytes record) {
  const uint64_t longest = longest_record();
  const bool is_spanned = record.size() > longest;
  for (bool is_first = true; is_first || !record.empty(); is_first = false) {
    const Bytes piece = record.first(std::min<uint64_t>(record.size(), longest));
    record = record.subspan(piece.size());
    const Segment segment = !is_spanned      ? Segment::Whole
                            : is_first       ? Segment::First
                            : record.empty() ? Segment::Last
                                             : Segment::Middle;
    make_room_in_block(descriptors_.step(piece.size()));
    uint8_t* const word = extend(descriptors_.step(piece.size()));
    descriptors_.put_record({piece.size(), segment}, word);
    uint8_t* const end = std::copy(piece.begin(), piece.end(), word + descriptors_.size());
    std::copy_n(word, bytes_after_data(descriptors_.style), end);
  }
}

void Appender::write_microfocus(Bytes record) {
  const size_t size = content_.microfocus_descriptor;
  uint8_t* const word = extend(size);
  put_big_endian(record.size(), size, word);
  *word |= kMicrofocusUserRecord << 4;
  add(record);
  const size_t padding = (0 - size - record.size()) % kMicrofocusAlignment;
  std::fill_n(extend(padding), padding, ' ');
}

void Appender::make_room_in_block(size_t bytes) {
  if (!content_.blocks) return;
  if (block_start_ && used_ - *block_start_ - kDescriptorBytes + bytes > block_room()) end_block();
  if (block_start_) return;
  block_start_ = used_;
  extend(kDescriptorBytes);
}

void Appender::end_block() {
  if (block_start_)
    content_.blocks->put_block(used_ - *block_start_ - kDescriptorBytes, &buffer_[*block_start_]);
  block_start_.reset();
}

uint8_t* Appender::extend(size_t bytes) {
  if (used_ + bytes > buffer_.size()) buffer_.resize(std::max(used_ + bytes, 2 * buffer_.size()));
  return buffer_.data() + std::exchange(used_, used_ + bytes);
}

// A block that is still open stays in the buffer.
void Appender::flush() {
  const size_t ready = block_start_.value_or(used_);
  compressor_->write(Bytes(buffer_).first(ready));
  content_.data_bytes += ready;
  std::copy(buffer_.data() + ready, buffer_.data() + used_, buffer_.data());
  used_ -= ready;
  if (block_start_) block_start_ = 0;
}

void Appender::seal() {
  if (std::exchange(is_broken_, true))
    throw storage::system_failure(EIO, "write file", destination_.path());
  end_block();
  flush();
  compressor_->finish();
  if (opening_may_change_) check_opening();
}

// Where an option is unset, a reader judges a file by its first bytes, and data can mislead it.
void Appender::check_opening() const {
  uint64_t bytes_read = 0;
  const auto storage = storage::make_local_storage(destination_.directory());
  try {
    const Cutter cutter(
        decompress(storage->open(current_object().value(), bytes_read), format_->compression),
        framing_, compression_is_set_);
    if (content_.records == 0 || cutter.framer().conventions().blocks == content_.blocks) return;
    throw Error(ErrorKind::Framing, concat("file ", quote(destination_.path()),
                                           " would be read with other blocks than it has"))
        .with_hint(concat("Set the option blocked to ", content_.blocks ? "'true'." : "'false'."));
  } catch (Error& error) {
    error.context = "checking that what has been written can be read back";
    throw;
  }
}

}  // namespace cobol_fdw::records
