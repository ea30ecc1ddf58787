#include "cobol_fdw/records/framer.hpp"

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"

// The formats whose records have no descriptors of their own, and what all framers share.
namespace cobol_fdw::records {
namespace {

Error truncated_block() {
  return Error(ErrorKind::Framing, "truncated block")
      .with_detail("The data ends before the length given by the last block descriptor.");
}

class FixedFramer final : public Framer {
 public:
  explicit FixedFramer(uint32_t length) : length_(length) {}

  void frame(const BufferSpan& span, uint64_t stop, Boundary& boundary,
             RecordIndex& index) const override {
    const size_t at = boundary.offset - span.offset;
    const size_t wanted = std::max(bytes_before(span, stop), at) - at;
    const size_t count = std::min((wanted + length_ - 1) / length_, (span.size - at) / length_);
    index.add_fixed(count, length_);
    boundary.offset += count * length_;
    boundary.number += count;
    if (span.is_final && count * length_ < wanted) {
      throw not_whole_records(boundary.number * length_ + (span.size - at) % length_, length_);
    }
  }

 private:
  uint32_t length_;
};

class FixedBlockFramer final : public Framer {
 public:
  FixedBlockFramer(uint32_t length, DescriptorFormat blocks) : length_(length), blocks_(blocks) {}

  void frame(const BufferSpan& span, uint64_t stop, Boundary& boundary,
             RecordIndex& index) const override {
    const size_t last = bytes_before(span, stop);
    for (size_t at = boundary.offset - span.offset; at < last; at = boundary.offset - span.offset) {
      if (boundary.block_left == 0) {
        if (!has_descriptor(span, at, kDescriptorBytes)) return;
        boundary.block_left = block_length(span, at);
        boundary.offset += kDescriptorBytes;
        continue;
      }
      const size_t count =
          std::min<uint64_t>({(last - at + length_ - 1) / length_, (span.size - at) / length_,
                              boundary.block_left / length_});
      if (count == 0 && span.is_final) throw truncated_block();
      if (count == 0) return;
      const RecordIndex::Room room = index.room(count);
      for (size_t i = 0; i < count; ++i) room.starts[i] = at + i * length_;
      std::fill_n(room.lengths, count, length_);
      index.commit(count, length_, length_);
      boundary.offset += count * length_;
      boundary.block_left -= count * length_;
      boundary.number += count;
    }
    check_last_block(span, boundary);
  }

  Conventions conventions() const override { return {.blocks = blocks_}; }

 private:
  uint64_t block_length(const BufferSpan& span, size_t at) const {
    const auto length = blocks_.block_at(span.data + at, 1);
    if (length && *length % length_ == 0) return *length;
    throw bad_descriptor("invalid block descriptor", span, at, kDescriptorBytes)
        .with_detail(length ? concat("The block is not a whole number of records of ",
                                     count_of(length_, "byte"), ".")
                            : "");
  }

  uint32_t length_;
  DescriptorFormat blocks_;
};

class ComputedFramer final : public Framer {
 public:
  explicit ComputedFramer(const Framing& framing) : framing_(framing) {}

  void frame(const BufferSpan& span, uint64_t stop, Boundary& boundary,
             RecordIndex& index) const override {
    const size_t last = bytes_before(span, stop);
    for (size_t at = boundary.offset - span.offset; at < last;) {
      const Bytes rest(span.data + at, span.size - at);
      // Where ends are marked, one more byte is needed to show that the record is not the last.
      if (rest.size() < framing_.longest + (framing_.marks_ends ? 1 : 0) && !span.is_final) return;
      const size_t length = framing_.measure(remainder_at(boundary, rest));
      if (length == 0) throw Error(ErrorKind::Framing, "computed record length is zero");
      if (length > kMaxRecordBytes) throw record_too_long();
      if (length > rest.size()) {
        if (!span.is_final) return;
        throw truncated_record(rest.size())
            .with_evidence(concat("The record's computed length is ", length, "."));
      }
      index.add(at, length);
      at += length;
      boundary.offset += length;
      ++boundary.number;
    }
  }

 private:
  Remainder remainder_at(const Boundary& boundary, Bytes rest) const {
    if (!framing_.marks_ends) return {rest};
    const RecordOptions& options = framing_.options;
    return {rest, boundary.number == options.header_records,
            rest.size() <= framing_.longest && options.trailer_records == 0};
  }

  const Framing& framing_;
};

}  // namespace

std::unique_ptr<Framer> make_fixed_framer(uint32_t length) {
  return std::make_unique<FixedFramer>(length);
}

std::unique_ptr<Framer> make_fixed_block_framer(uint32_t length, DescriptorFormat blocks) {
  return std::make_unique<FixedBlockFramer>(length, blocks);
}

std::unique_ptr<Framer> make_computed_framer(const Framing& framing) {
  return std::make_unique<ComputedFramer>(framing);
}

bool has_descriptor(const BufferSpan& span, size_t at, size_t size) {
  if (span.size - at >= size) return true;
  if (!span.is_final) return false;
  throw Error(ErrorKind::Framing, "truncated descriptor")
      .with_detail(concat("The data ends ", count_of(span.size - at, "byte"),
                          " into a descriptor of ", size, "."));
}

void check_last_block(const BufferSpan& span, const Boundary& boundary) {
  if (span.is_final && boundary.offset == span.offset + span.size && boundary.block_left > 0) {
    throw truncated_block();
  }
}

Error bad_descriptor(std::string message, const BufferSpan& span, size_t at, size_t size) {
  return Error(ErrorKind::Framing, std::move(message))
      .with_evidence(concat("The descriptor at offset ", span.offset + at, " is ",
                            hex_excerpt({span.data + at, size}), "."));
}

Error promises_too_much(const BufferSpan& span, size_t at, size_t size) {
  return bad_descriptor("truncated record", span, at, size)
      .with_detail(concat("A record descriptor promises more than the ",
                          count_of(span.size - at - size, "byte"), " left."));
}

Error record_too_long() {
  return Error(ErrorKind::LimitExceeded, "record is too long")
      .with_detail(concat("The limit for a record is ", kMaxRecordBytes >> 20, " MiB."));
}

Error truncated_record(size_t bytes_left) {
  return Error(ErrorKind::Framing, "truncated record")
      .with_detail(concat("The data ends ", count_of(bytes_left, "byte"), " into the record."));
}

Error not_whole_records(uint64_t size, uint32_t length) {
  return Error(ErrorKind::Framing, "not a whole number of records")
      .with_detail(concat("The data has ", count_of(size, "byte"),
                          ", which is not a multiple of the record length ", length, ": ",
                          count_of(size / length, "record"), " and ",
                          count_of(size % length, "byte"), " over."));
}

}  // namespace cobol_fdw::records
