#include "cobol_fdw/pg/exec/conditions.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {
namespace {

// Server-style.
List* vars_in(Expr* expression) {
  return pull_var_clause(as_node(expression), PVC_RECURSE_PLACEHOLDERS);
}

bool needs_only_filename(Expr* expression, const ColumnFinder& finder) {
  const List* vars = call_server([&] { return vars_in(expression); });
  for (Expr* var : Each<Expr>(vars)) {
    const std::optional<size_t> index = finder.plain_column(var);
    if (!index) return false;
    const scan::Column& column = finder.table().column(*index);
    if (column.origin.source != Source::Filename || column.type.kind != layout::TypeKind::Text ||
        column.options.values.as_hex) {
      return false;
    }
  }
  return vars != NIL &&
         !call_server([&] { return contain_volatile_functions(as_node(expression)); });
}

}  // namespace

Conditions::Conditions(ForeignScanState* node, const ScanPlan& plan, const ColumnFinder& finder,
                       bool may_push)
    : node_(node) {
  for (Expr* expression : Each<Expr>(castNode(ForeignScan, node->ss.ps.plan)->fdw_exprs)) {
    const size_t index = conditions_.size();
    Condition& condition = conditions_.emplace_back();
    condition.expression = expression;
    condition.state =
        call_server([&] { return ExecInitQual(lappend(NIL, expression), &node->ss.ps); });
    condition.columns = finder.columns_in(expression);
    condition.picks_files = list_member_int(plan.early_conditions, static_cast<int>(index)) &&
                            needs_only_filename(expression, finder);
    if (may_push && pushed_count_ == index) condition.filter = match_filter(expression, finder);
    if (condition.filter) ++pushed_count_;
  }
}

void Conditions::skip_files(std::vector<records::DataFile>& files) const {
  const auto picks_files = [](const Condition& condition) { return condition.picks_files; };
  if (std::none_of(conditions_.begin(), conditions_.end(), picks_files)) return;
  ExprContext* context = node_->ss.ps.ps_ExprContext;
  const MemoryScope scope(context->ecxt_per_tuple_memory);
  for (records::DataFile& file : files) {
    check_interrupts();
    file.skipped = call_server([&] { return rules_out(file.name); });
    ResetExprContext(context);
  }
}

// Server-style.
bool Conditions::rules_out(const std::string& name) const {
  ExprContext* context = node_->ss.ps.ps_ExprContext;
  TupleTableSlot* slot = context->ecxt_scantuple = node_->ss.ss_ScanTupleSlot;
  ExecStoreAllNullTuple(slot);
  const Datum value = CStringGetTextDatum(message_text(name));
  for (const Condition& condition : conditions_) {
    if (!condition.picks_files) continue;
    for (const Var* var : Each<Var>(vars_in(condition.expression))) {
      slot->tts_values[var->varattno - 1] = value;
      slot->tts_isnull[var->varattno - 1] = false;
    }
    if (!ExecQual(condition.state, context)) return true;
  }
  return false;
}

}  // namespace cobol_fdw::pg
