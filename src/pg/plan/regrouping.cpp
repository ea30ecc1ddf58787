#include "cobol_fdw/pg/plan/regrouping.hpp"

#include "cobol_fdw/pg/plan/members.hpp"
#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/server/integers.hpp"
#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

using Kind = GroupColumn::Kind;

struct Rewriter {
  PlannerInfo* root;
  const RelOptInfo* rel;
  Regrouping& out;
  bool has_failed = false;
};

// The server takes ANY and ALL to be strict, although an empty array makes them false or true.
bool tests_array(Node* node, void* context) {
  return node != nullptr &&
         (IsA(node, ScalarArrayOpExpr) || walk_children(node, tests_array, context));
}

// Whether its argument, or a part of its FILTER, is NULL where all columns are.
bool skips_rows_of_nulls(const Aggref* aggregate) {
  List* parts = list_concat_copy(get_tlist_exprs(aggregate->args, false),
                                 make_ands_implicit(aggregate->aggfilter));
  for (Node* part : Each<Node>(parts)) {
    if (contain_var_clause(part) && !contain_nonstrict_functions(part) &&
        !tests_array(part, nullptr)) {
      return true;
    }
  }
  return false;
}

std::optional<Kind> kind_in_scan(Aggref* aggregate, const Rewriter& rewriter) {
  if (rewriter.out.is_null_extended && !skips_rows_of_nulls(aggregate)) return std::nullopt;
  return pg::kind_in_scan(rewriter.root, rewriter.rel, &aggregate->xpr, rewriter.out.is_joined);
}

bool ignores_repeats(const Aggref* aggregate) {
  if (aggregate->aggdistinct != NIL) return true;
  const std::string_view name = get_func_name(aggregate->aggfnoid);
  return aggregate->aggfnoid < FirstGenbkiObjectId &&
         (name == "min" || name == "max" || name.starts_with("bool_") || name == "every");
}

// Another function of the same rows.
Aggref* like(const Aggref* original, Oid function) {
  auto* aggregate = static_cast<Aggref*>(copyObjectImpl(original));
  aggregate->aggno = aggregate->aggtransno = -1;
  if (function == original->aggfnoid) return aggregate;
  aggregate->aggfnoid = function;
  aggregate->aggtype = get_func_rettype(function);
  aggregate->aggtranstype = aggregate->aggcollid = InvalidOid;
  return aggregate;
}

Oid sum_of(Oid type) {
  switch (type) {
    case INT2OID:
      return F_SUM_INT2;
    case INT4OID:
      return F_SUM_INT4;
    case INT8OID:
      return F_SUM_INT8;
    case FLOAT4OID:
      return F_SUM_FLOAT4;
    case FLOAT8OID:
      return F_SUM_FLOAT8;
    default:
      return F_SUM_NUMERIC;
  }
}

// An aggregate without FILTER or DISTINCT. Without an argument it is count(*).
Aggref* plain_aggregate(const Aggref* model, Oid function, Node* argument) {
  Aggref* aggregate = like(model, function);
  aggregate->aggstar = argument == nullptr;
  aggregate->args = aggregate->aggargtypes = aggregate->aggdistinct = NIL;
  aggregate->aggfilter = nullptr;
  if (argument == nullptr) return aggregate;
  aggregate->args = lappend(NIL, makeTargetEntry(as_expression(argument), 1, nullptr, false));
  aggregate->aggargtypes = lappend_oid(NIL, exprType(argument));
  return aggregate;
}

// The planner passes only Vars and placeholders up through an outer join. It is too late to give
// the placeholder a PlaceHolderInfo, which only a parameterized path would need.
Node* from_scan(Aggref* aggregate, Rewriter& rewriter) {
  Node* inner = beneath_outer_joins(rewriter.root, as_node(aggregate));
  List*& known = rewriter.out.inner_aggregates;
  for (Node* other : Each<Node>(known)) {
    if (equal(without_placeholder(other), inner)) return other;
  }
  if (rewriter.out.is_null_extended) {
    inner =
        as_node(make_placeholder_expr(rewriter.root, as_expression(inner), rewriter.rel->relids));
  }
  known = lappend(known, inner);
  return inner;
}

// Has the scan compute one aggregate, and returns another of its results.
Node* over_groups(Oid outer_function, Aggref* inner, Rewriter& rewriter) {
  return as_node(plain_aggregate(inner, outer_function, from_scan(inner, rewriter)));
}

Node* sum_over_groups(Aggref* inner, Rewriter& rewriter) {
  return over_groups(sum_of(inner->aggtype), inner, rewriter);
}

Node* call(Oid function, Node* first, Node* second = nullptr) {
  List* arguments = lappend(NIL, first);
  return as_node(makeFuncExpr(function, get_func_rettype(function),
                              second != nullptr ? lappend(arguments, second) : arguments,
                              InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

// A sum of sums is a numeric, even where the aggregate itself gives a bigint.
Node* as_result_of(const Aggref* aggregate, Node* sum) {
  return aggregate->aggtype == INT8OID ? call(F_INT8_NUMERIC, sum) : sum;
}

Node* total(Aggref* aggregate, Rewriter& rewriter) {
  return as_result_of(aggregate, sum_over_groups(like(aggregate, aggregate->aggfnoid), rewriter));
}

Node* count_or(int otherwise, Node* count) {
  CoalesceExpr* either = makeNode(CoalesceExpr);
  either->coalescetype = INT8OID;
  either->args = lappend(lappend(NIL, count), make_integer_constant(otherwise, INT8OID));
  either->location = -1;
  return as_node(either);
}

// How many joined rows a group stands for. One that an outer join adds stands for itself.
Node* rows_in_group(const Aggref* model, Rewriter& rewriter) {
  Node* rows = from_scan(plain_aggregate(model, F_COUNT_, nullptr), rewriter);
  return rewriter.out.is_null_extended ? count_or(1, rows) : rows;
}

// This is the division that avg() itself ends with, so it agrees to the digit.
Node* average(Aggref* aggregate, Rewriter& rewriter) {
  Aggref* sum = like(aggregate, sum_of(linitial_oid(aggregate->aggargtypes)));
  Node* dividend = sum_over_groups(sum, rewriter);
  Node* divisor = sum_over_groups(like(aggregate, F_COUNT_ANY), rewriter);
  return call(F_NUMERIC_DIV, dividend, divisor);
}

// Null unless it is an exact number.
Node* as_numeric(Node* number) {
  switch (exprType(number)) {
    case INT2OID:
      return call(F_NUMERIC_INT2, number);
    case INT4OID:
      return call(F_NUMERIC_INT4, number);
    case INT8OID:
      return call(F_NUMERIC_INT8, number);
    default:
      return exprType(number) == NUMERICOID ? number : nullptr;
  }
}

Node* whole_number(int value, Oid type) {
  Node* number = make_integer_constant(value, INT4OID);
  return type == NUMERICOID ? as_numeric(number) : number;
}

// These are the steps that variance() and stddev() themselves end with. Null if the scan cannot sum
// the squares.
Node* variance(Aggref* aggregate, Rewriter& rewriter) {
  Node* value = as_node(linitial_node(TargetEntry, aggregate->args)->expr);
  const auto of_rows = [&](Oid function, Node* argument) {
    Aggref* inner = plain_aggregate(aggregate, function, argument);
    inner->aggfilter = aggregate->aggfilter;
    return inner;
  };
  const Oid times = OpernameGetOprid(SystemFuncName(pstrdup("*")), NUMERICOID, NUMERICOID);
  auto* factor = as_expression(as_numeric(value));
  Expr* square = make_opclause(times, NUMERICOID, false, factor, factor, InvalidOid, InvalidOid);
  set_opfuncid(castNode(OpExpr, square));
  Aggref* squares = of_rows(F_SUM_NUMERIC, as_node(square));
  if (!kind_in_scan(squares, rewriter)) return nullptr;

  Node* count = sum_over_groups(of_rows(F_COUNT_ANY, value), rewriter);
  Node* sum = sum_over_groups(of_rows(sum_of(exprType(value)), value), rewriter);
  Node* spread = call(F_NUMERIC_SUB, call(F_NUMERIC_MUL, count, sum_over_groups(squares, rewriter)),
                      call(F_NUMERIC_MUL, sum, sum));
  const std::string_view name = get_func_name(aggregate->aggfnoid);
  Node* degrees =
      call(F_NUMERIC_SUB, count, whole_number(name.ends_with("_pop") ? 0 : 1, NUMERICOID));
  Node* result = call(F_NUMERIC_DIV, spread, call(F_NUMERIC_MUL, count, degrees));
  if (name.starts_with("stddev")) {
    // With so many more places, rounding the root twice is the same as rounding it once.
    Node* places = call(F_SCALE, result);
    Node* more_places = call(F_INT4PL, call(F_INT4PL, places, places), whole_number(50, INT4OID));
    result = call(F_ROUND_NUMERIC_INT4,
                  call(F_SQRT_NUMERIC, call(F_ROUND_NUMERIC_INT4, result, more_places)), places);
  }

  Node* zero = whole_number(0, NUMERICOID);
  CaseExpr* choice = makeNode(CaseExpr);
  choice->casetype = NUMERICOID;
  choice->defresult = as_expression(result);
  const auto unless_positive = [&](Node* number, Node* outcome) {
    CaseWhen* when = makeNode(CaseWhen);
    when->expr = as_expression(call(F_NUMERIC_LE, number, zero));
    when->result = as_expression(outcome);
    choice->args = lappend(choice->args, when);
  };
  unless_positive(degrees, as_node(makeNullConst(NUMERICOID, -1, InvalidOid)));
  unless_positive(spread, zero);
  return static_cast<Node*>(copyObjectImpl(choice));
}

// Only a numeric without a precision can be infinite.
bool may_be_infinite(Node* node, void* context) {
  if (node == nullptr || exprType(node) != NUMERICOID || exprTypmod(node) >= 0) return false;
  if (const auto* constant = AS_NODE(Const, node)) {
    return !constant->constisnull && numeric_is_inf(DatumGetNumeric(constant->constvalue));
  }
  const auto* cast = AS_NODE(FuncExpr, node);
  if (cast != nullptr && cast->funcid < FirstGenbkiObjectId && list_length(cast->args) == 1) {
    return as_numeric(as_node(linitial(cast->args))) == nullptr ||
           walk_children(node, may_be_infinite, context);
  }
  const auto* operation = AS_NODE(OpExpr, node);
  return operation == nullptr || operation->opno >= FirstGenbkiObjectId ||
         walk_children(node, may_be_infinite, context);
}

// The sum of an exact number over the joined rows that one group stands for. What the scan cannot
// sum is the same in all of them, since the table's columns in it become keys of the groups.
Node* sum_in_group(Node* number, const Aggref* model, Rewriter& rewriter) {
  const auto is_own = [&](Node* part) {
    return bms_overlap(pull_varnos(rewriter.root, part), rewriter.rel->relids);
  };
  Aggref* sum = plain_aggregate(model, sum_of(exprType(number)), number);
  if (is_own(number) && kind_in_scan(sum, rewriter)) return as_numeric(from_scan(sum, rewriter));

  if (const auto* product = AS_NODE(OpExpr, number);
      product != nullptr && get_opcode(product->opno) == F_NUMERIC_MUL) {
    auto* own = static_cast<Node*>(linitial(product->args));
    auto* factor = static_cast<Node*>(lsecond(product->args));
    if (is_own(factor)) std::swap(own, factor);
    if (!is_own(factor) && !may_be_infinite(factor, nullptr)) {
      return call(F_NUMERIC_MUL, sum_in_group(own, model, rewriter), factor);
    }
  }
  if (IsA(number, CaseExpr)) {
    auto* choice = static_cast<CaseExpr*>(copyObjectImpl(number));
    const auto rewrite_result = [&](Expr*& result) {
      result = as_expression(sum_in_group(as_node(result), model, rewriter));
    };
    for (CaseWhen* when : Each<CaseWhen>(choice->args)) rewrite_result(when->result);
    rewrite_result(choice->defresult);
    choice->casetype = NUMERICOID;
    return as_node(choice);
  }
  return call(F_NUMERIC_MUL, as_numeric(number), as_numeric(rows_in_group(model, rewriter)));
}

// A count, or an exact sum or average, that also reads other tables. Null for other aggregates.
Node* weighted(Aggref* aggregate, Rewriter& rewriter) {
  if (aggregate->aggfnoid >= FirstGenbkiObjectId || aggregate->aggdistinct != NIL ||
      aggregate->aggorder != NIL) {
    return nullptr;
  }
  Node* argument =
      aggregate->args != NIL ? as_node(linitial_node(TargetEntry, aggregate->args)->expr) : nullptr;
  const auto summed = [&](Node* of_group) {
    Aggref* sum = plain_aggregate(aggregate, sum_of(exprType(of_group)), of_group);
    sum->aggfilter = aggregate->aggfilter;
    return sum;
  };
  // IS NOT NULL would look inside a row.
  if (argument != nullptr && type_is_rowtype(exprType(argument))) return nullptr;
  const auto count = [&] {
    Aggref* sum = summed(rows_in_group(aggregate, rewriter));
    if (argument == nullptr) return as_node(sum);
    List* tests = lappend(list_copy(make_ands_implicit(sum->aggfilter)),
                          make_not_null_test(as_expression(argument)));
    sum->aggfilter = make_ands_explicit(tests);
    return as_node(sum);
  };

  const std::string_view name = get_func_name(aggregate->aggfnoid);
  if (name == "count") return count_or(0, as_result_of(aggregate, count()));
  if ((name != "sum" && name != "avg") || as_numeric(argument) == nullptr) return nullptr;
  Node* sum = as_node(summed(sum_in_group(argument, aggregate, rewriter)));
  return name == "sum" ? as_result_of(aggregate, sum) : call(F_NUMERIC_DIV, sum, count());
}

Node* rewrite(Node* node, Rewriter* rewriter) {
  if (node == nullptr) return nullptr;
  auto* aggregate = AS_NODE(Aggref, node);
  if (aggregate == nullptr) return mutate_children(node, rewrite, rewriter);

  const std::optional<Kind> kind = kind_in_scan(aggregate, *rewriter);
  if (kind == Kind::Count || (kind == Kind::CountDistinct && rewriter->out.counts_distinct)) {
    return count_or(0, total(aggregate, *rewriter));
  }
  if (kind == Kind::Sum) return total(aggregate, *rewriter);
  if (kind == Kind::Average && aggregate->aggtype == NUMERICOID) {
    return average(aggregate, *rewriter);
  }
  if (pg::kind_in_scan(rewriter->root, rewriter->rel, &aggregate->xpr, false) == Kind::Variance) {
    if (Node* result = variance(aggregate, *rewriter)) return result;
  }
  if (Node* sum = rewriter->out.is_joined ? weighted(aggregate, *rewriter) : nullptr) return sum;
  Aggref* copy = like(aggregate, aggregate->aggfnoid);
  if (kind == Kind::Min || kind == Kind::Max) return over_groups(copy->aggfnoid, copy, *rewriter);

  rewriter->out.keeps_aggregates = true;
  rewriter->has_failed |= !ignores_repeats(aggregate);
  return as_node(copy);
}

// The executor wants the aggregates of one node numbered without gaps.
void number_aggregates(PlannerInfo* root, Regrouping& out) {
  auto* apart = static_cast<PlannerInfo*>(palloc(sizeof(PlannerInfo)));
  *apart = *root;
  apart->agginfos = apart->aggtransinfos = NIL;
  preprocess_aggrefs(apart, as_node(out.result->exprs));
  preprocess_aggrefs(apart, as_node(out.having));
  get_agg_clause_costs(apart, AGGSPLIT_SIMPLE, &out.costs);
}

}  // namespace

std::optional<Kind> kind_in_scan(PlannerInfo* root, const RelOptInfo* rel, Expr* expression,
                                 bool is_joined) {
  std::optional<Kind> kind;
  expression = as_expression(beneath_outer_joins(root, as_node(expression)));
  if (!bms_is_subset(pull_varnos(root, as_node(expression)), rel->relids)) return kind;
  if (has_members(root, rel)) {
    for (const RelOptInfo* member : Each<RelOptInfo>(members_of(root, rel))) {
      Node* own = translate_for(root, member, as_node(expression));
      kind = kind_in_scan(root, member, as_expression(own), is_joined);
      if (!kind) break;
    }
    return kind;
  }
  unless_unreadable([&] {
    Matcher matcher(*planned_table(rel).table, rel, NIL);
    if (const auto column = match_group_column(matcher, expression, is_joined)) kind = column->kind;
  });
  return kind;
}

bool regroup(PlannerInfo* root, const RelOptInfo* rel, const PathTarget* result, List* having,
             Regrouping& out) {
  Rewriter rewriter{root, rel, out};
  out.result = copy_pathtarget(const_cast<PathTarget*>(result));
  out.result->exprs = castNode(List, rewrite(as_node(result->exprs), &rewriter));
  out.having = castNode(List, rewrite(as_node(having), &rewriter));
  if (rewriter.has_failed) return false;
  number_aggregates(root, out);
  return true;
}

}  // namespace cobol_fdw::pg
