#include "cobol_fdw/pg/plan/known_functions.hpp"

#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {
namespace {

using Kind = query::Shortcut::Kind;

const Const* constant_at(const FuncExpr* function, int index) {
  const auto* constant = AS_NODE(Const, list_nth(function->args, index));
  return constant != nullptr && !constant->constisnull ? constant : nullptr;
}

// Negative unless the argument is a constant.
int integer_at(const FuncExpr* function, int index) {
  const Const* constant = constant_at(function, index);
  return constant != nullptr ? DatumGetInt32(constant->constvalue) : -1;
}

std::string_view text_at(const FuncExpr* function, int index) {
  const Const* constant = constant_at(function, index);
  return constant != nullptr ? varlena_bytes(constant->constvalue) : "";
}

query::Shortcut substring(int first, int taken) {
  return first >= 1 && taken >= 0 ? query::Shortcut{Kind::Substring, first - 1, taken}
                                  : query::Shortcut{};
}

// In Turkish, for one, the capital of i is not I.
bool has_plain_cases(Oid collation) {
  const auto gives = [&](PGFunction function, const char* from, std::string_view to) {
    return varlena_bytes(DirectFunctionCall1Coll(function, collation, CStringGetTextDatum(from))) ==
           to;
  };
  constexpr const char* kSmall = "abcdefghijklmnopqrstuvwxyz";
  constexpr const char* kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return OidIsValid(collation) && gives(upper, kSmall, kCapitals) &&
         gives(lower, kCapitals, kSmall);
}

struct Unit {
  std::string_view name;
  int seconds = SECS_PER_DAY;
  int cycle = 0;
  bool truncates = true;
};

// The unit that a function's first argument names.
const Unit* unit_of(const FuncExpr* function) {
  static constexpr Unit kUnits[] = {{"decade"},
                                    {"year"},
                                    {"quarter"},
                                    {"month"},
                                    {"week"},
                                    {"day"},
                                    {.name = "isoyear", .truncates = false},
                                    {.name = "doy", .truncates = false},
                                    {.name = "dow", .truncates = false},
                                    {.name = "isodow", .truncates = false},
                                    {"hour", SECS_PER_HOUR, HOURS_PER_DAY},
                                    {"minute", SECS_PER_MINUTE, MINS_PER_HOUR}};
  const std::string_view name = text_at(function, 0);
  const Unit* unit = std::ranges::find_if(kUnits, [&](const Unit& known) {
    return name.size() == known.name.size() &&
           pg_strncasecmp(name.data(), known.name.data(), name.size()) == 0;
  });
  return unit != std::end(kUnits) ? unit : nullptr;
}

// CASE WHEN left operator right THEN result ELSE otherwise END, where a missing result is NULL.
Expr* make_case(Oid operation, List* operands, Oid collation, Expr* result, Expr* otherwise) {
  Node* model = as_node(result != nullptr ? result : otherwise);
  Expr* null = &makeNullConst(exprType(model), -1, exprCollation(model))->xpr;
  CaseWhen* when = makeNode(CaseWhen);
  when->expr = make_opclause(operation, BOOLOID, false, as_expression(linitial(operands)),
                             as_expression(lsecond(operands)), InvalidOid, collation);
  set_opfuncid(castNode(OpExpr, when->expr));
  when->result = result != nullptr ? result : null;
  CaseExpr* choice = makeNode(CaseExpr);
  choice->casetype = exprType(model);
  choice->casecollid = exprCollation(model);
  choice->args = lappend(NIL, when);
  choice->defresult = otherwise != nullptr ? otherwise : null;
  return &choice->xpr;
}

bool is_column(void* expression) {
  const auto* relabelled = AS_NODE(RelabelType, expression);
  return relabelled != nullptr ? is_column(relabelled->arg) : IsA(expression, Var);
}

bool find_deciding_parts(Node* node, List** parts) {
  if (node == nullptr) return false;
  bool decides = IsA(node, Var);
  if (const auto* function = AS_NODE(FuncExpr, node)) {
    const Kind kind = shortcut_of(function).kind;
    const Expr* moment = calendar_call_of(function).column;
    decides =
        kind == Kind::Substring || kind == Kind::Right || kind == Kind::Length
            ? is_column(linitial(function->args))
            : moment != nullptr && exprType(reinterpret_cast<const Node*>(moment)) == TIMESTAMPOID;
  }
  if (!decides) return walk_children(node, find_deciding_parts, parts);
  *parts = list_append_unique(*parts, node);
  return false;
}

// The results of a subquery that is hashed are gathered only once.
bool runs_subquery_again(Node* node, void* context) {
  if (node == nullptr) return false;
  const auto* subquery = AS_NODE(SubPlan, node);
  return (subquery != nullptr && !subquery->useHashTable) ||
         walk_children(node, runs_subquery_again, context);
}

}  // namespace

bool is_repeatable(Expr* expression) {
  return !contain_volatile_functions(as_node(expression)) &&
         !runs_subquery_again(as_node(expression), nullptr);
}

query::Shortcut shortcut_of(const FuncExpr* function) {
  switch (function->funcid) {
    case F_LEFT:
      return substring(1, integer_at(function, 1));
    case F_SUBSTR_TEXT_INT4:
    case F_SUBSTRING_TEXT_INT4:
      return substring(integer_at(function, 1), INT_MAX);
    case F_SUBSTR_TEXT_INT4_INT4:
    case F_SUBSTRING_TEXT_INT4_INT4:
      return substring(integer_at(function, 1), integer_at(function, 2));
    case F_RIGHT:
      return {integer_at(function, 1) >= 0 ? Kind::Right : Kind::None, 0, integer_at(function, 1)};
    case F_BTRIM_TEXT:
      return {Kind::Trim};
    case F_LTRIM_TEXT:
      return {Kind::TrimLeft};
    case F_RTRIM_TEXT:
      return {Kind::TrimRight};
    case F_UPPER_TEXT:
      return {has_plain_cases(function->inputcollid) ? Kind::Upper : Kind::None};
    case F_LOWER_TEXT:
      return {has_plain_cases(function->inputcollid) ? Kind::Lower : Kind::None};
    case F_LENGTH_TEXT:
    case F_CHAR_LENGTH_TEXT:
      return {Kind::Length};
    default:
      return {};
  }
}

CalendarCall calendar_call_of(const FuncExpr* function) {
  const auto of_argument = [&](int index, int seconds, int cycle = 0) {
    Expr* column = expression_at(function->args, index);
    return seconds > 0 && IsA(column, Var) ? CalendarCall{column, seconds, cycle} : CalendarCall{};
  };
  switch (function->funcid) {
    case F_DATE_TIMESTAMP:
      return of_argument(0, SECS_PER_DAY);
    case F_TO_CHAR_TIMESTAMP_TEXT: {
      // No pattern for a time of day can be spelt with these.
      const std::string_view format = text_at(function, 1);
      const bool has_no_time = format.find_first_not_of("YMDQWonay-/. ") == std::string_view::npos;
      return of_argument(0, !format.empty() && has_no_time ? SECS_PER_DAY : 0);
    }
    case F_DATE_TRUNC_TEXT_TIMESTAMP:
    case F_DATE_PART_TEXT_TIMESTAMP:
    case F_EXTRACT_TEXT_TIMESTAMP:
    case F_EXTRACT_TEXT_DATE: {
      const Unit* unit = unit_of(function);
      if (unit == nullptr) return {};
      return of_argument(1, unit->seconds,
                         function->funcid == F_DATE_TRUNC_TEXT_TIMESTAMP ? 0 : unit->cycle);
    }
    default:
      return {};
  }
}

bool is_calendar_work(const Expr* expression) {
  if (const auto* var = AS_NODE(Var, expression)) {
    return var->vartype == DATEOID || var->vartype == TIMESTAMPOID;
  }
  const auto* function = AS_NODE(FuncExpr, expression);
  if (function == nullptr) return false;
  switch (function->funcid) {
    case F_TO_CHAR_TIMESTAMP_TEXT:
    case F_TO_CHAR_TIMESTAMPTZ_TEXT:
      if (constant_at(function, 1) == nullptr) return false;
      [[fallthrough]];
    case F_TIMESTAMP_DATE:
    case F_TIMESTAMPTZ_DATE:
    case F_DATE_TIMESTAMP:
    case F_DATE_TIMESTAMPTZ:
    case F_INT4_NUMERIC:
    case F_INT4_FLOAT8:
      return is_calendar_work(expression_at(function->args, 0));
    case F_DATE_TRUNC_TEXT_TIMESTAMP:
    case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
      return unit_of(function) != nullptr && unit_of(function)->truncates &&
             is_calendar_work(expression_at(function->args, 1));
    case F_EXTRACT_TEXT_DATE:
      if (unit_of(function) != nullptr && unit_of(function)->seconds < SECS_PER_DAY) return false;
      [[fallthrough]];
    case F_EXTRACT_TEXT_TIMESTAMP:
    case F_DATE_PART_TEXT_TIMESTAMP:
      return unit_of(function) != nullptr && is_calendar_work(expression_at(function->args, 1));
    default:
      return false;
  }
}

Expr* as_choice(Expr* expression) {
  if (const auto* test = AS_NODE(NullIfExpr, expression)) {
    auto* value = as_expression(linitial(test->args));
    return make_case(test->opno, test->args, test->inputcollid, nullptr, value);
  }
  const auto* extreme = AS_NODE(MinMaxExpr, expression);
  if (extreme == nullptr || list_length(extreme->args) != 2) return nullptr;
  const TypeCacheEntry* type =
      lookup_type_cache(extreme->minmaxtype, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
  const Oid loses = extreme->op == IS_GREATEST ? type->lt_opr : type->gt_opr;
  if (!OidIsValid(loses)) return nullptr;
  // Of equal values the first is taken, and a NULL is passed over.
  Expr* second = make_case(loses, extreme->args, extreme->inputcollid,
                           as_expression(lsecond(extreme->args)), nullptr);
  CoalesceExpr* either = makeNode(CoalesceExpr);
  either->coalescetype = extreme->minmaxtype;
  either->coalescecollid = extreme->minmaxcollid;
  either->args = lcons(second, list_copy(extreme->args));
  return &either->xpr;
}

List* deciding_parts(Expr* expression) {
  List* parts = NIL;
  find_deciding_parts(as_node(expression), &parts);
  return parts;
}

OpExpr* like_of_lower(const OpExpr* operation) {
  const Oid function = get_opcode(operation->opno);
  if ((function != F_TEXTICLIKE && function != F_TEXTICNLIKE) ||
      !OidIsValid(operation->inputcollid))
    return nullptr;
  const auto in_lower_case = [&](void* text) {
    return makeFuncExpr(F_LOWER_TEXT, TEXTOID, lappend(NIL, text), operation->inputcollid,
                        operation->inputcollid, COERCE_EXPLICIT_CALL);
  };
  auto* like = static_cast<OpExpr*>(copyObjectImpl(operation));
  like->opno = function == F_TEXTICLIKE ? OID_TEXT_LIKE_OP : get_negator(OID_TEXT_LIKE_OP);
  like->opfuncid = get_opcode(like->opno);
  like->args =
      lappend(lappend(NIL, in_lower_case(linitial(like->args))),
              eval_const_expressions(nullptr, as_node(in_lower_case(lsecond(like->args)))));
  return like;
}

}  // namespace cobol_fdw::pg
