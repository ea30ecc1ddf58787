#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "cobol_fdw/scan/rules/views.hpp"

namespace cobol_fdw::scan {

// Finds the records of a frame that are bad as a whole, because their length says that their fields
// may not be where the copybook and options put them.
class RecordCheck {
 public:
  explicit RecordCheck(RecordBatch& frame);

  // Judges the frame's batch, and returns whether any record is bad.
  bool judge();

  bool is_bad(size_t record) const { return findings_[record].flaw != Flaw::None; }
  BadValue describe(size_t record) const;

  // Of a bad record: the position up to which its fields are where they seem to be.
  uint32_t sure_end(size_t record) const;

 private:
  enum class Flaw : uint8_t {
    None,
    DoubtfulWidths,
    TooLong,
    PastCounters,
    ShortAfterVarchar,
    ShortAfterTable
  };

  struct Finding {
    Flaw flaw = Flaw::None;
    uint32_t end = 0;                    // where the record should have ended
    const layout::Item* item = nullptr;  // the table or VARCHAR that is in doubt
  };

  // The views of a storage that has no rules, by their lengths.
  using ViewLengths = std::multimap<uint32_t, const layout::Item*>;

  // The view without a rule that an ending is in. A record that has the length of one of its
  // alternatives is taken to use that instead.
  struct Guess {
    const layout::Item* view = nullptr;
    const ViewLengths* lengths = nullptr;

    bool is_ruled_out(uint32_t length) const;
  };

  // What is taken to have its full size, and has fields after it.
  struct Suspects {
    const layout::Item* varchar = nullptr;  // the first
    std::vector<const layout::Item*> tables;
  };

  // A view that reaches to the end of its record, and whose length settles an option that is unset.
  struct Ending {
    RedefinesGuard guard;
    uint32_t least;  // the least and most that its end can be, with nothing shrunk
    uint32_t most;
    const layout::Item* last = nullptr;    // the last item in it that shrinks
    const layout::Item* table = nullptr;   // the last with DEPENDING ON that moves fields
    const layout::Item* holder = nullptr;  // the outermost elastic table that this is, or is in
    Suspects suspects;
    Guess guess;
  };

  void add_endings(const layout::Item& view, Suspects suspects, Guess guess);
  void add_guesses(const layout::Item& storage, const Suspects& suspects);
  void find_suspects(const layout::Item& item, Suspects& suspects) const;
  void check_widths();
  void check_longest();
  void check_ending(Ending& ending);
  void check_short(size_t record, const Suspects& suspects, uint32_t end);
  bool is_blank_from(size_t record, uint32_t position) const;
  void note(size_t record, Finding finding);
  const layout::Item* layout_of(size_t record) const;
  decode::Explanation explain_too_long(size_t record) const;

  RecordBatch& frame_;
  bool doubts_sliding_ = false;
  bool doubts_full_tables_ = false;
  bool doubts_varchar_ = false;
  std::vector<Ending> endings_;
  std::deque<ViewLengths> view_lengths_;
  std::vector<Finding> findings_;  // by record; empty while none is bad
};

}  // namespace cobol_fdw::scan
