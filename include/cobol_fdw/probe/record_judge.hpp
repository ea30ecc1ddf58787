#pragma once

#include <optional>
#include <vector>

#include "cobol_fdw/probe/field_judge.hpp"
#include "cobol_fdw/scan/fields/record_map.hpp"

namespace cobol_fdw::probe {

// How the end of a record was found.
enum class RecordEnd { Assumed, Stated, LineEnd };

// Lays the copybook over single records, and finds their fields as a scan does. Unlike a scan, it
// needs no rules: of the views of some bytes it takes the one that fits best.
class RecordJudge {
 public:
  struct PlacedField {
    const layout::Item* item;
    std::vector<uint32_t> subscripts;
    size_t offset;
    size_t size;
    bool is_faulty = false;
    bool is_odd = false;    // faulty, or text with control characters, or too large a number
    bool is_in_use = true;  // no other view fits them better
  };

  // Bytes of a record that only stand in for some that the data lacks.
  struct Gap {
    size_t begin;
    size_t end;
  };

  struct Extras {
    std::span<const Gap> gaps = {};              // in rising order
    std::vector<PlacedField>* placed = nullptr;  // if set, gets the fields of all views
  };

  // `own` are the options of the table that is probed.
  RecordJudge(const table::Table& table, const TableOptions& own);

  // `offset` is the record's in its file.
  Evidence weigh(Bytes record, uint64_t offset = 0, RecordEnd record_end = RecordEnd::Assumed) {
    return weigh(record, offset, record_end, Extras{{}, nullptr});
  }
  Evidence weigh(Bytes record, uint64_t offset, RecordEnd record_end, const Extras& extras);
  void weigh_unknown(Bytes bytes, Evidence& evidence) const {
    fields_.weigh_unknown(bytes, evidence);
  }

  // The value of a whole number that is at a fixed offset.
  std::optional<int64_t> whole_number(const layout::Item& item, Bytes record);

 private:
  // A walk through the record so far.
  struct Walk {
    Evidence evidence;
    size_t end = 0;      // of the last field
    size_t weighed = 0;  // how far the bytes have been weighed, as fields or as unused
    bool ends_with_decimal = false;
    bool has_leftovers = false;  // data where no field is
    bool has_bad_counter = false;
  };

  void load(Bytes record, size_t padded_to = 0);
  bool ends_exactly(const Walk& walk) const {
    return record_end_ == RecordEnd::Stated && walk.end == length_;
  }
  Bytes bytes_at(size_t offset, size_t size) const;
  scan::RecordMap::Span find(const layout::Item& item);

  void walk_storage(const layout::Item& storage, Walk& walk);
  void walk_item(const layout::Item& item, Walk& walk);
  void walk_occurrence(const layout::Item& item, Walk& walk);
  void walk_field(const layout::Item& item, Walk& walk);
  void weigh_field(const layout::Item& item, size_t start, Bytes bytes, Walk& walk);
  size_t placed_count() const { return extras_.placed != nullptr ? extras_.placed->size() : 0; }
  void check_length(const layout::Item& text, Walk& walk);
  static bool is_lost(const layout::Item* bad_counter, Walk& walk);
  void pass_over(size_t to, Walk& walk) const;
  void weigh_excess(Walk& walk) const;

  const table::Table& table_;
  FieldJudge fields_;
  scan::RecordMap map_;
  std::vector<uint32_t> subscripts_;  // of the OCCURS items that the walk is in
  std::vector<uint8_t> buffer_;
  Bytes record_;
  Extras extras_;
  uint64_t offset_ = 0;
  size_t length_ = 0;  // without the spaces that a short line is given
  RecordEnd record_end_ = RecordEnd::Assumed;
};

}  // namespace cobol_fdw::probe
