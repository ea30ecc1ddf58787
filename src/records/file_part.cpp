#include "cobol_fdw/records/file_part.hpp"

#include "cobol_fdw/storage/local_files.hpp"

namespace cobol_fdw::records {
namespace {

using Kind = FilePart::Kind;

uint64_t saturating_subtract(uint64_t a, uint64_t b) {
  return a - std::min(a, b);
}

uint64_t data_size(const storage::Object& file, const RecordOptions& options) {
  return saturating_subtract(saturating_subtract(file.stamp.size, options.header_bytes),
                             options.trailer_bytes);
}

FilePart fixed_part(const storage::Object& file, Slice slice, const Framing& framing,
                    const Input& input) {
  const RecordOptions& options = framing.options;
  const uint64_t records = data_size(file, options) / framing.longest;
  const uint64_t first = std::min(records, options.header_records);
  const uint64_t count = saturating_subtract(records - first, options.trailer_records);
  const auto offset_of = [&](uint64_t number) {
    return options.header_bytes + number * framing.longest;
  };
  uint64_t begin = first + portion(count, slice.number - 1, slice.count);
  uint64_t end = first + portion(count, slice.number, slice.count);
  if (!input.needs_history) {
    begin = std::clamp(input.wanted.begin, begin, end);
    end = std::clamp(input.wanted.end, begin, end);
  }
  return {.kind = Kind::Fixed,
          .begin = offset_of(begin),
          .end = offset_of(end),
          .read_begin = offset_of(input.needs_history && begin < end ? first : begin),
          .read_end = offset_of(end)};
}

FilePart chained_part(const storage::Object& file, Slice slice, const RecordOptions& options) {
  const auto boundary = [&](uint64_t slices) {
    return options.header_bytes + portion(data_size(file, options), slices, slice.count);
  };
  FilePart part;
  part.kind = Kind::Chained;
  part.begin = boundary(slice.number - 1);
  part.read_begin = options.header_bytes;
  part.read_end = boundary(slice.number);
  if (slice.number < slice.count) part.end = part.read_end;
  return part;
}

// Nodes may list different files, so a file's slice depends on its name alone. Names that differ
// in one character go round the slices in turn. Nodes may also run different versions, so this
// function must never change.
uint32_t slice_number_of(std::string_view name, uint32_t count) {
  constexpr uint64_t kPrime = 1'000'003;
  uint64_t hash = 0;
  for (const uint8_t byte : as_bytes(name)) hash = (hash * kPrime + byte) % count;
  return static_cast<uint32_t>(hash + 1);
}

FilePart part_of(const storage::Object& file, const Input& input, const Framing& framing) {
  if (file.skipped) return {};
  Slice slice = input.slice;
  if (const auto name =
          slice.count > 1 ? storage::listed_name(input.pattern, file.name) : std::nullopt) {
    if (slice_number_of(*name, slice.count) != slice.number) return {};
    slice = {};
  }
  if (!input.is_plain(file))
    return {.kind = Kind::Stream, .stream_slice = slice, .read_end = file.stamp.size};
  if (is_plainly_fixed(framing) && framing.longest > 0)
    return fixed_part(file, slice, framing, input);
  return chained_part(file, slice, framing.options);
}

}  // namespace

std::vector<FilePart> plan_parts(const Input& input, const Framing& framing) {
  std::vector<FilePart> parts;
  parts.reserve(input.files.size());
  for (const storage::Object& file : input.files) parts.push_back(part_of(file, input, framing));
  return parts;
}

RecordRange next_range_of(Slice slice, uint64_t number) {
  if (slice.count == 1) return {};
  uint64_t round_begin = 0;
  uint64_t width = 1;
  const auto end = [&] { return round_begin + width * slice.number; };
  for (; width < kMaxBatchRecords && number >= end(); width *= 2)
    round_begin += width * slice.count;
  const uint64_t round_size = width * slice.count;
  if (number >= end()) round_begin += ((number - end()) / round_size + 1) * round_size;
  return {end() - width, end()};
}

Boundary fixed_boundary(uint64_t offset, const Framing& framing) {
  const uint64_t header = framing.options.header_bytes;
  const uint64_t number = (offset - header + framing.longest - 1) / framing.longest;
  return {header + number * framing.longest, number};
}

}  // namespace cobol_fdw::records
