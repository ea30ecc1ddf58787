#include "cobol_fdw/pg/plan/regrouping.hpp"

#include "cobol_fdw/pg/plan/pushdown.hpp"
#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

using Kind = GroupColumn::Kind;

struct Rewriter {
  PlannerInfo* root;
  const RelOptInfo* rel;
  bool is_joined;
  Regrouping& out;
  bool has_failed = false;
};

// Key stands for an aggregate that the scan cannot compute.
Kind kind_in_scan(Aggref* aggregate, const Rewriter& rewriter) {
  Kind kind = Kind::Key;
  if (!bms_is_subset(pull_varnos(rewriter.root, as_node(aggregate)), rewriter.rel->relids)) {
    return kind;
  }
  unless_unreadable([&] {
    Matcher matcher(*planned_table(rewriter.rel).table, rewriter.rel, NIL);
    const std::optional<GroupColumn> column =
        match_group_column(matcher, &aggregate->xpr, rewriter.is_joined);
    if (column) {
      kind = column->kind;
    }
  });
  return kind;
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

// Has the scan compute one aggregate, and returns another of its results.
Node* over_groups(Oid outer_function, Aggref* inner, Rewriter& rewriter) {
  rewriter.out.inner_aggregates = list_append_unique(rewriter.out.inner_aggregates, inner);
  Aggref* outer = like(inner, outer_function);
  outer->args = lappend(NIL, makeTargetEntry(&inner->xpr, 1, nullptr, false));
  outer->aggargtypes = lappend_oid(NIL, inner->aggtype);
  outer->aggfilter = nullptr;
  outer->aggstar = false;
  return as_node(outer);
}

Node* sum_over_groups(Aggref* inner, Rewriter& rewriter) {
  return over_groups(sum_of(inner->aggtype), inner, rewriter);
}

Node* call(Oid function, List* arguments) {
  return as_node(makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid,
                              InvalidOid, COERCE_EXPLICIT_CALL));
}

// The sum of bigints is a numeric.
Node* total(Aggref* aggregate, Rewriter& rewriter) {
  Node* sum = sum_over_groups(like(aggregate, aggregate->aggfnoid), rewriter);
  return aggregate->aggtype == INT8OID ? call(F_INT8_NUMERIC, lappend(NIL, sum)) : sum;
}

Node* zero_if_null(Node* count) {
  CoalesceExpr* either = makeNode(CoalesceExpr);
  either->coalescetype = INT8OID;
  either->args = lappend(lappend(NIL, count),
                         makeConst(INT8OID, -1, InvalidOid, sizeof(int64), 0, false, true));
  either->location = -1;
  return as_node(either);
}

// This is the division that avg() itself ends with, so it agrees to the digit.
Node* average(Aggref* aggregate, Rewriter& rewriter) {
  Aggref* sum = like(aggregate, sum_of(linitial_oid(aggregate->aggargtypes)));
  Node* dividend = sum_over_groups(sum, rewriter);
  Node* divisor = sum_over_groups(like(aggregate, F_COUNT_ANY), rewriter);
  return call(F_NUMERIC_DIV, lappend(lappend(NIL, dividend), divisor));
}

Node* rewrite(Node* node, Rewriter* rewriter) {
  if (node == nullptr) return nullptr;
  auto* aggregate = AS_NODE(Aggref, node);
  if (aggregate == nullptr) return mutate_children(node, rewrite, rewriter);

  const Kind kind = kind_in_scan(aggregate, *rewriter);
  if (kind == Kind::Count) return zero_if_null(total(aggregate, *rewriter));
  if (kind == Kind::Sum) return total(aggregate, *rewriter);
  if (kind == Kind::Average && aggregate->aggtype == NUMERICOID)
    return average(aggregate, *rewriter);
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

bool regroup(PlannerInfo* root, const RelOptInfo* rel, bool is_joined, const PathTarget* result,
             List* having, Regrouping& out) {
  Rewriter rewriter{root, rel, is_joined, out};
  out.result = copy_pathtarget(const_cast<PathTarget*>(result));
  out.result->exprs = castNode(List, rewrite(as_node(result->exprs), &rewriter));
  out.having = castNode(List, rewrite(as_node(having), &rewriter));
  if (rewriter.has_failed) return false;
  number_aggregates(root, out);
  return true;
}

}  // namespace cobol_fdw::pg
