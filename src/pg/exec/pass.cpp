#include "cobol_fdw/pg/exec/pass.hpp"

#include <set>

#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/pg/exec/loading.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"

namespace cobol_fdw::pg {
namespace {

const List* scan_targets_of(const ForeignScanState* node) {
  return castNode(ForeignScan, node->ss.ps.plan)->fdw_scan_tlist;
}

// Under a cached plan, the copybook may since have changed how a column's values come. The executor
// can then still test the conditions, but it cannot make up for missing groups.
Pushdown bind_pushdown(const BoundPlan& bound) {
  Pushdown pushdown = unpack_pushdown(bound.plan.pushdown);
  if (!pushdown.makes_groups) {
    return pushdown_is_on() && pushdown.bind(*bound.table) ? pushdown : Pushdown();
  }
  // A column that no longer binds at all has an error of its own.
  bound.table->columns_of({});
  for (const TargetEntry* entry : Each<TargetEntry>(scan_targets_of(bound.node))) {
    bound.expressions.columns_in(entry->expr);
  }
  if (pushdown.bind(*bound.table)) return pushdown;
  call_server(ResetPlanCache);
  throw bound.table->just_changed();
}

std::vector<AttrNumber> numbers_in(const List* list) {
  std::vector<AttrNumber> numbers(list_length(list));
  for (int i = 0; i < list_length(list); ++i) {
    numbers[i] = static_cast<AttrNumber>(list_nth_int(list, i));
  }
  return numbers;
}

// Calls get the larger share, since groups that do not fit can go to a file. One with a shortcut
// seldom has anything to remember.
MemoryShares share_memory(BoundPlan& plan) {
  size_t calls = plan.conditions.residual().size();
  size_t shortcuts = 0;
  plan.pushdown.for_each([&](const query::Expression& expression) {
    expression.contains([&](const query::Expression& part) {
      calls += part.needs_server();
      shortcuts += part.is_call() && !part.needs_server();
      return false;
    });
  });
  const size_t all = memory_for_scan();
  const size_t of_calls = calls > 0 ? all / 3 * 2 : shortcuts > 0 ? all / 8 : 0;
  return {of_calls / std::max<size_t>(calls > 0 ? calls : shortcuts, 1), all - of_calls};
}

// Whether no bytes are a bad value of a column.
bool never_fails(const scan::ColumnReader& reader) {
  const table::Column& column = reader.column();
  if (!reader.fixed_bytes() || column.not_null || column.field.kind != layout::FieldKind::Text ||
      column.type.kind != layout::TypeKind::Text || column.type.precision ||
      !database_takes_utf8()) {
    return false;
  }
  return decode::CodePage::named(column.options.values.encoding.value()).takes_any_bytes();
}

// The records that can pass the first conditions, as far as those compare `record_number` or
// `record_offset` with a constant. Nothing else would have been read of the other records.
records::RecordRange wanted_records(BoundPlan& plan) {
  using copybook::Relation;
  using Kind = query::Expression::Kind;
  const table::Table& table = plan.table->table();
  records::RecordRange range;
  if (!scan::has_row_for_each_record(table)) return range;
  for (const query::Expression& filter : plan.pushdown.filters) {
    if (filter.kind != Kind::Compare || filter.relation == Relation::NotEqual) break;
    const query::Expression& subject = filter.arguments.front();
    const query::Expression& operand = filter.arguments.back();
    if (subject.kind != Kind::Column || subject.type.kind != layout::TypeKind::Bigint ||
        operand.kind != Kind::Operand || !plan.expressions.is_at_hand(operand)) {
      break;
    }
    const std::optional<MetadataColumn> metadata = table.columns()[subject.index].origin.metadata;
    const bool is_offset = metadata == MetadataColumn::RecordOffset;
    if (!is_offset && metadata != MetadataColumn::RecordNumber) break;

    const std::vector<query::Constant> value = plan.expressions.evaluate(operand, subject.type);
    const auto* bound = std::get_if<query::Threshold>(&value.front());
    if (bound == nullptr) break;
    const auto first_from = [&](Int128 least) {
      const auto number = static_cast<uint64_t>(std::clamp<Int128>(least, 0, INT64_MAX));
      return is_offset ? scan::first_number_from(table, number) : number;
    };
    const Int128 floor = std::min<Int128>(bound->floor, INT64_MAX);
    if (!holds(filter.relation, -1)) range.begin = std::max(range.begin, first_from(floor));
    if (!holds(filter.relation, 1)) range.end = std::min(range.end, first_from(floor + 1));
  }
  return range;
}

}  // namespace

BoundPlan::BoundPlan(ForeignScanState* scan_node)
    : node(scan_node),
      plan(unpack(castNode(ForeignScan, node->ss.ps.plan)->fdw_private)),
      given_file(evaluate_filename(&node->ss.ps, plan.filename, plan.access.relation)),
      table(current_table(plan.access.relation, given_file.name, plan.access.reader)),
      expressions(node, *table),
      pushdown(bind_pushdown(*this)),
      conditions(node, plan, *table, expressions, pushdown.filters.size()) {
  if (!pushdown.makes_groups)
    output_columns = table->columns_of(numbers_in(plan.output_attributes));
  std::set<size_t> all(output_columns.begin(), output_columns.end());
  for (const Condition& condition : conditions.all()) {
    all.insert(condition.columns.begin(), condition.columns.end());
  }
  pushdown.for_each([&](const query::Expression& expression) {
    for (const size_t column : expression.columns()) all.insert(column);
  });
  columns.assign(all.begin(), all.end());
}

Pass::Pass(BoundPlan& plan, const Rows& rows, std::vector<storage::Object> files,
           scan::ScanCounters& counters, SharedScan* shared)
    : counters_(counters),
      shared_(shared),
      memory_(share_memory(plan)),
      host_(*plan.table, CurrentMemoryContext),
      scan_(plan.table->table(), host_, chosen_kernels(), counters, plan.columns),
      evaluation_(scan_, plan.expressions, memory_.each_call) {
  plan.expressions.attach(&scan_);
  add_filters(plan);
  if (plan.pushdown.makes_groups) {
    groups_.emplace(plan.node, scan_, evaluation_, plan.expressions, plan.pushdown, memory_.groups);
  } else {
    const Access& access = plan.plan.access;
    rows_.emplace(
        scan_, counters, rows.columns,
        ResidualConditions{rows.residual_conditions, plan.node->ss.ps.ps_ExprContext,
                           access.relation, access.is_behind_barrier, evaluation_.memo_limit},
        Destination(*plan.table, scan_targets_of(plan.node), CurrentMemoryContext));
  }

  const table::Table& table = plan.table->table();
  scan_.holds_errors_back = shared == nullptr;
  scan_.on_batch = [this] { report_progress(); };
  scan::ScanContext& context = scan_.context();
  if (shared != nullptr) {
    context.reject_limit.add_to_shared = [shared](uint64_t n) {
      return shared->add_bad_records(n);
    };
  }
  if (is_loading(plan.node->ss.ps.state, plan.plan.access.named_relation)) {
    context.check_control(table.options().input, files);
  }
  scan_.open(scan::open_input(table, std::move(files), shared, wanted_records(plan)));
  const auto abilities = storage::storage_for(table.options().input)->abilities();
  progress_.emplace(plan.plan.access.relation, !abilities.can_reread, scan_.reader().bytes_total());
}

void Pass::add_filters(BoundPlan& plan) {
  const Pushdown& pushdown = plan.pushdown;
  for (size_t index = 0; index < pushdown.filters.size(); ++index) {
    const auto decide = [&plan, index](std::span<const uint32_t> rows, std::span<uint8_t> passes) {
      PlanExpressions& expressions = plan.expressions;
      ExprState* state = expressions.state_at(static_cast<int>(index));
      expressions.for_each_row(plan.conditions.all()[index].columns, rows,
                               [&](uint32_t row) { passes[row] = expressions.holds(state); });
    };
    query::add_condition(scan_, evaluation_, pushdown.filters[index], decide);
  }
  if (!pushdown.spares_rows()) return;

  std::vector<size_t> checked = plan.output_columns;
  for (const GroupColumn& column : pushdown.group_columns) {
    for (const query::Expression& expression : column.expressions) {
      std::ranges::copy(expression.columns(), std::back_inserter(checked));
    }
  }
  std::erase_if(checked, [&](size_t column) { return never_fails(scan_.column(column)); });
  query::add_join_filters(scan_, evaluation_, pushdown.join_filters, checked);
  if (!pushdown.distinct_columns.empty()) {
    query::add_repeat_filter(scan_, plan.output_columns, memory_.groups);
  }
  if (pushdown.sort_keys.empty()) return;
  query::add_top_rows(scan_, evaluation_, pushdown.sort_keys, pushdown.top_count,
                      pushdown.top_conditions, checked);
}

void Pass::report_progress() {
  uint64_t bytes = scan_.reader().bytes_read();
  if (bytes == bytes_reported_) return;
  const uint64_t more = bytes - std::exchange(bytes_reported_, bytes);
  if (shared_ != nullptr) bytes = shared_->add_bytes_read(more);
  progress_.value().update(bytes, counters_.records_read);
}

}  // namespace cobol_fdw::pg
