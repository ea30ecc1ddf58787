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
  const bool is_fixed = format_of(framing) == RecordFormat::Fixed && framing.longest > 0;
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

// Where a part of a file cannot be reached without reading what precedes it, whole files are dealt
// out by size. Only one that would overload its slice is divided, at the cost of being read by all.
class Dealer {
 public:
  Dealer(std::vector<uint64_t> sizes, Slice slice) : sizes_(std::move(sizes)), slice_(slice) {
    for (const uint64_t size : sizes_) total_ += size;
    for (const uint64_t size : sizes_) whole_total_ += is_divided(size) ? 0 : size;
  }

  // The part of the next file that is this slice's, if any.
  std::optional<Slice> deal() {
    const uint64_t size = sizes_[next_++];
    if (is_divided(size)) return slice_;
    const uint64_t middle = dealt_ + size / 2;
    dealt_ += size;
    if (portion(slice_.count, middle, whole_total_ + 1) != slice_.number - 1) return std::nullopt;
    return Slice{};
  }

 private:
  bool is_divided(uint64_t size) const {
    return size > portion(total_, 5, uint64_t{4} * slice_.count);
  }

  std::vector<uint64_t> sizes_;
  Slice slice_;
  uint64_t total_ = 0;
  uint64_t whole_total_ = 0;
  uint64_t dealt_ = 0;
  size_t next_ = 0;
};

}  // namespace

std::vector<Share> plan_shares(const Input& input, const Framing& framing) {
  if (input.program) return {stream_share(0, input.slice)};

  std::vector<uint64_t> dealt_sizes;
  for (const DataFile& file : input.files) {
    if (access_to(file, input, framing) != Access::Direct) dealt_sizes.push_back(file.stamp.size);
  }
  Dealer dealer(std::move(dealt_sizes), input.slice);

  std::vector<Share> shares;
  for (const DataFile& file : input.files) {
    const Access access = access_to(file, input, framing);
    Share share;
    if (access == Access::Direct) {
      share = fixed_share(file, input.slice, framing, input.needs_history);
    } else if (const auto part = dealer.deal()) {
      share = access == Access::Stream ? stream_share(file.stamp.size, *part)
                                       : chained_share(file, *part, framing.options);
    }
    shares.push_back(file.skipped ? Share{} : share);
  }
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
