#include "cobol_fdw/pg/plan/matcher.hpp"

#include "cobol_fdw/pg/plan/known_functions.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/integers.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/values/datums.hpp"
#include "cobol_fdw/query/server.hpp"
#include "cobol_fdw/query/typing.hpp"

namespace cobol_fdw::pg {
namespace {

using decode::Form;
using layout::TypeKind;
using query::Expression;
using query::ExpressionType;
using query::Family;
using query::family_of;
using Comparison = copybook::Relation;
using Kind = Expression::Kind;

Oid type_of(const Expr* expression) {
  return call_server([&] { return exprType(reinterpret_cast<const Node*>(expression)); });
}

TypeKind kind_of(const Expr* expression) {
  return type_kind(type_of(expression));
}

bool is_volatile(Expr* expression) {
  return call_server([node = as_node(expression)] {
    return contain_volatile_functions(node) || contain_subplans(node);
  });
}

// A constant integer that is not NULL.
std::optional<int64_t> integer_constant(const Expr* expression) {
  const auto* constant = AS_NODE(Const, expression);
  if (constant == nullptr || constant->constisnull || kind_of(expression) > TypeKind::Bigint) {
    return std::nullopt;
  }
  return integer_in(constant->constvalue, constant->consttype);
}

Expression negated(Expression condition) {
  return {.kind = Kind::Not, .arguments = {std::move(condition)}};
}

std::optional<Comparison> comparison_named(std::string_view name) {
  // These are in the order of the enumerators.
  constexpr std::string_view kNames[] = {"=", "<>", "<", "<=", ">", ">="};
  const auto* found = std::find(std::begin(kNames), std::end(kNames), name);
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<Comparison>(found - kNames);
}

CalendarCall calendar_call_in(const Expr* expression) {
  const auto* function = AS_NODE(FuncExpr, expression);
  return function != nullptr ? call_server([&] { return calendar_call_of(function); })
                             : CalendarCall();
}

// The type in which the results of a call are kept, where they are to be computed with.
std::optional<ExpressionType> call_type(const Expr* expression) {
  const TypeKind kind = kind_of(expression);
  if (family_of(kind) == Family::None) return std::nullopt;
  if (kind != TypeKind::Numeric) return query::plain_type(kind);
  if (calendar_call_in(expression).column != nullptr)
    return ExpressionType{.kind = kind, .digits = query::kIntegerDigits};
  return query::kVaryingNumeric;
}

// Server-style. Puts the argument of a simple CASE where one of its comparisons refers to it.
Node* with_case_argument(Node* node, Expr* argument) {
  if (node == nullptr) return nullptr;
  return IsA(node, CaseTestExpr) ? as_node(argument)
                                 : mutate_children(node, with_case_argument, argument);
}

}  // namespace

Matcher::Matcher(const BoundTable& table, const RelOptInfo* rel, const List* expressions)
    : table_(table),
      range_index_(rel->relid),
      expressions_(call_server([&] { return list_copy(expressions); })) {}

Matcher::Match Matcher::value(Expr* expression) {
  call_server(check_stack_depth);
  const Inputs inputs = inputs_of(expression);
  if (inputs == Inputs::Others || is_volatile(expression)) return std::nullopt;
  if (inputs == Inputs::None) return constant(expression);

  const int known = list_length(expressions_);
  Match found = native(expression);
  // One call for all that depends on a single column is quicker than a call and more work.
  const bool is_better_called = found && kind_of(expression) != TypeKind::Numeric &&
                                found->columns().size() == 1 &&
                                found->contains(std::mem_fn(&Expression::needs_server));
  if (found && !is_better_called) return found;
  expressions_ = list_truncate(expressions_, known);
  return call(expression, call_type(expression));
}

Matcher::Match Matcher::identity(Expr* expression) {
  if (Match found = value(expression); found && !found->type.display_varies) return found;
  if (Match found = column(expression); found && found->type.form != Form::Opaque) return found;
  if (is_volatile(expression)) return std::nullopt;

  // Other values are kept as the bytes of their Datums.
  int16 length = 0;
  bool is_by_value = false;
  char alignment = 0;
  call_server(
      [&] { get_typlenbyvalalign(type_of(expression), &length, &is_by_value, &alignment); });
  if (!is_by_value && (length != -1 || alignment == TYPALIGN_DOUBLE)) return std::nullopt;
  return call(expression,
              ExpressionType{TypeKind::Other, is_by_value ? Form::Integer : Form::Text});
}

Matcher::Match Matcher::condition(Expr* expression) {
  if (!is_volatile(expression)) return value(expression);
  Match found = call(expression, ExpressionType{});
  if (found && !call_server([&] { return is_repeatable(expression); })) {
    found->kind = Kind::VolatileCall;
  }
  return found;
}

// An operand may fail when it is worked out, and a pattern when it is matched.
bool Matcher::is_harmless(const Expression& expression) const {
  return !may_raise(expression) && !expression.contains([&](const Expression& part) {
    if (part.kind != Kind::Operand) return part.kind == Kind::Like;
    const Expr* value = expression_at(expressions_, part.index);
    const auto* parameter = AS_NODE(Param, value);
    return !IsA(value, Const) && (parameter == nullptr || parameter->paramkind != PARAM_EXTERN);
  });
}

// The Vars of other relations become parameters, which stay the same during a scan.
Matcher::Inputs Matcher::inputs_of(Expr* expression) const {
  const List* leaves = call_server([&] {
    return pull_var_clause(as_node(expression), PVC_INCLUDE_PLACEHOLDERS | PVC_INCLUDE_AGGREGATES);
  });
  Inputs inputs = Inputs::None;
  for (Expr* leaf : Each<Expr>(leaves)) {
    const auto* var = AS_NODE(Var, leaf);
    if (var != nullptr && static_cast<Index>(var->varno) != range_index_) continue;
    if (!column(leaf)) return Inputs::Others;
    inputs = Inputs::PlainColumns;
  }
  return inputs;
}

// The constraints of a domain, and the making of an array, are left to the rows of the executor.
Matcher::Match Matcher::column(Expr* expression) const {
  const auto* var = AS_NODE(Var, expression);
  if (var == nullptr || static_cast<Index>(var->varno) != range_index_ || var->varlevelsup > 0) {
    return std::nullopt;
  }
  const std::optional<size_t> index = table_.column_of(var->varattno);
  if (!index || table_.column(*index).is_array || table_.has_domain(*index)) return std::nullopt;
  return Expression{Kind::Column, type_of_column(table_, *index), var->varattno};
}

Expression Matcher::operand(Expr* expression, ExpressionType type) {
  return {Kind::Operand, type, index_of(expression)};
}

// The scale of a numeric has to be known now, which it is only for a constant.
Matcher::Match Matcher::constant(Expr* expression) {
  const TypeKind kind = kind_of(expression);
  if (family_of(kind) == Family::None) return std::nullopt;
  if (kind != TypeKind::Numeric) return operand(expression, query::plain_type(kind));

  const auto* number = AS_NODE(Const, expression);
  if (number == nullptr) return std::nullopt;
  const std::string_view digits = number->constisnull ? "0" : call_server([&] {
    return DatumGetCString(DirectFunctionCall1(numeric_out, number->constvalue));
  });
  const size_t point = digits.find('.');
  const auto scale = static_cast<int>(point == std::string::npos ? 0 : digits.size() - point - 1);
  const query::Threshold value = query::threshold_of(digits, scale);
  if (scale > kMaxDigits || !value.is_exact) return std::nullopt;
  const bool is_narrow = value.floor == static_cast<int64_t>(value.floor);
  return operand(expression, {kind, is_narrow ? Form::Integer : Form::Wide, scale, scale, false,
                              static_cast<int>(digits.size())});
}

Matcher::Match Matcher::call(Expr* expression, std::optional<ExpressionType> type) {
  if (!type || inputs_of(expression) == Inputs::Others) return std::nullopt;
  Expression call{.kind = Kind::Call, .type = *type};
  for (Expr* part : Each<Expr>(call_server([&] { return deciding_parts(expression); }))) {
    if (inputs_of(part) != Inputs::None) call.arguments.push_back(deciding_value(part));
  }
  // The values of many columns seldom repeat together, and the executor's own call is then quicker.
  constexpr size_t kMaxInputs = 8;
  if (call.arguments.size() > kMaxInputs) return std::nullopt;
  call.index = index_of(expression);
  call.cannot_fail = call_server([&] { return is_calendar_work(expression); });
  return call;
}

// Of one of deciding_parts(). Where the scan cannot work it out, its column has to do.
Expression Matcher::deciding_value(Expr* part) {
  const List* vars = call_server([&] { return pull_var_clause(as_node(part), 0); });
  Expression subject = column(expression_at(vars, 0)).value();
  if (IsA(part, Var) || subject.type.form == Form::Opaque) return subject;
  if (const CalendarCall calendar = calendar_call_in(part); calendar.column != nullptr) {
    const ExpressionType type = query::plain_type(TypeKind::Bigint);
    Expression period{.kind = Kind::Period,
                      .type = type,
                      .index = calendar.seconds,
                      .arguments = {std::move(subject)}};
    if (calendar.cycle == 0) return period;
    Node* cycle = call_server([&] { return make_integer_constant(calendar.cycle, INT8OID); });
    return {.kind = Kind::Modulo,
            .type = type,
            .index = 1,
            .arguments = {std::move(period), operand(as_expression(cycle), type)}};
  }
  return native(part).value_or(subject);
}

int Matcher::index_of(Expr* expression) {
  return call_server([&] {
    for (int i = 0; i < list_length(expressions_); ++i) {
      if (equal(list_nth(expressions_, i), expression)) return i;
    }
    expressions_ = lappend(expressions_, expression);
    return list_length(expressions_) - 1;
  });
}

Matcher::Match Matcher::native(Expr* expression) {
  switch (nodeTag(expression)) {
    case T_Var: {
      Match found = column(expression);
      const bool is_comparable =
          found && family_of(found->type.kind) != Family::None && found->type.form != Form::Opaque;
      return is_comparable ? found : std::nullopt;
    }
    case T_RelabelType: {
      // Relabelled as char(n), for one, a text compares differently.
      Expr* inner = castNode(RelabelType, expression)->arg;
      return kind_of(inner) == kind_of(expression) ? value(inner) : std::nullopt;
    }
    case T_OpExpr:
      return operation(castNode(OpExpr, expression));
    case T_ScalarArrayOpExpr:
      return list(castNode(ScalarArrayOpExpr, expression));
    case T_FuncExpr:
      return function(castNode(FuncExpr, expression));
    case T_CaseExpr:
      return choice(castNode(CaseExpr, expression));
    case T_NullIfExpr:
    case T_MinMaxExpr: {
      // Each argument is matched twice, so nested ones are left to a call.
      Expr* choice = call_server([&] { return as_choice(expression); });
      if (choice == nullptr || std::exchange(is_rewriting_, true)) return std::nullopt;
      Match found = native(choice);
      is_rewriting_ = false;
      return found;
    }
    case T_CoalesceExpr:
      return combine(Kind::Coalesce, type_of(expression), castNode(CoalesceExpr, expression)->args);
    case T_BoolExpr: {
      const auto* junction = castNode(BoolExpr, expression);
      const Kind kind = junction->boolop == AND_EXPR  ? Kind::And
                        : junction->boolop == OR_EXPR ? Kind::Or
                                                      : Kind::Not;
      return combine(kind, BOOLOID, junction->args);
    }
    case T_NullTest: {
      const auto* test = castNode(NullTest, expression);
      Match subject = column(test->arg);
      if (!subject) subject = value(test->arg);
      if (!subject || test->argisrow) return std::nullopt;
      const Expression is_null{.kind = Kind::IsNull, .arguments = {*subject}};
      return test->nulltesttype == IS_NULL ? is_null : negated(is_null);
    }
    default:
      return std::nullopt;
  }
}

Matcher::Match Matcher::operation(const OpExpr* operation) {
  if (operation->opno >= FirstGenbkiObjectId) return std::nullopt;
  if (const OpExpr* like = call_server([&] { return like_of_lower(operation); })) {
    return this->operation(like);
  }
  Expr* left = expression_at(operation->args, 0);
  Expr* right = as_expression(llast(operation->args));
  const bool is_prefix = list_length(operation->args) == 1;
  if (operation->opresulttype == BOOLOID && !is_prefix) {
    if (inputs_of(left) != Inputs::None) {
      return comparison(operation->opno, left, right, operation->inputcollid);
    }
    const Oid commuted = call_server([&] { return get_commutator(operation->opno); });
    return comparison(commuted, right, left, operation->inputcollid);
  }

  const std::string_view name = call_server([&] { return get_opname(operation->opno); });
  const TypeKind result = type_kind(operation->opresulttype);
  const auto is_number = [](const Expr* side) { return family_of(kind_of(side)) == Family::Exact; };
  // Only dates that come from a column are sure to be finite.
  const auto is_date = [](const Expr* side) {
    return type_of(side) == DATEOID && call_server([&] { return is_calendar_work(side); });
  };
  if (!(is_number(left) && is_number(right)) && !(is_date(left) && is_date(right))) {
    return std::nullopt;
  }
  const auto of_kind = [&](Kind kind) {
    return combine(kind, operation->opresulttype, operation->args);
  };
  if (name == "-") return of_kind(is_prefix ? Kind::Negate : Kind::Subtract);
  if (name == "+" && !is_prefix) return of_kind(Kind::Add);
  if (name == "*") return of_kind(Kind::Multiply);
  if (name != "/" && (name != "%" || result == TypeKind::Numeric)) return std::nullopt;
  Match quotient = of_kind(name == "/" ? Kind::Divide : Kind::Modulo);
  if (quotient) quotient->index = integer_constant(right).value_or(0) > 0;
  return quotient;
}

// A built-in operator between two values of one family, of which the left reads a column.
Matcher::Match Matcher::comparison(Oid operation, Expr* left, Expr* right, Oid collation) {
  if (!OidIsValid(operation) || operation >= FirstGenbkiObjectId) return std::nullopt;
  Oid left_type = InvalidOid;
  Oid right_type = InvalidOid;
  const std::string_view name = call_server([&] {
    op_input_types(operation, &left_type, &right_type);
    return get_opname(operation);
  });
  const Family family = family_of(type_kind(left_type));
  if (family == Family::None || family_of(type_kind(right_type)) != family ||
      (family == Family::Text && !is_deterministic(collation))) {
    return std::nullopt;
  }

  Match subject = value(left);
  const bool has_operand = inputs_of(right) == Inputs::None;
  Match object = has_operand ? operand(right) : value(right);
  if (!subject || !object) return std::nullopt;
  if (family == Family::Moment && left_type != right_type &&
      (!has_operand || subject->kind != Kind::Column)) {
    return std::nullopt;
  }
  if (!has_operand) {
    const int scale = std::max(subject->type.scale, object->type.scale);
    subject = query::at_scale(*subject, scale);
    object = query::at_scale(*object, scale);
  }

  Expression test{.kind = Kind::Compare, .collation = collation, .arguments = {*subject, *object}};
  if (const std::optional<Comparison> relation = comparison_named(name)) {
    test.relation = *relation;
    return test;
  }
  if (!has_operand || (name != "~~" && name != "!~~")) return std::nullopt;
  test.kind = Kind::Like;
  return name == "~~" ? test : negated(test);
}

// IN is = ANY, and NOT IN is <> ALL.
Matcher::Match Matcher::list(const ScalarArrayOpExpr* test) {
  Expr* elements = expression_at(test->args, 1);
  if (inputs_of(elements) != Inputs::None) return std::nullopt;
  Match found = comparison(test->opno, expression_at(test->args, 0), elements, test->inputcollid);
  const Comparison needed = test->useOr ? Comparison::Equal : Comparison::NotEqual;
  if (!found || found->kind != Kind::Compare || found->relation != needed) return std::nullopt;
  found->kind = Kind::In;
  return test->useOr ? *found : negated(*found);
}

Matcher::Match Matcher::function(const FuncExpr* function) {
  if (function->funcid >= FirstGenbkiObjectId || function->args == NIL) return std::nullopt;
  Expr* argument = expression_at(function->args, 0);
  if (const query::Shortcut shortcut = call_server([&] { return shortcut_of(function); })) {
    return with_shortcut(const_cast<Expr*>(&function->xpr), argument, shortcut);
  }
  const TypeKind from = kind_of(argument);
  const TypeKind to = type_kind(function->funcresulttype);
  const bool are_exact = family_of(from) == Family::Exact && family_of(to) == Family::Exact;
  if (!are_exact && function->funcid != F_FLOAT8_FLOAT4) return std::nullopt;

  const std::string_view name = call_server([&] { return get_func_name(function->funcid); });
  if (name == "abs") return combine(Kind::Absolute, function->funcresulttype, function->args);
  const bool is_cast = name == "numeric" || name.starts_with("float") || name == "int2" ||
                       name == "int4" || name == "int8";
  const Kind rounding = name == "floor"                       ? Kind::Floor
                        : name == "ceil" || name == "ceiling" ? Kind::Ceiling
                        : name == "trunc"                     ? Kind::Truncate
                                                              : Kind::Convert;
  const bool rounds = name == "round" || rounding != Kind::Convert;
  Match number = is_cast || rounds ? value(argument) : std::nullopt;
  if (!number) return std::nullopt;

  if (list_length(function->args) == 1) {
    if (!is_cast || to < from) return query::typed_rounding(*number, to, 0, 0, rounding);
    // Arithmetic checks the range of its type, and a call reads its results by their type.
    if (number->is_arithmetic() || number->is_call()) {
      return are_exact ? query::typed_rounding(*number, to, 0, 0) : std::nullopt;
    }
    number->type.kind = to;
    return number;
  }
  const std::optional<int64_t> second = integer_constant(expression_at(function->args, 1));
  if (!second) return std::nullopt;
  const layout::ColumnType type = is_cast ? numeric_type(static_cast<int32>(*second))
                                          : layout::ColumnType{to, 0, static_cast<int>(*second)};
  if (!type.precision) return std::nullopt;
  return query::typed_rounding(*number, to, type.scale, *type.precision, rounding);
}

Matcher::Match Matcher::with_shortcut(Expr* expression, Expr* text, query::Shortcut shortcut) {
  const Match subject = value(text);
  if (!subject || subject->type.form != Form::Text ||
      (subject->kind != Kind::Column && !subject->shortcut)) {
    return std::nullopt;
  }
  return Expression{.kind = Kind::Call,
                    .type = query::plain_type(kind_of(expression)),
                    .index = index_of(expression),
                    .cannot_fail = true,
                    .shortcut = shortcut,
                    .arguments = {*subject}};
}

Matcher::Match Matcher::choice(const CaseExpr* choice) {
  List* arguments = NIL;
  for (const CaseWhen* when : Each<CaseWhen>(choice->args)) {
    if (choice->arg != nullptr && !IsA(when->expr, OpExpr)) return std::nullopt;
    call_server([&] {
      auto* condition = as_expression(copyObjectImpl(when->expr));
      if (choice->arg != nullptr) {
        void*& subject = linitial(castNode(OpExpr, condition)->args);
        subject = with_case_argument(as_node(subject), choice->arg);
      }
      arguments = lappend(lappend(arguments, condition), when->result);
    });
  }
  const auto* otherwise = AS_NODE(Const, choice->defresult);
  if (otherwise == nullptr || !otherwise->constisnull) {
    call_server([&] { arguments = lappend(arguments, choice->defresult); });
  }
  return combine(Kind::Case, choice->casetype, arguments);
}

Matcher::Match Matcher::combine(Kind kind, Oid type, const List* arguments) {
  Expression whole{.kind = kind};
  for (Expr* argument : Each<Expr>(arguments)) {
    Match found = value(argument);
    if (!found) return std::nullopt;
    whole.arguments.push_back(std::move(*found));
  }
  if (whole.is_condition()) return whole;
  if (whole.is_arithmetic()) {
    return query::typed_arithmetic(kind, type_kind(type), std::move(whole.arguments));
  }
  if (family_of(type_kind(type)) == Family::None) return std::nullopt;
  return query::typed_choice(kind, type_kind(type), std::move(whole.arguments));
}

ExpressionType type_of_column(const BoundTable& table, size_t column) {
  const scan::ValueForm values = table.form(column);
  const layout::ColumnType& type = table.column(column).type;
  int digits = query::plain_type(type.kind).digits;
  if (type.kind == TypeKind::Numeric) {
    digits = values.form == Form::Integer ? query::kIntegerDigits : kMaxDigits;
    if (type.precision) digits = std::min(digits, *type.precision - type.scale + values.scale);
  }
  return {type.kind, values.form, values.scale, numeric_format(type, values.scale).display_scale,
          false,     digits};
}

bool is_told_apart(const Expression& expression, Oid collation) {
  const Family family = family_of(expression.type.kind);
  if (family == Family::None || family == Family::Float || expression.type.form == Form::Opaque ||
      (family == Family::Text && !is_deterministic(collation))) {
    return false;
  }
  return stays_in_range(expression);
}

Expr* make_not_null_test(Expr* argument) {
  NullTest* test = makeNode(NullTest);
  test->arg = argument;
  test->nulltesttype = IS_NOT_NULL;
  test->location = -1;
  return &test->xpr;
}

bool is_deterministic(Oid collation) {
  return OidIsValid(collation) &&
         call_server([&] { return get_collation_isdeterministic(collation); });
}

}  // namespace cobol_fdw::pg
