#pragma once

#include "cobol_fdw/records/assigner.hpp"
#include "cobol_fdw/records/cutter.hpp"

namespace cobol_fdw::records {

// Reads ranges of one open file. A record is ready once it is known not to be one of the last
// `trailer_records` and, if ends are marked, whether it is the last before them.
class FileReader {
 public:
  // A caller that asks only for records which it knows to precede the trailer needs none held back.
  enum class Trailer { HeldBack, NotReached };

  FileReader(const Input& input, size_t file, const Framing& framing, Trailer trailer,
             uint64_t& bytes_read);

  // Starts to read in order. With a trailer, the ready records can go on past `stop`.
  void seek(Boundary from, uint64_t stop);
  // Readies all records of a range whose first boundary comes from another process.
  void read_in_turn(const Assignment& range);
  // Replaces the ready records with the next ones. At the end it returns false, or throws a fault.
  bool advance();

  size_t ready() const { return ready_; }  // they are the cutter's first
  Batch batch(size_t first, size_t count);
  Cutter& cutter() { return cutter_; }

 private:
  Boundary cut_range(Boundary from);
  void look_past_range();
  size_t before_trailer() const;
  bool is_last(size_t i) const;
  void check_trailer_size(size_t first) const;

  const Framing& framing_;
  bool holds_back_;
  Cutter cutter_;
  size_t ready_ = 0;
  uint64_t stop_ = kEndOfFile;
  bool is_done_ = false;
};

}  // namespace cobol_fdw::records
