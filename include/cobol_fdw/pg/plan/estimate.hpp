#pragma once

#include "cobol_fdw/pg/table/bound_table.hpp"

namespace cobol_fdw::pg {

// What the sizes of a table's files say of it. The defaults are for a table that tells nothing.
struct InputEstimate {
  double stored_bytes = 1e6;
  double records = 1e4;
  double rows = 1e4;
  bool is_exact = false;  // whether `rows` is exact
  Cost read_cost = 0;     // of all records, before any field is decoded
  double divisions = 1;   // among how many processes they can be shared

  BlockNumber pages() const {
    return static_cast<BlockNumber>(std::min(stored_bytes / BLCKSZ + 1, double{MaxBlockNumber}));
  }
};

// The table as the role that reads it sees it. It is called from C++.
std::shared_ptr<const BoundTable> table_to_plan(PlannerInfo* root, const RelOptInfo* rel,
                                                const std::optional<std::string>& filename);

// It is called from C++, opens no data file, and does not mind if there is none.
InputEstimate estimate_input(const BoundTable& table);

// These are in the planner's units, in which an operator takes about 8 ns.
inline Cost decode_cost() {
  return cpu_operator_cost / 2;
}
inline Cost batch_operation_cost() {
  return cpu_operator_cost / 5;
}

}  // namespace cobol_fdw::pg
