#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "cobol_fdw/encode/encoder.hpp"
#include "cobol_fdw/encode/placement.hpp"
#include "cobol_fdw/encode/read_back.hpp"

namespace cobol_fdw::encode {

// Lays down what values are then written over: initial values or, in a copy, the original record.
class Background {
 public:
  Background(const table::Table& table, const GivenRows& given, BatchPlan& plan, Placement& places,
             Initializer& initializer, const Conventions& conventions);

  // Also sets the records' lengths. `originals` is null unless some row is a copy.
  void lay(RecordBuffer& records, RecordBuffer* originals);

 private:
  // Bytes that lie together in every record that has them.
  struct Piece {
    layout::Address occurrences;
    scan::FieldRef ref;
    ItemPath path;
    Filling bytes;
    const decode::Explanation* failure = nullptr;  // of its initial value
    std::optional<Site> site = {};
    std::optional<Site> old_site = {};
  };

  void survey(const layout::Item& item, bool has_column);
  void divide(const layout::Item& group);
  void add_item(const layout::Item& item);
  Piece& add_run(const layout::Item& first, const layout::Item& guide, uint32_t size);
  void paint(const layout::Item& item, Filling& run, int64_t at);

  uint32_t end_of(Placement& placement, size_t row, uint32_t Counter::Count::*count);
  void find_moved_rows();
  void clear_records(RecordBuffer& records, RecordBuffer* originals);
  template <typename Visit>
  void visit_spots(Piece& piece, Site& site, Visit visit);
  void move_piece(Piece& piece, RecordBuffer& records, RecordBuffer& originals);
  void blank_freed_text(Counter& counter, Site& site, RecordBuffer& records);
  uint32_t readable(const RecordBuffer& originals, size_t row) const;

  const table::Table& table_;
  const GivenRows& given_;
  BatchPlan& plan_;
  Placement& places_;
  std::optional<Placement> old_places_;
  Initializer& initializer_;
  Conventions conventions_;
  std::string space_;

  struct Traits {
    bool has_column = false;
    bool varies = false;   // its size does, or that of an item in it
    bool is_plain = true;  // nothing in it varies, has views or lacks an initial value
  };
  std::vector<Traits> traits_;  // by item
  std::deque<Piece> pieces_;
  std::deque<std::pair<Counter*, Site>> padded_texts_;
  const RecordBuffer* originals_ = nullptr;
  std::vector<uint8_t> is_moved_;  // by row: it is a copy whose counts have changed
};

}  // namespace cobol_fdw::encode
