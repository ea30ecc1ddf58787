#include "cobol_fdw/records/variable_framer.hpp"

#include <cstring>

#include "cobol_fdw/base/limits.hpp"

namespace cobol_fdw::records {
namespace {

// A spanned record is joined where it lies, so its descriptors have to fit in memory too.
constexpr size_t kMaxSpannedBytes = kMaxRecordBytes + kMaxRecordBytes / 2;

constexpr size_t kCacheLine = 64;
constexpr size_t kLookAhead = 8 * kCacheLine;

// The tight loop: takes up to a batch of whole records that begin before `last` and end by `limit`,
// and returns where it stopped. Anything unusual is left to the caller.
template <RdwStyle Style>
size_t walk(const uint8_t* data, size_t at, size_t last, size_t limit, int64_t adjustment,
            RecordIndex& index) {
  static_assert(bytes_before_data(Style) <= kBufferMargin);
  constexpr DescriptorFormat kFormat{Style};
  const RecordIndex::Room room = index.room(kMaxBatchRecords);
  uint32_t shortest = UINT32_MAX;
  uint32_t longest = 0;
  size_t count = 0;
  const uint8_t* next = data + at;
  for (; next < data + last && count < kMaxBatchRecords; ++count) {
    // Each step depends on the load of the one before, so the bytes are fetched ahead.
    __builtin_prefetch(next + kLookAhead);
    __builtin_prefetch(next + kLookAhead + kCacheLine);
    // The margin makes it safe to look at a descriptor that is not all there.
    const auto length = static_cast<uint64_t>(stated_length(Style, next, adjustment));
    const size_t start = next - data + bytes_before_data(Style);
    if (length > kMaxRecordBytes || start + length + bytes_after_data(Style) > limit) break;
    if (bytes_after_data(Style) > 0 && !kFormat.is_closed(next, length)) break;
    room.starts[count] = static_cast<uint32_t>(start);
    room.lengths[count] = static_cast<uint32_t>(length);
    shortest = std::min(shortest, static_cast<uint32_t>(length));
    longest = std::max(longest, static_cast<uint32_t>(length));
    next += kFormat.step(length);
  }
  index.commit(count, shortest, longest);
  return next - data;
}

// These are in the order of RdwStyle.
constexpr std::array kWalks = {walk<RdwStyle::Ibm>,          walk<RdwStyle::Gnucobol>,
                               walk<RdwStyle::Zowe>,         walk<RdwStyle::Cobrix>,
                               walk<RdwStyle::LittleEndian>, walk<RdwStyle::Microfocus>,
                               walk<RdwStyle::Fujitsu>,      walk<RdwStyle::Halfword>};

class VariableFramer final : public Framer {
 public:
  VariableFramer(DescriptorFormat records, std::optional<DescriptorFormat> blocks)
      : records_(records), blocks_(blocks), walk_(kWalks.at(static_cast<size_t>(records.style))) {}

  void frame(const BufferSpan& span, uint64_t stop, Boundary& boundary,
             RecordIndex& index) const override {
    const size_t last = bytes_before(span, stop);
    for (;;) {
      take_plain_records(span, last, boundary, index);
      if (boundary.offset - span.offset >= last) break;
      if (!take_any_record(span, boundary, index)) return;
    }
    check_last_block(span, boundary);
  }

  // Nothing bounds a block's length, so no span is sure to hold a block descriptor.
  std::optional<size_t> find_boundary(const BufferSpan& span) const override {
    return blocks_ ? std::nullopt : find_proven_record({span.data, span.size}, records_);
  }

  Conventions conventions() const override { return {.blocks = blocks_}; }

 private:
  struct Piece {
    size_t start;
    size_t length;
    Segment segment;
  };

  void take_plain_records(const BufferSpan& span, size_t last, Boundary& boundary,
                          RecordIndex& index) const {
    const size_t at = boundary.offset - span.offset;
    const size_t limit =
        blocks_ ? bytes_before(span, boundary.offset + boundary.block_left) : span.size;
    const size_t before = index.size();
    const size_t taken =
        walk_(span.data, at, std::min(last, limit), limit, records_.adjustment, index) - at;
    boundary.offset += taken;
    boundary.number += index.size() - before;
    if (blocks_) boundary.block_left -= taken;
  }

  // Returns false if the record is not all in the span.
  bool take_any_record(const BufferSpan& span, Boundary& boundary, RecordIndex& index) const {
    Boundary after = boundary;
    std::optional<Piece> piece = next_piece(span, after, false);
    if (!piece) return false;
    const Piece first = *piece;
    const Boundary second = after;

    size_t length = first.length;
    while (piece->segment == Segment::First || piece->segment == Segment::Middle) {
      piece = next_piece(span, after, true);
      if (!piece) return false;
      length += piece->length;
      if (length > kMaxRecordBytes || after.offset - boundary.offset > kMaxSpannedBytes) {
        throw record_too_long();
      }
    }

    // Only now that the record is known to be complete may its descriptors be overwritten.
    uint8_t* end = span.data + first.start + first.length;
    for (Boundary next = second; next.offset < after.offset;) {
      const Piece segment = next_piece(span, next, true).value();
      std::memmove(end, span.data + segment.start, segment.length);
      end += segment.length;
    }
    index.add(first.start, length);
    boundary = after;
    ++boundary.number;
    return true;
  }

  // Steps over a record or segment, and the block descriptor before it if one is due.
  std::optional<Piece> next_piece(const BufferSpan& span, Boundary& boundary,
                                  bool continues) const {
    size_t at = boundary.offset - span.offset;
    if (continues && at == span.size && span.is_final) {
      throw Error(ErrorKind::Framing, "truncated spanned record")
          .with_detail("The data ends before the record's last segment.");
    }
    if (blocks_ && boundary.block_left == 0) {
      if (!has_descriptor(span, at, records_.size())) return std::nullopt;
      const auto length = blocks_->block_at(span.data + at);
      if (!length) throw faulty("invalid block descriptor", span, at);
      boundary.block_left = *length;
      at += kDescriptorBytes;
    }
    if (!has_descriptor(span, at, records_.size())) return std::nullopt;
    const Descriptor descriptor = checked_descriptor(span, at, boundary, continues);
    const uint64_t step = records_.step(descriptor.length);
    if (step > span.size - at) {
      if (!span.is_final) return std::nullopt;
      throw promises_too_much(span, at, records_.size());
    }
    if (!records_.is_closed(span.data + at, descriptor.length)) {
      throw faulty("invalid record descriptor", span, at)
          .with_detail("The length after the record is not the same as that before it.");
    }
    boundary.offset = span.offset + at + step;
    if (blocks_) boundary.block_left -= step;
    return Piece{at + records_.size(), descriptor.length, descriptor.segment};
  }

  Descriptor checked_descriptor(const BufferSpan& span, size_t at, const Boundary& boundary,
                                bool continues) const {
    const auto descriptor = records_.record_at(span.data + at);
    if (!descriptor) throw faulty("invalid record descriptor", span, at);
    if (blocks_ && kDescriptorBytes + descriptor->length > boundary.block_left) {
      throw faulty("invalid record descriptor", span, at)
          .with_detail("The record does not fit in its block.");
    }
    const Segment segment = descriptor->segment;
    if (continues != (segment == Segment::Middle || segment == Segment::Last)) {
      throw faulty("segment descriptor out of sequence", span, at)
          .with_detail(continues ? "A record begins before the spanned record has ended."
                                 : "A segment continues a spanned record that has not begun.");
    }
    if (descriptor->length > kMaxRecordBytes) {
      Error error = faulty("invalid record descriptor", span, at);
      throw record_too_long().with_evidence(std::move(error.evidence));
    }
    return *descriptor;
  }

  Error faulty(std::string message, const BufferSpan& span, size_t at) const {
    return bad_descriptor(std::move(message), span, at, records_.size());
  }

  DescriptorFormat records_;
  std::optional<DescriptorFormat> blocks_;
  decltype(kWalks)::value_type walk_;
};

}  // namespace

std::unique_ptr<Framer> make_variable_framer(DescriptorFormat records,
                                             std::optional<DescriptorFormat> blocks) {
  return std::make_unique<VariableFramer>(records, blocks);
}

}  // namespace cobol_fdw::records
