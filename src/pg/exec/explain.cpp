// What EXPLAIN shows of a scan.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/exec/execution.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {
namespace {

// A wrapper is not told of the nodes above its own, which would name a parameter that they set.
// Such a one is shown by its number.
Node* number_parameters(Node* node, void* context) {
  if (node == nullptr || IsA(node, SubPlan)) return node;
  Node* copy = mutate_children(node, number_parameters, context);
  if (auto* parameter = AS_NODE(Param, copy)) parameter->paramkind = PARAM_EXTERN;
  return copy;
}

class Explainer {
 public:
  Explainer(ForeignScanState* node, ExplainState* out) : node_(node), out_(out) {}

  void text(const char* label, std::string_view value) const {
    call_server([&] { ExplainPropertyText(label, message_text(value), out_); });
  }

  void number(const char* label, uint64_t value) const {
    call_server([&] { ExplainPropertyUInteger(label, nullptr, value, out_); });
  }

  void names(const char* label, const BoundTable& table, const std::vector<size_t>& columns) const {
    if (columns.empty()) return;
    call_server([&] {
      List* names = NIL;
      for (const size_t column : columns) {
        names = lappend(names, pstrdup(quote_identifier(message_text(table.column(column).name))));
      }
      ExplainPropertyList(label, names, out_);
    });
  }

  void conditions(const char* label, std::span<const Condition> conditions) const {
    if (conditions.empty()) return;
    call_server([&] {
      List* expressions = NIL;
      for (const Condition& condition : conditions) {
        expressions = lappend(expressions, condition.expression);
      }
      ExplainPropertyText(label, deparse(make_ands_explicit(expressions)), out_);
    });
  }

  // The keys of the groups, or their aggregates.
  void group_columns(const char* label, bool wants_aggregates) const {
    call_server([&] {
      List* texts = NIL;
      for (const TargetEntry* entry :
           Each<TargetEntry>(castNode(ForeignScan, node_->ss.ps.plan)->fdw_scan_tlist)) {
        if (entry->resjunk || IsA(entry->expr, Aggref) != wants_aggregates) continue;
        auto* expression = as_expression(copyObjectImpl(entry->expr));
        if (wants_aggregates) castNode(Aggref, expression)->aggsplit = AGGSPLIT_SIMPLE;
        texts = lappend(texts, deparse(expression));
      }
      if (texts != NIL) ExplainPropertyList(label, texts, out_);
    });
  }

 private:
  // Server-style.
  char* deparse(Expr* expression) const {
    List* context = set_deparse_context_plan(out_->deparse_cxt, node_->ss.ps.plan, NIL);
    return deparse_expression(number_parameters(as_node(expression), nullptr), context,
                              out_->verbose, false);
  }

  ForeignScanState* node_;
  ExplainState* out_;
};

void explain_input(const TableOptions& options, const Explainer& explainer) {
  const InputOptions& input = options.input;
  if (const auto& pattern = storage::pattern_of(input)) {
    explainer.text(concat("Foreign ", storage::storage_for(input)->label()).c_str(), *pattern);
  }
  if (input.slice.count > 1) {
    explainer.text("Slice", concat(input.slice.number, '/', input.slice.count));
  }
  explainer.text("Record Format", format_name(options.record_format()));
  explainer.text("Encoding", options.encoding());
}

}  // namespace

void explain(const Execution& execution, ExplainState* out) {
  const BoundPlan& plan = execution.plan();
  const Explainer explainer(plan.node, out);
  const BoundTable& table = *plan.table;
  const Pushdown& pushdown = plan.pushdown;

  if (pushdown.makes_groups) explainer.text("Foreign Table", table.name());
  explain_input(table.table().options(), explainer);
  explainer.names("Columns Decoded", table, plan.columns);
  explainer.conditions("Pushed Down Filter", plan.conditions.pushed());
  explainer.conditions("Row Filter", plan.conditions.residual());
  std::vector<size_t> join_keys;
  for (const query::Expression& filter : pushdown.join_filters)
    join_keys.push_back(filter.columns().front());
  explainer.names("Pushed Down Join Keys", table, join_keys);
  if (!pushdown.distinct_columns.empty()) {
    explainer.names("Pushed Down Distinct", table, plan.output_columns);
  }
  if (pushdown.makes_groups) {
    explainer.group_columns("Pushed Down Group Key", false);
    explainer.group_columns("Pushed Down Aggregates", true);
  }
  if (!pushdown.sort_keys.empty()) explainer.number("Pushed Down Top Rows", pushdown.top_count);

  if (!out->analyze) return;
  const scan::ScanCounters& counters = execution.counters();
  explainer.number("Records Read", counters.records_read);
  explainer.number("Records Rejected", counters.records_rejected);
  if (!plan.conditions.all().empty() || pushdown.spares_rows()) {
    explainer.number("Rows Removed by Scan", counters.rows_filtered);
  }
}

}  // namespace cobol_fdw::pg
