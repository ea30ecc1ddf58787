#include "cobol_fdw/probe/sample.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/records/diagnosis.hpp"
#include "cobol_fdw/records/source.hpp"
#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::probe {
namespace {

using records::Head;

constexpr size_t kSampleBytes = size_t{4} << 20;

// In memory, so that a program is run only once.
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

// The input is one file or a program.
Sample sample_of(records::Input input, size_t most) {
  const Compression expected = records::compression_of(
      input.files.empty() ? "" : input.files.front().name, input.compression);
  input.compression = Compression::None;
  Head raw = read_head(input, most);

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

Sample take_sample(const TableOptions& options, uint32_t layout_length) {
  const size_t most = kSampleBytes + size_t{2} * layout_length;
  if (options.input.program) return sample_of(scan::input_of(options, {}), most);
  Sample sample;
  for (const records::DataFile& file : scan::find_files(options.input)) {
    sample = sample_of(scan::input_of(options, {file}), most);
    if (!sample.head || !sample.head->bytes.empty()) break;
  }
  return sample;
}

}  // namespace cobol_fdw::probe
