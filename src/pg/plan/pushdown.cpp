#include "cobol_fdw/pg/plan/pushdown.hpp"

#include <utility>

#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/query/typing.hpp"

namespace cobol_fdw::pg {
namespace {

using layout::TypeKind;
using query::Expression;
using query::Family;
using Kind = GroupColumn::Kind;

// Takes the parts of a Pushdown in a fixed order, to write them or to read them.
template <typename Whole, typename Coder>
void code(Whole& pushdown, Coder& coder) {
  coder.each(pushdown.filters, [&](auto& filter) { coder.expression(filter); });
  coder.each(pushdown.join_filters, [&](auto& filter) { coder.expression(filter); });
  coder.each(pushdown.distinct_columns, [&](auto& column) { coder.expression(column); });
  coder.number(pushdown.makes_groups);
  coder.number(pushdown.makes_whole_groups);
  coder.each(pushdown.group_columns, [&](auto& column) {
    coder.number(column.kind);
    coder.each(column.expressions, [&](auto& expression) { coder.expression(expression); });
  });
  coder.each(pushdown.sort_keys, [&](auto& key) {
    coder.expression(key.expression);
    coder.number(key.is_descending);
    coder.number(key.nulls_first);
    coder.number(key.collation);
  });
  coder.number(pushdown.top_count);
  coder.each(pushdown.top_conditions, [&](auto& condition) { coder.expression(condition); });
}

struct Writer {
  std::vector<int> words;

  void number(auto value) { words.push_back(static_cast<int>(value)); }
  void expression(const Expression& value) { flatten(value, words); }
  void each(const auto& values, auto write) {
    number(values.size());
    std::ranges::for_each(values, write);
  }
};

struct Reader {
  std::span<const int> words;

  template <typename Number>
  void number(Number& value) {
    value = static_cast<Number>(words.front());
    words = words.subspan(1);
  }
  void expression(Expression& value) { value = query::unflatten(words); }
  void each(auto& values, auto read) {
    size_t count = 0;
    number(count);
    values.resize(count);
    std::ranges::for_each(values, read);
  }
};

// A column may come in other units than it did for the planner, unless the type of another part
// was worked out from its own.
bool bind_columns(Expression& expression, const BoundTable& table, bool may_differ = true) {
  if (expression.kind != Expression::Kind::Column) {
    const bool is_mere_test = expression.is_condition() &&
                              (expression.kind != Expression::Kind::Compare ||
                               expression.arguments.back().kind == Expression::Kind::Operand);
    return std::ranges::all_of(expression.arguments, [&](Expression& argument) {
      return bind_columns(argument, table, is_mere_test || expression.is_call());
    });
  }
  const std::optional<size_t> column = table.column_of(static_cast<AttrNumber>(expression.index));
  if (!column || table.column(*column).is_array) return false;
  expression.index = static_cast<int>(*column);
  const query::ExpressionType now = type_of_column(table, *column);
  if (now.form == expression.type.form && now.scale == expression.type.scale) return true;
  const query::ExpressionType old = std::exchange(expression.type, now);
  return may_differ && now.kind == old.kind && now.form != decode::Form::Opaque &&
         old.form != decode::Form::Opaque;
}

std::optional<Kind> kind_of(const Aggref* aggregate) {
  constexpr std::pair<std::string_view, Kind> kNames[] = {{"count", Kind::Count},
                                                          {"sum", Kind::Sum},
                                                          {"avg", Kind::Average},
                                                          {"min", Kind::Min},
                                                          {"bool_and", Kind::Min},
                                                          {"every", Kind::Min},
                                                          {"max", Kind::Max},
                                                          {"bool_or", Kind::Max},
                                                          {"variance", Kind::Variance},
                                                          {"var_samp", Kind::Variance},
                                                          {"var_pop", Kind::Variance},
                                                          {"stddev", Kind::Variance},
                                                          {"stddev_samp", Kind::Variance},
                                                          {"stddev_pop", Kind::Variance}};
  if (aggregate->aggorder != NIL || aggregate->aggfnoid >= FirstGenbkiObjectId) return std::nullopt;
  if (aggregate->aggdistinct != NIL) {
    return aggregate->aggfnoid == F_COUNT_ANY ? std::optional(Kind::CountDistinct) : std::nullopt;
  }
  const std::string_view name = call_server([&] { return get_func_name(aggregate->aggfnoid); });
  for (const auto& [known, kind] : kNames) {
    if (name == known) return kind;
  }
  return std::nullopt;
}

bool takes(Kind kind, const query::ExpressionType& type, Oid collation) {
  const Family family = query::family_of(type.kind);
  switch (kind) {
    case Kind::CountDistinct:
      return true;
    case Kind::Sum:
    case Kind::Average:
      return family == Family::Exact || family == Family::Float;
    case Kind::Variance:
      return family == Family::Exact && !type.display_varies;
    default:
      return !type.display_varies && (family != Family::Text || is_deterministic(collation));
  }
}

// The sum of the squares has no carries, so a larger square is left to the server.
std::optional<Expression> square_of(const Expression& number) {
  constexpr int kMaxSquareDigits = 27;
  const auto square =
      query::typed_arithmetic(Expression::Kind::Multiply, TypeKind::Numeric, {number, number});
  if (!square) return std::nullopt;
  return query::typed_rounding(*square, TypeKind::Numeric, square->type.scale, kMaxSquareDigits);
}

std::optional<Expression> any_value(Matcher& matcher) {
  return matcher.value(as_expression(call_server([] { return makeBoolConst(true, false); })));
}

std::optional<Expression> counted_value(Matcher& matcher, Expr* argument) {
  if (std::optional<Expression> value = matcher.identity(argument); value && !value->is_call()) {
    return value;
  }
  const std::optional<Expression> test =
      matcher.value(call_server([&] { return make_not_null_test(argument); }));
  const std::optional<Expression> some = any_value(matcher);
  if (!test || !some) return std::nullopt;
  return query::typed_choice(Expression::Kind::Case, TypeKind::Boolean, {*test, *some});
}

std::optional<GroupColumn> group_column(Matcher& matcher, Expr* expression) {
  const auto* aggregate = AS_NODE(Aggref, expression);
  if (aggregate == nullptr) {
    // Where equal values need not be identical, the groups are partial and a later step merges
    // them.
    const std::optional<Expression> key = matcher.identity(expression);
    return key ? std::optional(GroupColumn{Kind::Key, {*key}}) : std::nullopt;
  }

  const std::optional<Kind> kind = kind_of(aggregate);
  if (!kind) return std::nullopt;
  if (aggregate->aggstar && aggregate->aggfilter == nullptr) return GroupColumn{*kind};

  Expr* argument = aggregate->aggstar ? nullptr : linitial_node(TargetEntry, aggregate->args)->expr;
  std::optional<Expression> value = argument == nullptr   ? any_value(matcher)
                                    : kind == Kind::Count ? counted_value(matcher, argument)
                                                          : matcher.value(argument);
  if (!value || (kind != Kind::Count && !takes(*kind, value->type, aggregate->inputcollid))) {
    return std::nullopt;
  }
  if (aggregate->aggfilter != nullptr) {
    const std::optional<Expression> filter = matcher.value(aggregate->aggfilter);
    if (!filter) return std::nullopt;
    value = Expression{
        .kind = Expression::Kind::Case, .type = value->type, .arguments = {*filter, *value}};
  }

  if (kind == Kind::CountDistinct && !is_told_apart(*value, aggregate->inputcollid))
    return std::nullopt;
  GroupColumn column{*kind, {*value}};
  if (kind != Kind::Variance) return column;
  const std::optional<Expression> square = square_of(*value);
  if (!square) return std::nullopt;
  column.expressions.push_back(*square);
  return column;
}

}  // namespace

void Pushdown::for_each(const std::function<void(Expression&)>& function) {
  std::ranges::for_each(filters, function);
  std::ranges::for_each(join_filters, function);
  std::ranges::for_each(distinct_columns, function);
  for (GroupColumn& column : group_columns) std::ranges::for_each(column.expressions, function);
  for (query::SortKey& key : sort_keys) function(key.expression);
  std::ranges::for_each(top_conditions, function);
}

bool Pushdown::bind(const BoundTable& table) {
  bool is_bound = true;
  for_each([&](Expression& expression) { is_bound = is_bound && bind_columns(expression, table); });
  return is_bound;
}

List* pack_pushdown(const Pushdown& pushdown) {
  Writer writer;
  code(pushdown, writer);
  return call_server([&] {
    List* packed = NIL;
    for (const int word : writer.words) packed = lappend_int(packed, word);
    return packed;
  });
}

Pushdown unpack_pushdown(const List* packed) {
  std::vector<int> words(list_length(packed));
  for (int i = 0; i < list_length(packed); ++i) words[i] = list_nth_int(packed, i);
  Pushdown pushdown;
  Reader reader{words};
  if (!words.empty()) code(pushdown, reader);
  return pushdown;
}

std::vector<Expression> match_filters(Matcher& matcher, const List* conditions,
                                      bool reads_all_rows) {
  std::vector<Expression> filters;
  for (Expr* condition : Each<Expr>(conditions)) {
    std::optional<Expression> filter = matcher.condition(condition);
    if (!filter || (!reads_all_rows && may_raise(*filter))) break;
    filters.push_back(std::move(*filter));
  }
  return filters;
}

std::vector<Expression> match_join_filters(Matcher& matcher, const List* conditions) {
  std::vector<Expression> filters;
  for (Expr* condition : Each<Expr>(conditions)) {
    std::optional<Expression> filter = matcher.value(condition);
    if (filter && !may_raise(*filter)) filters.push_back(std::move(*filter));
  }
  return filters;
}

std::vector<Expression> match_distinct_columns(Matcher& matcher, const PathTarget* target) {
  const List* vars = call_server(
      [&] { return pull_var_clause(as_node(target->exprs), PVC_RECURSE_PLACEHOLDERS); });
  std::vector<Expression> columns;
  for (Expr* var : Each<Expr>(vars)) {
    std::optional<Expression> column = matcher.identity(var);
    if (!column || column->kind != Expression::Kind::Column) return {};
    columns.push_back(std::move(*column));
  }
  return columns;
}

std::optional<GroupColumn> match_group_column(Matcher& matcher, Expr* expression, bool is_joined) {
  std::optional<GroupColumn> column = group_column(matcher, expression);
  const auto is_harmless = [&](const Expression& part) { return matcher.is_harmless(part); };
  if (column && is_joined && !std::ranges::all_of(column->expressions, is_harmless))
    return std::nullopt;
  return column;
}

}  // namespace cobol_fdw::pg
