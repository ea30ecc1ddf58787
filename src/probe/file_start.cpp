#include "cobol_fdw/probe/file_start.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/records/diagnosis.hpp"
#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::probe {
namespace {

using storage::Head;

constexpr size_t kStartBytes = size_t{4} << 20;

// The head is decompressed in memory, since a storage may not be able to give its bytes twice.
std::optional<Head> decompressed(const Head& raw, Compression method, size_t most) {
  // The compressed bytes of a long file must not run out first.
  if (!raw.is_whole) most /= 2;
  Head head;
  try {
    head.bytes = read_up_to(*decompress(open_memory(raw), method), most);
  } catch (const Error& error) {
    if (error.kind != ErrorKind::Framing) throw;
    return std::nullopt;
  }
  head.is_whole = raw.is_whole && head.bytes.size() < most;
  if (head.is_whole) head.size = head.bytes.size();
  return head;
}

FileStart start_of(const records::Input& input, const storage::Object& file, size_t most) {
  const Compression expected = input.compression_of(file);
  uint64_t bytes_read = 0;
  Head raw = read_head(*input.storage->open(file, bytes_read), most);

  const auto signature = records::find_signature(as_bytes(raw.bytes));
  if (!signature) {
    if (expected == Compression::None) return {std::move(raw), std::nullopt};
    if (raw.bytes.empty()) {
      return {std::nullopt, Suggestion{"compression", "",
                                       "The data should be compressed, but has no bytes at all, "
                                       "as a failed transfer leaves it."}};
    }
    return {std::move(raw), Suggestion{"compression", "none", "The data is not compressed."}};
  }
  const std::string finding = cause_of(*signature).detail;
  if (auto head = signature->method ? decompressed(raw, *signature->method, most) : std::nullopt) {
    return {std::move(head), Suggestion{"compression", concat(signature->name), finding}};
  }
  return {std::nullopt,
          Suggestion{"compression", "",
                     concat(finding,
                            " It could not be unpacked: check that the whole file arrived in "
                            "binary mode, or unpack it in the option \"program\".")}};
}

}  // namespace

FileStart read_file_start(const TableOptions& options, uint32_t layout_length) {
  const size_t most = kStartBytes + size_t{2} * layout_length;
  const records::Input input = scan::input_of(options.input, scan::find_files(options.input));
  FileStart start;
  for (const storage::Object& file : input.files) {
    start = start_of(input, file, most);
    if (!start.head || !start.head->bytes.empty()) break;
  }
  return start;
}

}  // namespace cobol_fdw::probe
