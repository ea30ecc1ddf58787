#pragma once

#include <memory>

#include "cobol_fdw/base/held_error.hpp"
#include "cobol_fdw/records/framer.hpp"

namespace cobol_fdw::records {

// Cuts one open file into records: its framer finds them in a window, and an index keeps them until
// they are dropped. A framing error is held, so that the records before it can be delivered first.
class Cutter {
 public:
  Cutter(std::unique_ptr<storage::ByteSource> source, const Framing& framing,
         bool compression_is_set);

  // Forgets all records, and goes on from the boundary.
  void restart(Boundary from);
  // Adds the records of the window that begin before `stop`.
  void cut(uint64_t stop);
  // Brings more bytes into the window. It returns false if there are none.
  bool read_more(uint64_t stop);
  // Forgets the first records, and moves the window past them. No batch is valid afterwards.
  void drop(size_t count);

  bool has_fault() const { return static_cast<bool>(fault_); }
  void throw_if_faulty();
  bool has_cut_all() const;

  size_t size() const { return index_.size(); }
  uint64_t number_of(size_t i) const { return boundary_.number - size() + i; }
  uint64_t offset_of(size_t i) const { return window_.begin() + index_.start(i); }
  Batch batch(size_t first, size_t count);

  const Boundary& boundary() const { return boundary_; }  // after the last record
  const Framer& framer() const { return *framer_; }
  Window& window() { return window_; }
  const Window& window() const { return window_; }

  // After a jump, these records are missing from number_of().
  UnreadRecords* unread = nullptr;

 private:
  const Framing& framing_;
  Window window_;
  std::unique_ptr<Framer> framer_;
  RecordIndex index_;
  Boundary boundary_;
  HeldError fault_;
  size_t chunk_ = size_t{32} << 10;  // grows, so that the first rows come cheaply
};

// This much is read past the end of a range, in the hope of completing its last record.
inline constexpr size_t kOverlapBytes = 2048;

}  // namespace cobol_fdw::records
