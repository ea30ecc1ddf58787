#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/encode/field_writer.hpp"
#include "cobol_fdw/encode/given.hpp"
#include "cobol_fdw/scan/fields/expansion.hpp"
#include "cobol_fdw/scan/fields/locator.hpp"

// Where fields go in records that have no bytes yet. The counts and views are decided first, and
// the scan's own walk of a record then says where everything is.
namespace cobol_fdw::encode {

// One entry for each occurrence of an item in each row of a batch.
template <typename Entry>
class PerOccurrence {
 public:
  explicit PerOccurrence(const layout::Item& item) {
    for (const layout::Item* table : layout::occurs_items_of(item)) {
      sizes_.push_back(table->occurs);
      per_row_ *= table->occurs;
    }
  }

  size_t levels() const { return sizes_.size(); }
  size_t per_row() const { return per_row_; }
  void reset(size_t rows) { entries_.assign(rows * per_row_, Entry{}); }
  std::span<Entry> of_row(size_t row) { return {&entries_[row * per_row_], per_row_}; }

  // Any subscripts beyond the item's own are passed over.
  Entry& at(size_t row, Subscripts subscripts) {
    for (size_t level = 0; level < sizes_.size(); ++level)
      row = row * sizes_[level] + subscripts[level];
    return entries_[row];
  }

 private:
  std::vector<uint32_t> sizes_;
  size_t per_row_ = 1;
  std::vector<Entry> entries_;
};

// How much of a variable item or a VARCHAR each record holds. Items that depend on one field share
// a Counter.
struct Counter {
  struct Count {
    uint32_t now = 0;
    uint32_t before = 0;             // in the row's `record`
    uint32_t needed = 0;             // by the values that are to be written
    uint32_t held = 0;               // by the values that are passed over
    std::optional<uint32_t> stated;  // by the counter's own column
    bool is_recounted = false;       // `before` no longer matters
  };

  const layout::Item* field;  // null for an optional group, and where the record's length counts
  const layout::Item* item;   // the first that it counts
  bool is_optional;
  PerOccurrence<Count> counts;
  uint32_t most = 0;
};

// Which view of a storage each record is written in.
struct ViewChoice {
  struct Chosen {
    uint32_t view = 0;  // in Item::views
    bool has_value = false;
    bool is_settled = false;  // by a rule
  };

  const layout::Item* storage;
  std::optional<uint32_t> forced;  // by the option `layout`
  PerOccurrence<Chosen> views;
};

// The OCCURS items and views around an item, which decide whether a record has it.
struct ItemPath {
  struct Table {
    Counter* counter;
    size_t level;
    uint32_t least;
  };
  struct View {
    ViewChoice* choice;
    uint32_t index;
  };

  // Views that need more subscripts than are given count as written.
  bool is_in_written_view(size_t row, Subscripts subscripts) const {
    return std::ranges::all_of(views, [&](const View& view) {
      PerOccurrence<ViewChoice::Chosen>& chosen = view.choice->views;
      return chosen.levels() > subscripts.size() || chosen.at(row, subscripts).view == view.index;
    });
  }

  std::vector<Table> tables;
  std::vector<View> views;
};

// The counts and views of a batch of records.
class BatchPlan {
 public:
  explicit BatchPlan(const table::Table& table);
  BatchPlan(const BatchPlan&) = delete;
  BatchPlan& operator=(const BatchPlan&) = delete;

  // By the counter's field, or by an item that it counts.
  Counter* counter_of(const layout::Item& item) const;
  ItemPath path_to(const layout::Item& item) const;

  void reset(size_t rows);

  // Notes that a row has a value, at as many levels as there are subscripts.
  static void demand(const ItemPath& path, size_t row, Subscripts subscripts, bool is_changed);

  // The same for one occurrence in every row that has a value, on a path without views.
  static void demand_all(const ItemPath& path, Subscripts subscripts, const decode::Values& values);

  // Works out each count, and the view of each storage that has no value.
  void settle(const GivenRows& given);

  // The item with which a record ends, given its views.
  const layout::Item& final_item(size_t row) const;

  std::deque<Counter> counters;
  std::deque<ViewChoice> choices;

 private:
  void add_counter(const layout::Item& item, const layout::Item* field);

  const table::Table& table_;
  std::unordered_map<const layout::Item*, Counter*> counters_by_item_;
  std::unordered_map<const layout::Item*, ViewChoice*> choices_by_storage_;
};

// A batch of records whose counts are a plan's, whatever their bytes say.
class Placement {
 public:
  Placement(const table::Table& table, BatchPlan& plan, uint32_t Counter::Count::*count);

  // Loads records of the layout's full length, in which only places can be found.
  void load_blank(size_t rows);

  scan::RecordBatch batch;

 private:
  std::vector<uint8_t> blank_;
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> lengths_;
};

// The occurrences that an address stands for, in the records of a batch.
class Occurrences {
 public:
  Occurrences(scan::RecordBatch& batch, const layout::Address& address);

  // The address that means one occurrence in each of the rows that find() gives.
  const layout::Address& address() const { return address_; }

  const scan::Rows& find();
  const scan::Rows& rows() const { return rows_; }
  Subscripts subscripts(size_t index) const {
    return expansion_ ? rows_.subscripts_of(index) : address_.fixed;
  }

 private:
  scan::RecordBatch* batch_;
  layout::Address address_;
  std::optional<scan::Expansion> expansion_;
  scan::Rows rows_;
};

// Finds the spots of a field in a Placement's blank records, in the order of their rows and
// subscripts.
class Site {
 public:
  Site(scan::RecordBatch& batch, const layout::Address& address, const layout::Field& field);
  // For a field that goes with each of the occurrences.
  Site(scan::RecordBatch& batch, Occurrences occurrences, scan::FieldRef ref);

  std::span<const Spot> spots();
  Subscripts subscripts(const Spot& spot) const { return occurrences_.subscripts(spot.index); }
  const Occurrences& occurrences() const { return occurrences_; }

 private:
  scan::RecordBatch* batch_;
  Occurrences occurrences_;
  uint32_t size_;
  bool has_fixed_place_;  // so its spots are the same in every batch of one size
  scan::Locator locator_;
  std::vector<Spot> spots_;
  uint64_t generation_ = 0;
};

}  // namespace cobol_fdw::encode
