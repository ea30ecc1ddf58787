#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "cobol_fdw/scan/fields/field_reader.hpp"
#include "cobol_fdw/scan/record_batch.hpp"
#include "cobol_fdw/scan/rules/cobol_condition.hpp"

namespace cobol_fdw::scan {

// How much of a variable item each record of a batch uses. This is the one place that works out
// what moves fields: DEPENDING ON, unpadded VARCHARs and optional groups.
//
// There is an entry for each slot. A slot is a record or, for an item inside an uneven item, one of
// that item's elements. An uneven item measures its members in the first element of every record,
// then in the second, and so on, so that each step still works on a batch.
class OccursCounts {
 public:
  OccursCounts(RecordBatch& batch, const layout::Item& item);

  // Measures an item that is in no uneven item. Earlier items must have been measured.
  void measure();

  // For a writer, which knows the counts before there are bytes to read them from. The source is
  // asked for that of each row, and has a subscript for each uneven item around this one.
  using Source = std::function<uint32_t(uint32_t record, std::span<const uint32_t> subscripts)>;
  void take_counts_from(Source source);

  const layout::Item& item() const { return item_; }

  // These three vectors are by slot. They only ever grow, and always have a slot 0.
  std::vector<uint32_t> used = {0};           // of elements, or of a VARCHAR's characters
  std::vector<uint32_t> element_sizes = {0};  // of an OCCURS whose elements all shrink alike
  std::vector<uint32_t> shifts = {0};         // how much earlier what follows the item starts

  // The counter, of this item or another, that makes a slot's entries meaningless.
  BadCounter bad_counter(size_t slot) const {
    return slot < bad_counters_.size() ? bad_counters_[slot] : BadCounter();
  }
  bool is_sound() const { return bad_counters_.empty(); }

  // Whether this item's own counter is a number, but not one that the item or record allows.
  bool is_miscounted(size_t slot) const { return state(slot) >= CounterState::OutOfRange; }

  BadValue describe(size_t slot) const;

  // A bound below the length that each record would have if nothing up to here had shrunk. The item
  // must be in no uneven item.
  uint32_t shortest() const { return shortest_; }

  // The records that have an element, listed once for all its fields. The item must be in no uneven
  // item.
  const Presence& holders_of(uint32_t subscript) const;

  // Only for an uneven item: the slot of an element in use, and how much earlier each element
  // starts.
  uint32_t element_slot(size_t slot, uint32_t subscript) const {
    return element_slots_[first_elements_[slot] + subscript];
  }
  std::vector<uint32_t> element_shifts = {0};

 private:
  enum class Basis { Constant, Counter, Rule, RecordLength, Source };
  enum class CounterState : uint8_t { Good, Invalid, Blank, OutOfRange, PastEnd };

  struct Holders {
    Presence presence;
    bool is_current = false;
  };

  struct Element {
    uint32_t slot;  // that of the uneven item itself
    uint32_t subscript;
  };

  // The slots that are measured at once, which are consecutive, and the row of each.
  struct Range {
    const Rows& rows;
    size_t first;
  };

  void clear();
  bool measure_halfword_varchar();
  void measure(Range range);
  void find_starts(Range range, const OccursCounts* before);
  void count_from_counter(Range range);
  void count_from_length(Range range);
  void measure_elements(Range range);
  bool has_next_element(Range range, size_t row, uint32_t subscript);
  void find_bad_counters(Range range, const OccursCounts* before, const OccursCounts* inner);

  // The counts of an item, if the innermost uneven item around it is `around`, which may be null.
  const OccursCounts* counts_in(const layout::Item* around, const layout::Item* item) const;
  CounterState state(size_t slot) const {
    return slot < states_.size() ? states_[slot] : CounterState::Good;
  }
  void reject(size_t slot, CounterState state);
  void blame(size_t slot, BadCounter bad_counter);
  decode::Explanation explain(CounterState state, int64_t count, uint32_t record_length) const;

  RecordBatch& batch_;
  const layout::Item& item_;
  const layout::Item* around_;  // the innermost uneven item around this one
  uint32_t unit_;               // the full size of what is counted
  uint32_t most_;
  Basis basis_ = Basis::Constant;
  std::unique_ptr<FieldReader> counter_;
  std::unique_ptr<CobolCondition> rule_;
  Source source_;
  bool is_always_there_ = true;  // no DEPENDING ON lies between the item and its slot
  bool has_halfword_length_ = false;

  std::vector<uint32_t> starts_;      // by row of the range: where the item is in its record
  std::vector<CounterState> states_;  // these two end at their last slot that is at fault
  std::vector<BadCounter> bad_counters_;
  uint32_t shortest_ = 0;
  mutable std::map<uint32_t, Holders> holders_;  // by subscript

  std::vector<uint32_t> first_elements_;  // by slot, in element_slots_
  std::vector<uint32_t> element_slots_;
  std::vector<Element> elements_;     // by their own slots
  std::vector<uint32_t> end_shifts_;  // by row of the range, after the elements so far
  std::vector<uint32_t> unfinished_;  // the rows of the range that have another element
  RowBuffer element_rows_;
};

// Where an item ends in a record, after all its occurrences. It must be in no OCCURS item, and the
// counters up to there must be sound.
uint32_t end_in_record(RecordBatch& batch, const layout::Item& item, size_t record);

// Whether a group ends where its last item does. One that GnuCOBOL aligns may end with slack bytes.
bool ends_with_last_item(const layout::Item& item);

// Makes the test of whether an optional group is present, for rows with a subscript for each OCCURS
// around it. Throws if the rule reads a field whose offset depends on the answer.
std::unique_ptr<CobolCondition> make_presence_test(RecordBatch& batch, const layout::Item& group);

}  // namespace cobol_fdw::scan
