#pragma once

#include <vector>

#include "cobol_fdw/pg/table/bound_table.hpp"
#include "cobol_fdw/pg/values/datums.hpp"
#include "cobol_fdw/query/server.hpp"
#include "cobol_fdw/scan/scan.hpp"

// All of this is called from C++.
namespace cobol_fdw::pg {

// Evaluates a plan's expressions for the rows of a batch, with the server's own executor. They read
// a row of their own, so they work the same whether the scan gives rows or groups.
class PlanExpressions final : public query::Server {
 public:
  PlanExpressions(ForeignScanState* node, const BoundTable& table);

  // Of the plan's fdw_exprs, and of any other expression of its columns.
  ExprState* state_at(int index);
  ExprState* prepare(Expr* expression);

  // The table's columns that one of the plan's expressions reads.
  std::vector<size_t> columns_in(Expr* expression) const;

  void attach(const scan::Scan* scan) { scan_ = scan; }

  // Calls server-style code with each of some rows of the scan's batch as the current row.
  void for_each_row(const std::vector<size_t>& columns, std::span<const uint32_t> rows,
                    const std::function<void(uint32_t)>& function);

  // Server-style. The value lasts until the next row.
  void set_column(size_t column, NullableDatum value);
  NullableDatum evaluate(ExprState* state);
  bool holds(ExprState* condition);
  void finish_row() { ResetExprContext(context_); }

  bool is_at_hand(const query::Expression& operand) override;
  std::vector<query::Constant> evaluate(const query::Expression& operand,
                                        const query::ExpressionType& type) override;
  void call(const query::Expression& call, std::span<const uint32_t> rows,
            query::CallResults& out) override;
  query::Collation collation(uint32_t id) override;
  std::function<bool(std::string_view)> like(std::string_view pattern, uint32_t collation) override;

 private:
  Expr* expression_at(int index) const;
  Node* in_table_terms(Expr* expression) const;
  void make_row();

  ForeignScanState* node_;
  const BoundTable& table_;
  const scan::Scan* scan_ = nullptr;
  std::vector<ExprState*> states_;  // null until they are needed
  ExprContext* context_ = nullptr;
  std::vector<DatumMaker> makers_;
};

}  // namespace cobol_fdw::pg
