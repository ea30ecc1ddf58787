#include "cobol_fdw/pg/plan/join_keys.hpp"

#include "cobol_fdw/pg/plan/matcher.hpp"
#include "cobol_fdw/pg/plan/row_use.hpp"
#include "cobol_fdw/pg/server/integers.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/settings.hpp"

namespace cobol_fdw::pg {
namespace {

// A join's clause: a column of ours against one of another table.
struct KeyPair {
  Expr* own;
  Expr* other;
  Oid operation;
  Oid collation;
};

Var* plain_column(Expr* expression) {
  if (auto* relabelled = AS_NODE(RelabelType, expression)) expression = relabelled->arg;
  auto* var = AS_NODE(Var, expression);
  return var != nullptr && var->varattno > 0 && var->varlevelsup == 0 ? var : nullptr;
}

bool is_column_of(Expr* expression, const RelOptInfo* rel) {
  const Var* var = plain_column(expression);
  return var != nullptr && static_cast<Index>(var->varno) == rel->relid;
}

bool is_filename(Expr* own, const BoundTable& table) {
  const std::optional<size_t> column = table.column_of(plain_column(own)->varattno);
  return column && table.column(*column).origin.metadata == MetadataColumn::Filename;
}

bool takes_joins(const PlannerInfo* root, const RelOptInfo* rel) {
  return rel->reloptkind == RELOPT_BASEREL && root->qual_security_level == 0 &&
         root->placeholder_list == NIL && !is_null_extended(root, rel);
}

bool needs_outer_query(Node* node, void* context) {
  if (node == nullptr) return false;
  if (const auto* parameter = AS_NODE(Param, node)) return parameter->paramkind != PARAM_EXTERN;
  return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
         walk_children(node, needs_outer_query, context);
}

List* conditions_of(const RelOptInfo* rel) {
  return list_concat(extract_actual_clauses(rel->baserestrictinfo, true),
                     extract_actual_clauses(rel->baserestrictinfo, false));
}

// The table of a key, if a second reading is sure to give the same rows and has no other effect.
RelOptInfo* repeatable_table(PlannerInfo* root, Expr* key) {
  const Var* var = plain_column(key);
  if (var == nullptr || !OidIsValid(get_array_type(exprType(as_node(key))))) return nullptr;
  RelOptInfo* rel = root->simple_rel_array[var->varno];
  const RangeTblEntry* entry = planner_rt_fetch(var->varno, root);
  if (rel == nullptr || rel->reloptkind != RELOPT_BASEREL || entry->rtekind != RTE_RELATION ||
      (entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_MATVIEW) || entry->inh ||
      entry->tablesample != nullptr) {
    return nullptr;
  }
  Node* conditions = as_node(conditions_of(rel));
  return contain_volatile_functions(conditions) || needs_outer_query(conditions, nullptr) ? nullptr
                                                                                          : rel;
}

int most_keys() {
  constexpr size_t kBytesPerKey = 64;
  return static_cast<int>(
      std::min<size_t>(memory_for_scan() / 3 / kBytesPerKey, INT_MAX / kBytesPerKey));
}

// ARRAY(SELECT key FROM its table WHERE that table's conditions AND key IS NOT NULL LIMIT n), where
// n is one more than fits in memory.
Expr* array_of_keys(PlannerInfo* root, const RelOptInfo* rel, Expr* key) {
  List* conditions = lappend(conditions_of(rel), make_not_null_test(key));
  auto* parts = static_cast<List*>(
      copyObjectImpl(lappend(lappend(NIL, key), make_ands_explicit(conditions))));
  ChangeVarNodes(as_node(parts), static_cast<int>(rel->relid), 1, 0);

  Query* query = makeNode(Query);
  query->commandType = CMD_SELECT;
  add_copy_of_table(root->parse, planner_rt_fetch(rel->relid, root), query);
  RangeTblRef* from = makeNode(RangeTblRef);
  from->rtindex = 1;
  query->jointree = makeFromExpr(lappend(NIL, from), static_cast<Node*>(lsecond(parts)));
  query->targetList =
      lappend(NIL, makeTargetEntry(as_expression(linitial(parts)), 1, nullptr, false));
  query->limitCount = make_integer_constant(most_keys() + 1, INT8OID);
  query->limitOption = LIMIT_OPTION_COUNT;

  SubLink* link = makeNode(SubLink);
  link->subLinkType = ARRAY_SUBLINK;
  link->subselect = as_node(query);
  return as_expression(SS_process_sublinks(root, as_node(link), false));
}

Expr* is_among(const KeyPair& pair, Expr* keys) {
  ScalarArrayOpExpr* test = makeNode(ScalarArrayOpExpr);
  test->opno = pair.operation;
  test->opfuncid = get_opcode(pair.operation);
  test->useOr = true;
  test->inputcollid = pair.collation;
  test->args = lappend(lappend(NIL, pair.own), keys);
  return &test->xpr;
}

// Where the keys did not all fit, any row may match.
Expr* may_match(PlannerInfo* root, const RelOptInfo* other, const KeyPair& pair) {
  Expr* keys = array_of_keys(root, other, pair.other);
  FuncExpr* count = makeFuncExpr(F_CARDINALITY, INT4OID, lappend(NIL, keys), InvalidOid, InvalidOid,
                                 COERCE_EXPLICIT_CALL);
  Node* most = make_integer_constant(most_keys(), INT4OID);
  FuncExpr* are_cut = makeFuncExpr(F_INT4GT, BOOLOID, lappend(lappend(NIL, count), most),
                                   InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
  return make_orclause(lappend(lappend(NIL, are_cut), is_among(pair, keys)));
}

// Calls a function with each equality of an inner join, IN or EXISTS, and the other side's table.
template <typename Function>
void for_each_equality(PlannerInfo* root, const RelOptInfo* rel, Function function) {
  for (const EquivalenceClass* equal : Each<EquivalenceClass>(root->eq_classes)) {
    if (equal->ec_has_const || equal->ec_has_volatile || equal->ec_broken) continue;
    for (const EquivalenceMember* own : Each<EquivalenceMember>(equal->ec_members)) {
      if (!is_column_of(own->em_expr, rel)) continue;
      for (const EquivalenceMember* key : Each<EquivalenceMember>(equal->ec_members)) {
        RelOptInfo* other = repeatable_table(root, key->em_expr);
        const Oid operation =
            get_opfamily_member(linitial_oid(equal->ec_opfamilies), own->em_datatype,
                                key->em_datatype, BTEqualStrategyNumber);
        if (other == nullptr || !OidIsValid(operation) || is_null_extended(root, other)) continue;
        function(KeyPair{own->em_expr, key->em_expr, operation, equal->ec_collation}, other);
      }
    }
  }
}

// The clause of a NOT EXISTS that is all that ties its one table to the query.
std::optional<KeyPair> sole_clause(PlannerInfo* root, const RelOptInfo* rel,
                                   const SpecialJoinInfo* join) {
  int index = 0;
  if (join->jointype != JOIN_ANTI || !bms_get_singleton_member(join->syn_righthand, &index)) {
    return std::nullopt;
  }
  const RelOptInfo* other = root->simple_rel_array[index];
  if (other == nullptr || other->has_eclass_joins || list_length(other->joininfo) != 1)
    return std::nullopt;
  const auto* restriction = linitial_node(RestrictInfo, other->joininfo);
  const auto* clause = AS_NODE(OpExpr, restriction->clause);
  if (clause == nullptr || clause->opno != TextEqualOperator || restriction->is_pushed_down)
    return std::nullopt;

  KeyPair pair{as_expression(linitial(clause->args)), as_expression(lsecond(clause->args)),
               clause->opno, clause->inputcollid};
  if (!is_column_of(pair.own, rel)) std::swap(pair.own, pair.other);
  const bool is_plain = is_column_of(pair.own, rel) && repeatable_table(root, pair.other) == other;
  return is_plain ? std::optional(pair) : std::nullopt;
}

double key_count(PlannerInfo* root, const RelOptInfo* other) {
  return other->tuples *
         clauselist_selectivity(root, other->baserestrictinfo, 0, JOIN_INNER, nullptr);
}

// Whether reading the other table twice costs little.
bool is_small(PlannerInfo* root, const RelOptInfo* rel, const RelOptInfo* other) {
  constexpr double kLeastRatioOfSizes = 10;
  return other->tuples * kLeastRatioOfSizes <= rel->tuples && key_count(root, other) <= most_keys();
}

// Whether the other table's keys leave some of ours out.
bool is_selective(PlannerInfo* root, const RelOptInfo* rel, RelOptInfo* other, Expr* own) {
  EstimationInfo estimation{};
  const double own_keys =
      estimate_num_groups(root, lappend(NIL, own), rel->tuples, nullptr, &estimation);
  return key_count(root, other) < own_keys || (estimation.flags & SELFLAG_USED_DEFAULT) != 0;
}

// Whether all that ties tables together, apart from the equalities of inner joins, IN and EXISTS,
// are the clauses of left joins, and those raise no error.
bool only_equalities_drop_rows(const PlannerInfo* root) {
  for (const SpecialJoinInfo* join : Each<SpecialJoinInfo>(root->join_info_list)) {
    if (join->jointype != JOIN_LEFT && join->jointype != JOIN_SEMI) return false;
  }
  for (int index = -1; (index = bms_next_member(root->all_baserels, index)) >= 0;) {
    for (const RestrictInfo* clause : Each<RestrictInfo>(root->simple_rel_array[index]->joininfo)) {
      if (clause->is_pushed_down || contain_leaked_vars(as_node(clause->clause))) return false;
    }
  }
  return !root->hasLateralRTEs;
}

// How many equalities there are between tables. One with a constant is tested on each side alone.
int equality_count(const PlannerInfo* root) {
  int count = 0;
  for (const EquivalenceClass* equal : Each<EquivalenceClass>(root->eq_classes)) {
    if ((equal->ec_has_const && !equal->ec_broken) ||
        bms_membership(equal->ec_relids) != BMS_MULTIPLE) {
      continue;
    }
    count += list_length(equal->ec_members) - 1;
  }
  return count;
}

}  // namespace

void restrict_joined_files(PlannerInfo* root, RelOptInfo* rel, const BoundTable& table) {
  if (!takes_joins(root, rel)) return;
  const auto add_restriction = [&](Expr* condition) {
    RestrictInfo* restriction = make_simple_restrictinfo(root, condition);
    // The join's estimate already allows for the rows that this drops.
    restriction->norm_selec = 1;
    rel->baserestrictinfo = lappend(rel->baserestrictinfo, restriction);
  };
  for_each_equality(root, rel, [&](const KeyPair& pair, const RelOptInfo* other) {
    if (is_filename(pair.own, table)) add_restriction(may_match(root, other, pair));
  });
  for (const SpecialJoinInfo* join : Each<SpecialJoinInfo>(root->join_info_list)) {
    const std::optional<KeyPair> pair = sole_clause(root, rel, join);
    if (!pair || !is_filename(pair->own, table)) continue;
    Expr* keys = array_of_keys(root, repeatable_table(root, pair->other), pair->other);
    BooleanTest* is_absent = makeNode(BooleanTest);
    is_absent->arg = is_among(*pair, keys);
    is_absent->booltesttype = IS_NOT_TRUE;
    add_restriction(&is_absent->xpr);
  }
}

List* join_key_conditions(PlannerInfo* root, const RelOptInfo* rel, const BoundTable& table) {
  List* conditions = NIL;
  if (!takes_joins(root, rel)) return conditions;
  for_each_equality(root, rel, [&](const KeyPair& pair, RelOptInfo* other) {
    if (is_filename(pair.own, table) || !is_small(root, rel, other) ||
        !is_selective(root, rel, other, pair.own)) {
      return;
    }
    conditions = lappend(conditions, may_match(root, other, pair));
  });
  return conditions;
}

std::optional<List*> sure_match_conditions(PlannerInfo* root, const RelOptInfo* rel) {
  if (!takes_joins(root, rel) || !only_equalities_drop_rows(root)) return std::nullopt;
  // Every equality must be with a small table that can be read again. No table may have two, since
  // each key could be found in another of its rows.
  Relids others = nullptr;
  int pairs = 0;
  for_each_equality(root, rel, [&](const KeyPair&, const RelOptInfo* other) {
    if (is_small(root, rel, other)) others = bms_add_members(others, other->relids);
    ++pairs;
  });
  if (pairs != bms_num_members(others) || pairs != equality_count(root)) return std::nullopt;
  List* conditions = NIL;
  for_each_equality(root, rel, [&](const KeyPair& pair, const RelOptInfo* other) {
    conditions = lappend(conditions, is_among(pair, array_of_keys(root, other, pair.other)));
  });
  return conditions;
}

}  // namespace cobol_fdw::pg
