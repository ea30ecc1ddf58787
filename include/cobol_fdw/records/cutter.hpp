#pragma once

#include <memory>
#include <optional>

#include "cobol_fdw/records/framer.hpp"

namespace cobol_fdw::records {

// Cuts one open file into runs of records. A record is ready once it is known not to be one of the
// last `trailer_records` and, if ends are marked, whether it is the last before them. Until then it
// stays in the window.
class Cutter {
 public:
  // A caller that asks only for records which it knows to precede the trailer needs none held back.
  enum class Trailer { HeldBack, NotReached };

  Cutter(std::unique_ptr<ByteSource> source, const Framing& framing, bool compression_is_set,
         Trailer trailer);

  Position first_position() const { return {framing_.options.header_bytes}; }

  // Cutting in order: from a boundary, each advance() readies more records, until it returns false.
  // With a trailer, they can go on past `stop`. A fault is thrown after the records before it.
  void seek(Position from, uint64_t stop);
  bool advance();

  // While cutting in order: passes over the run and the records after it, unread, to a boundary
  // shortly before the offset. Where none can be proven it goes on after the run. Either way there
  // are then no ready records. The numbers that follow leave out those passed over unread.
  struct Leap {
    Position from;
    uint64_t to;
  };
  bool is_far_from(uint64_t offset) const;
  std::optional<Leap> leap_towards(uint64_t offset);
  void count_on(Gap& gap) { gap_ = &gap; }
  uint64_t read_up_to() const { return window_.end(); }

  // Cutting a range in turn with other processes, in three steps of which only the second needs the
  // boundary found in the range before. advance() then has only a fault left to tell.
  void load_range(uint64_t begin, uint64_t stop);
  Position cut_range(Position from);
  void look_past_range();

  size_t ready() const { return ready_; }
  uint64_t number_of(size_t i) const { return position_.number - run_.size() + i; }
  uint64_t offset_of(size_t i) const { return window_.begin() + run_.start(i); }
  Batch batch(size_t first, size_t count);

 private:
  void clear();
  void drop_ready();
  void cut(uint64_t stop);
  bool read_more(uint64_t stop);
  bool has_cut_all() const;
  size_t before_trailer() const;
  bool is_last(size_t i) const;
  void check_trailer_size(size_t first) const;

  const Framing& framing_;
  bool holds_back_;
  Window window_;
  std::unique_ptr<Framer> framer_;
  RecordIndex run_;
  size_t ready_ = 0;
  Position position_;  // after the run
  Gap* gap_ = nullptr;
  uint64_t stop_ = kEndOfFile;
  bool is_done_ = false;
  std::optional<Error> fault_;
  size_t chunk_;  // grows, so that the first rows come cheaply
};

}  // namespace cobol_fdw::records
