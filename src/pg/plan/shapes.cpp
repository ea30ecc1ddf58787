// Columns, group keys and aggregates.

#include "cobol_fdw/pg/plan/shapes.hpp"

#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {

std::optional<AttrNumber> ColumnFinder::attribute_of(const Var* var) const {
  if (range_index_ && (static_cast<Index>(var->varno) != range_index_ || var->varlevelsup > 0)) {
    return std::nullopt;
  }
  if (var->varno != INDEX_VAR) return var->varattno;
  const auto* entry = list_nth_node(TargetEntry, scan_targets_, var->varattno - 1);
  return castNode(Var, entry->expr)->varattno;
}

std::vector<size_t> ColumnFinder::columns_in(Expr* expression) const {
  const List* vars = call_server([&] {
    return pull_var_clause(as_node(expression), PVC_RECURSE_PLACEHOLDERS | PVC_RECURSE_AGGREGATES);
  });
  std::vector<AttrNumber> numbers;
  for (const Var* var : Each<Var>(vars)) {
    if (const std::optional<AttrNumber> number = attribute_of(var)) numbers.push_back(*number);
  }
  return table_.columns_of(numbers);
}

std::optional<size_t> ColumnFinder::plain_column(Expr* expression) const {
  while (const auto* relabeling = AS_NODE(RelabelType, expression)) expression = relabeling->arg;
  const auto* var = AS_NODE(Var, expression);
  const std::optional<AttrNumber> number = var != nullptr ? attribute_of(var) : std::nullopt;
  const std::optional<size_t> column = number ? table_.column_of(*number) : std::nullopt;
  if (!column || table_.column(*column).is_array || table_.has_domain(*column)) return std::nullopt;
  return column;
}

std::optional<size_t> ColumnFinder::comparable_column(Expr* expression) const {
  const std::optional<size_t> column = plain_column(expression);
  if (!column) return std::nullopt;
  const Family family = family_of(table_.value_type(*column).base);
  // Relabelled as char(n), for one, a text compares differently.
  const Oid seen_as = call_server([&] { return exprType(as_node(expression)); });
  if (family == Family::None || family != family_of(seen_as)) return std::nullopt;
  return table_.form(*column).form != decode::Form::Opaque ? column : std::nullopt;
}

Family family_of(Oid type) {
  switch (type) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case NUMERICOID:
      return Family::Exact;
    case FLOAT4OID:
    case FLOAT8OID:
      return Family::Float;
    case TEXTOID:
    case VARCHAROID:
      return Family::Text;
    case DATEOID:
    case TIMESTAMPOID:
      return Family::Moment;
    case TIMEOID:
      return Family::Time;
    case BOOLOID:
      return Family::Boolean;
    default:
      return Family::None;
  }
}

bool is_deterministic(Oid collation) {
  return OidIsValid(collation) &&
         call_server([&] { return get_collation_isdeterministic(collation); });
}

std::optional<size_t> match_group_key(Expr* key, const ColumnFinder& finder) {
  const std::optional<size_t> column = finder.comparable_column(key);
  if (!column) return std::nullopt;
  // The groups are only partial, so the final step merges texts that a collation holds equal.
  const bool is_float = family_of(finder.table().value_type(*column).base) == Family::Float;
  return is_float ? std::nullopt : column;
}

std::optional<AggregateShape> match_aggregate(const Aggref* aggregate, const ColumnFinder& finder) {
  using Kind = scan::Aggregate::Kind;
  if (aggregate->aggdistinct != NIL || aggregate->aggorder != NIL ||
      aggregate->aggfilter != nullptr || aggregate->aggfnoid >= FirstGenbkiObjectId) {
    return std::nullopt;
  }
  if (aggregate->aggfnoid == F_COUNT_) return AggregateShape{};
  if (list_length(aggregate->args) != 1) return std::nullopt;

  Expr* argument = linitial_node(TargetEntry, aggregate->args)->expr;
  const bool is_count = aggregate->aggfnoid == F_COUNT_ANY;
  const auto column = is_count ? finder.plain_column(argument) : finder.comparable_column(argument);
  if (!column) return std::nullopt;
  if (is_count) return AggregateShape{Kind::Count, false, column};

  const std::string_view name = call_server([&] { return get_func_name(aggregate->aggfnoid); });
  const Family family = family_of(finder.table().value_type(*column).base);
  if (name == "sum" || name == "avg") {
    if (family != Family::Exact && family != Family::Float) return std::nullopt;
    return AggregateShape{Kind::Sum, name == "avg", column};
  }
  if (name != "min" && name != "max") return std::nullopt;
  if (family == Family::Text && !is_deterministic(aggregate->inputcollid)) return std::nullopt;
  return AggregateShape{name == "min" ? Kind::Min : Kind::Max, false, column};
}

}  // namespace cobol_fdw::pg
