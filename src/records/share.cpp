#include "cobol_fdw/records/share.hpp"

namespace cobol_fdw::records {
namespace {

using Access = Share::Access;

uint64_t saturating_subtract(uint64_t a, uint64_t b) {
  return a - std::min(a, b);
}

uint64_t data_size(const DataFile& file, const RecordOptions& options) {
  return saturating_subtract(saturating_subtract(file.stamp.size, options.header_bytes),
                             options.trailer_bytes);
}

Access access_to(const DataFile& file, const Input& input, const Framing& framing) {
  if (compression_of(file.name, input.compression) != Compression::None) return Access::Stream;
  const bool is_fixed = is_plainly_fixed(framing) && framing.longest > 0;
  return is_fixed ? Access::Direct : Access::Chained;
}

Share fixed_share(const DataFile& file, Slice slice, const Framing& framing, bool needs_history) {
  const RecordOptions& options = framing.options;
  const uint64_t records = data_size(file, options) / framing.longest;
  const uint64_t first = std::min(records, options.header_records);
  const uint64_t count = saturating_subtract(records - first, options.trailer_records);
  const auto boundary = [&](uint64_t slices) {
    return options.header_bytes + (first + portion(count, slices, slice.count)) * framing.longest;
  };
  Share share;
  share.access = Access::Direct;
  share.begin = boundary(slice.number - 1);
  share.end = boundary(slice.number);
  share.read_begin = needs_history && share.begin < share.end ? boundary(0) : share.begin;
  share.read_end = share.end;
  return share;
}

Share chained_share(const DataFile& file, Slice slice, const RecordOptions& options) {
  const auto boundary = [&](uint64_t slices) {
    return options.header_bytes + portion(data_size(file, options), slices, slice.count);
  };
  Share share;
  share.access = Access::Chained;
  share.begin = boundary(slice.number - 1);
  share.read_begin = options.header_bytes;
  share.read_end = boundary(slice.number);
  if (slice.number < slice.count) share.end = share.read_end;
  return share;
}

Share stream_share(uint64_t size, Slice slice) {
  Share share;
  share.access = Access::Stream;
  share.stripes = slice;
  share.read_end = size;
  return share;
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

Share share_of(const DataFile& file, const Input& input, const Framing& framing) {
  if (file.skipped) return {};
  Slice part = input.slice;
  if (const auto name = part.count > 1 ? listed_name(input.pattern, file.name) : std::nullopt) {
    if (slice_number_of(*name, part.count) != part.number) return {};
    part = {};
  }
  const Access access = access_to(file, input, framing);
  if (access == Access::Direct) return fixed_share(file, part, framing, input.needs_history);
  return access == Access::Stream ? stream_share(file.stamp.size, part)
                                  : chained_share(file, part, framing.options);
}

}  // namespace

std::vector<Share> plan_shares(const Input& input, const Framing& framing) {
  if (input.program) return {stream_share(0, input.slice)};
  std::vector<Share> shares;
  shares.reserve(input.files.size());
  for (const DataFile& file : input.files) shares.push_back(share_of(file, input, framing));
  return shares;
}

Stripe stripe_at(uint64_t number, Slice slice) {
  if (slice.count == 1) return {true, UINT64_MAX};
  uint64_t first = 0;
  uint64_t width = 1;
  while (width < kMaxBatchRecords && number >= first + width * slice.count) {
    first += width * slice.count;
    width *= 2;
  }
  const uint64_t index = (number - first) / width;
  return {index % slice.count == slice.number - 1, first + (index + 1) * width};
}

Position fixed_position(uint64_t offset, const Framing& framing) {
  const uint64_t header = framing.options.header_bytes;
  const uint64_t number = (offset - header + framing.longest - 1) / framing.longest;
  return {header + number * framing.longest, number};
}

}  // namespace cobol_fdw::records
