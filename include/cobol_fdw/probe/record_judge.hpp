#pragma once

#include <optional>
#include <vector>

#include "cobol_fdw/probe/field_judge.hpp"

namespace cobol_fdw::probe {

// How a file's fields may be stored, whatever its framing is.
struct Dialect {
  const scan::Table* table = nullptr;  // with the layout under some `odo` and `binary_size`
  bool ebcdic = true;
  ByteOrder order = ByteOrder::Big;
};

// How the end of a record was found.
enum class Boundary { Assumed, Stated, LineEnd };

// Lays the copybook over single records. Unlike a scan, it needs no rules: of rival views it takes
// the one that fits best.
class RecordJudge {
 public:
  explicit RecordJudge(const Dialect& dialect);

  // `offset` is the record's in its file.
  Evidence weigh(Bytes record, uint64_t offset = 0, Boundary boundary = Boundary::Assumed);

  // The value of a whole number that is at a fixed offset.
  std::optional<int64_t> whole_number(const layout::Item& item, Bytes record);

 private:
  // A walk through the record so far.
  struct Walk {
    Evidence evidence;
    size_t shift = 0;  // how much earlier than their offsets fields start, because tables slid
    size_t end = 0;    // of the last field
    bool ends_with_decimal = false;
    bool has_leftovers = false;  // data where no field is
  };

  void load(Bytes record, size_t padded_to = 0);
  bool ends_exactly(const Walk& walk) const {
    return boundary_ == Boundary::Stated && walk.end == length_;
  }
  Bytes bytes_at(size_t offset, size_t size) const;

  // `base` is how far the occurrences of the tables around an item are from their first ones.
  void walk_storage(const layout::Item& storage, size_t base, Walk& walk);
  void walk_item(const layout::Item& item, size_t base, Walk& walk);
  void walk_occurrence(const layout::Item& item, size_t base, Walk& walk);
  size_t count_occurrences(const layout::Item& table, size_t start, Walk& walk);
  void pass_over(size_t from, size_t to, Walk& walk) const;
  void weigh_excess(Walk& walk) const;

  const scan::Table& table_;
  FieldJudge fields_;
  std::vector<uint8_t> buffer_;
  Bytes record_;
  uint64_t offset_ = 0;
  size_t length_ = 0;  // without the spaces that a short line is given
  Boundary boundary_ = Boundary::Assumed;
  std::vector<std::optional<int64_t>> counters_;  // by item
};

}  // namespace cobol_fdw::probe
