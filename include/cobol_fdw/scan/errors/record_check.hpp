#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "cobol_fdw/scan/rules/redefines_guard.hpp"

namespace cobol_fdw::scan {

// Finds the records of a batch that are bad as a whole, because their length shows that their
// fields may not be where the copybook and options put them.
class RecordCheck {
 public:
  explicit RecordCheck(RecordBatch& batch);

  // Checks the records now loaded, and returns whether any is bad.
  bool judge();

  bool is_bad(size_t record) const { return findings_[record].flaw != Flaw::None; }
  BadValue describe(size_t record) const;

  // The position in a bad record up to which its fields are sure to be in place.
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
    const layout::Item* item = nullptr;  // the OCCURS item or VARCHAR that is in doubt
  };

  // The views of a storage that has no rules, by their lengths.
  using ViewLengths = std::multimap<uint32_t, const layout::Item*>;

  // A view without a rule that a record is assumed to use, unless the record has the length of one
  // of the view's alternatives.
  struct Guess {
    const layout::Item* view = nullptr;
    const ViewLengths* lengths = nullptr;

    bool is_ruled_out(uint32_t length) const;
  };

  // The items that are assumed to have their full size, and that have fields after them.
  struct Suspects {
    const layout::Item* varchar = nullptr;  // the first
    std::vector<const layout::Item*> tables;
  };

  // A view that ends its record. The record's length then shows whether the default of an unset
  // option, odo or varchar, is right.
  struct Ending {
    RedefinesGuard guard;
    uint32_t least;  // the least and most that its end can be, with nothing shrunk
    uint32_t most;
    const layout::Item* last = nullptr;    // the last item in it that shrinks
    const layout::Item* table = nullptr;   // the last with DEPENDING ON that moves fields
    const layout::Item* holder = nullptr;  // the outermost variable item around `table`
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

  RecordBatch& batch_;
  bool doubts_sliding_ = false;
  bool doubts_full_tables_ = false;
  bool doubts_varchar_ = false;
  std::vector<Ending> endings_;
  std::deque<ViewLengths> view_lengths_;
  std::vector<Finding> findings_;  // by record; empty while none is bad
};

}  // namespace cobol_fdw::scan
