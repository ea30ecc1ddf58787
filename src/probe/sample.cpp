#include "cobol_fdw/probe/sample.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/records/diagnosis.hpp"
#include "cobol_fdw/records/source.hpp"
#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::probe {
namespace {

using records::Head;

constexpr size_t kSampleBytes = size_t{4} << 20;

constexpr std::pair<Compression, std::string_view> kMethods[] = {
    {Compression::Gzip, "gzip"}, {Compression::Bzip2, "bzip2"}, {Compression::Zstd, "zstd"}};

// In memory, so that a program is run only once.
std::optional<Head> decompressed(const Head& raw, Compression method, size_t most) {
  Head head;
  try {
    head.bytes = read_up_to(*decompress(open_memory(raw), method), most);
  } catch (const Error&) {
    return std::nullopt;
  }
  head.is_whole = raw.is_whole && head.bytes.size() < most;
  if (head.is_whole) head.size = head.bytes.size();
  return head;
}

}  // namespace

Sample take_sample(const TableOptions& options, uint32_t layout_length) {
  std::vector<records::DataFile> files = scan::find_files(options.input);
  std::stable_partition(files.begin(), files.end(),
                        [](const auto& file) { return file.stamp.size > 0; });
  const Compression expected =
      records::compression_of(files.empty() ? "" : files.front().name, options.input.compression);
  records::Input input = scan::input_of(options, std::move(files));
  input.compression = Compression::None;

  const size_t most = kSampleBytes + size_t{2} * layout_length;
  Head raw = read_head(input, most);
  const auto cause = records::find_compression({as_bytes(raw.bytes), raw.is_whole});
  if (!cause) {
    if (expected == Compression::None || raw.bytes.empty()) return {std::move(raw), std::nullopt};
    return {std::move(raw), Suggestion{"compression", "none", "The data is not compressed."}};
  }
  for (const auto& [method, name] : kMethods) {
    // The compressed bytes of a long file must not run out first.
    std::optional<Head> head = decompressed(raw, method, raw.is_whole ? most : most / 2);
    if (head) return {std::move(head), Suggestion{"compression", concat(name), cause->detail}};
  }
  return {std::nullopt,
          Suggestion{"compression", "",
                     concat(cause->detail,
                            " It could not be unpacked: check that the whole file arrived in "
                            "binary mode, or unpack it in the option \"program\".")}};
}

}  // namespace cobol_fdw::probe
