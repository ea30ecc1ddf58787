#pragma once

#include <functional>
#include <memory>

#include "cobol_fdw/base/interrupt.hpp"

namespace cobol_fdw::records {

// The progress of a parallel scan: plain data in memory that its processes share, and a lock.
class SharedCursor {
 public:
  virtual ~SharedCursor() = default;

  static size_t state_size();
  static void initialize(void* state);

  virtual void* state() = 0;
  virtual void lock() = 0;
  virtual void unlock() noexcept = 0;

  // Waits until the condition holds. Whoever makes it hold calls wake_others().
  virtual void wait_until(const std::function<bool()>& holds) {
    while (!holds()) check_interrupts();
  }
  virtual void wake_others() {}
};

class Assigner;

// Divides each plain file into ranges of this size, or none of them if the size is UINT64_MAX.
// Large files that are distant get longer ranges.
std::unique_ptr<Assigner> make_parallel_assigner(SharedCursor& cursor, uint64_t range_bytes,
                                                 bool is_distant = false);

}  // namespace cobol_fdw::records
