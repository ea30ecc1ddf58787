#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <vector>

#include "cobol_fdw/records/batch.hpp"
#include "cobol_fdw/records/window.hpp"

namespace cobol_fdw::records {

// The starts and lengths of the records that were found in a span. Batches point into it.
class RecordIndex {
 public:
  size_t size() const { return size_; }
  uint32_t start(size_t i) const {
    assert(i < size_);
    return starts_[i];
  }

  void add(size_t start, size_t length) {
    const Room free = room(1);
    *free.starts = static_cast<uint32_t>(start);
    *free.lengths = static_cast<uint32_t>(length);
    commit(1, *free.lengths, *free.lengths);
  }

  // A tight loop asks for room for some more records, fills it, and then commits them.
  struct Room {
    uint32_t* starts;
    uint32_t* lengths;
  };
  Room room(size_t count) {
    if (starts_.size() < size_ + count) grow(size_ + count);
    return {&starts_[size_], &lengths_[size_]};
  }
  void commit(size_t count, uint32_t shortest, uint32_t longest) {
    size_ += count;
    shortest_ = std::min(shortest_, shortest);
    longest_ = std::max(longest_, longest);
  }

  // Adds records that have one length and lie end to end from the start of the span. Their starts
  // are the same in every span, so they are written only once.
  void add_fixed(size_t count, uint32_t length);

  // Forgets the first records, and moves the others back by as much as the window is about to.
  void drop(size_t count, uint32_t distance);

  void drop_last(size_t count) { size_ -= count; }

  // Fills in everything but the file and the record numbers.
  Batch batch(const BufferSpan& span, size_t first, size_t count) const;

 private:
  void grow(size_t capacity);

  std::vector<uint32_t> starts_;
  std::vector<uint32_t> lengths_;
  size_t size_ = 0;
  uint32_t shortest_ = UINT32_MAX;
  uint32_t longest_ = 0;
};

}  // namespace cobol_fdw::records
