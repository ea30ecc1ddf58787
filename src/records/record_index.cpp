#include "cobol_fdw/records/record_index.hpp"

namespace cobol_fdw::records {

void RecordIndex::add_fixed(size_t count, uint32_t length) {
  while (starts_.size() < size_ + count) {
    starts_.push_back(static_cast<uint32_t>(starts_.size() * length));
    lengths_.push_back(length);
  }
  commit(count, length, length);
}

void RecordIndex::drop(size_t count, uint32_t distance) {
  assert(count <= size_);
  const size_t kept = size_ - count;
  size_ = 0;
  shortest_ = UINT32_MAX;
  longest_ = 0;
  for (size_t i = count; i < count + kept; ++i) add(starts_[i] - distance, lengths_[i]);
}

Batch RecordIndex::batch(const BufferSpan& span, size_t first, size_t count) const {
  // The span must be the one that was framed, or the records would have no margin after them.
  assert(count > 0 && start(first + count - 1) + lengths_[first + count - 1] <= span.size);
  Batch batch;
  batch.base = span.data;
  batch.starts = std::span(starts_).subspan(first, count);
  batch.lengths = std::span(lengths_).subspan(first, count);
  batch.shortest = shortest_;
  batch.longest = longest_;
  batch.first_offset = span.offset;
  return batch;
}

void RecordIndex::grow(size_t capacity) {
  starts_.resize(capacity + capacity / 2);
  lengths_.resize(starts_.size());
}

}  // namespace cobol_fdw::records
