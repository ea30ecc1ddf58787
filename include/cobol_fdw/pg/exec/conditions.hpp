#pragma once

#include <span>
#include <vector>

#include "cobol_fdw/pg/exec/plan_expressions.hpp"
#include "cobol_fdw/pg/plan/scan_plan.hpp"
#include "cobol_fdw/storage/storage.hpp"

namespace cobol_fdw::pg {

struct Condition {
  Expr* expression = nullptr;
  std::vector<size_t> columns;
  int level = 0;               // as in ScanPlan
  ExprState* state = nullptr;  // over the scan's slot, unless the condition is pushed down
  bool is_repeatable = false;  // it says the same of all rows that have the same values
  bool picks_files = false;    // it needs no more than a file's name
};

// The conditions of a running scan. Only the first ones are pushed down, so a row meets them all in
// the same order either way.
class Conditions {
 public:
  Conditions(ForeignScanState* node, const ScanPlan& plan, const BoundTable& table,
             PlanExpressions& expressions, size_t pushed_count);

  std::span<const Condition> all() const { return conditions_; }
  std::span<const Condition> pushed() const { return all().first(pushed_count_); }
  std::span<const Condition> residual() const { return all().subspan(pushed_count_); }

  // Marks the files whose names rule out all their rows.
  void skip_files(std::vector<storage::Object>& files) const;

 private:
  const BoundTable& table_;
  PlanExpressions& expressions_;
  std::vector<Condition> conditions_;
  size_t pushed_count_;
};

}  // namespace cobol_fdw::pg
