#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cobol_fdw/pg/plan/scan_plan.hpp"
#include "cobol_fdw/pg/plan/shapes.hpp"
#include "cobol_fdw/records/files.hpp"

namespace cobol_fdw::pg {

struct Condition {
  Expr* expression = nullptr;
  ExprState* state = nullptr;
  std::vector<size_t> columns;
  std::optional<FilterShape> filter;  // if it is pushed down
  int level = 0;                      // as in ScanPlan
  bool picks_files = false;           // it needs no more than a file's name
};

// The conditions of a running scan. Only those before the first that cannot be tested on a batch
// are pushed down, so a row meets them all in the same order either way.
class Conditions {
 public:
  Conditions(ForeignScanState* node, const ScanPlan& plan, const ColumnFinder& finder,
             bool may_push);

  std::span<const Condition> all() const { return conditions_; }
  std::span<const Condition> pushed() const { return all().first(pushed_count_); }
  std::span<const Condition> residual() const { return all().subspan(pushed_count_); }

  // Marks the files whose names rule out all their rows. `positions` are the columns' in the slot.
  void skip_files(std::vector<records::DataFile>& files,
                  const std::vector<size_t>& positions) const;

 private:
  ForeignScanState* node_;
  const BoundTable& table_;
  std::vector<Condition> conditions_;
  size_t pushed_count_ = 0;
};

}  // namespace cobol_fdw::pg
