#include "cobol_fdw/pg/exec/conditions.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/pg/plan/known_functions.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/table/host.hpp"

namespace cobol_fdw::pg {
namespace {

// Server-style.
bool has_only_plain_vars(Expr* expression) {
  for (const Var* var : Each<Var>(pull_var_clause(as_node(expression), PVC_RECURSE_PLACEHOLDERS))) {
    if (var->varattno <= 0) return false;
  }
  return true;
}

bool needs_only_filename(const Condition& condition, const BoundTable& table) {
  const auto is_filename = [&](size_t index) {
    const table::Column& column = table.column(index);
    return column.origin.metadata == MetadataColumn::Filename &&
           column.type.kind == layout::TypeKind::Text && !table.has_domain(index);
  };
  return !condition.columns.empty() && std::ranges::all_of(condition.columns, is_filename) &&
         call_server([&] {
           return has_only_plain_vars(condition.expression) &&
                  !contain_volatile_functions(as_node(condition.expression));
         });
}

// Makes a column's value of a file's name, as the scan would.
struct NameReader {
  size_t column;
  DecoderPtr decoder;
  decode::Values values = {};
  DatumMaker maker = {};

  bool read(const std::string& name, PlanExpressions& expressions) {
    std::vector<uint8_t> padded(name.size() + 2 * kBufferMargin);
    std::ranges::copy(name, &padded[kBufferMargin]);
    const uint32_t offset = kBufferMargin;
    const auto size = static_cast<uint32_t>(name.size());
    decoder->decode({padded.data(), {&offset, 1}, {&size, 1}}, values);
    expressions.set_column(column, maker.make(values, layout::TypeKind::Text, 0)[0]);
    return values.status[0] == decode::Status::Ok;
  }
};

}  // namespace

Conditions::Conditions(ForeignScanState* node, const ScanPlan& plan, const BoundTable& table,
                       PlanExpressions& expressions, size_t pushed_count)
    : table_(table), expressions_(expressions), pushed_count_(pushed_count) {
  const List* all = castNode(ForeignScan, node->ss.ps.plan)->fdw_exprs;
  for (int index = 0; index < list_length(plan.levels); ++index) {
    Condition& condition = conditions_.emplace_back();
    auto* expression = condition.expression = expression_at(all, index);
    condition.columns = expressions.columns_in(expression);
    condition.level = list_nth_int(plan.levels, index);
    condition.picks_files = index < plan.early_count && needs_only_filename(condition, table);

    const bool has_subplans = call_server([&] { return contain_subplans(as_node(expression)); });
    const bool is_pushed = conditions_.size() <= pushed_count;
    // The executor must learn of subplans before it starts.
    if (has_subplans && (is_pushed || condition.picks_files)) expressions.state_at(index);
    if (is_pushed) continue;
    call_server([&] {
      condition.state = ExecInitQual(lappend(NIL, expression), &node->ss.ps);
      condition.is_repeatable = is_repeatable(expression);
    });
  }
}

void Conditions::skip_files(std::vector<storage::Object>& files) const {
  ServerHost host(table_, CurrentMemoryContext);
  for (size_t index = 0; index < conditions_.size(); ++index) {
    if (!conditions_[index].picks_files) continue;
    ExprState* state = expressions_.state_at(static_cast<int>(index));
    std::vector<NameReader> readers;
    for (const size_t column : conditions_[index].columns) {
      readers.push_back(
          {column, scan::column_decoder(table_.column(column), host, decode::Kernels::Scalar)});
    }

    for (storage::Object& file : files) {
      check_interrupts();
      if (file.skipped) continue;
      // A name that its column cannot hold is a bad value, which is for the scan to meet.
      const auto read = [&](NameReader& reader) { return reader.read(file.name, expressions_); };
      file.skipped = std::ranges::all_of(readers, read) &&
                     !call_server([&] { return expressions_.holds(state); });
      expressions_.finish_row();
    }
  }
}

}  // namespace cobol_fdw::pg
