#include "cobol_fdw/pg/plan/barriers.hpp"

#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

const AppendRelInfo* link_to_parent(const PlannerInfo* root, Index index) {
  return root->append_rel_array != nullptr ? root->append_rel_array[index] : nullptr;
}

// The relation that the query names: the table itself, or the parent that it inherits from.
Index named_index(const PlannerInfo* root, Index index) {
  const AppendRelInfo* link = link_to_parent(root, index);
  return link != nullptr && OidIsValid(link->parent_reloid) ? named_index(root, link->parent_relid)
                                                            : index;
}

// Rewrites conditions on a parent for one of its descendants, as the planner does.
List* translate(PlannerInfo* root, List* conditions, Index parent, Index child) {
  if (child == parent || conditions == NIL) return conditions;
  AppendRelInfo* link = root->append_rel_array[child];
  List* translated = NIL;
  for (Node* condition : Each<Node>(translate(root, conditions, parent, link->parent_relid))) {
    condition = eval_const_expressions(root, adjust_appendrel_attrs(root, condition, 1, &link));
    translated = list_concat(translated, make_ands_implicit(as_expression(condition)));
  }
  return translated;
}

// The planner sizes relations in the order of the range table, and plans a subquery when it comes
// to it. So the first subquery that has no plan is the one that is being planned.
const RelOptInfo* first_unplanned_subquery(const PlannerInfo* root, Index index) {
  RelOptInfo* rel = root->simple_rel_array[index];
  if (rel == nullptr || IS_DUMMY_REL(rel)) return nullptr;
  if (!root->simple_rte_array[index]->inh) {
    return rel->rtekind == RTE_SUBQUERY && rel->subroot == nullptr ? rel : nullptr;
  }
  for (const AppendRelInfo* link : Each<AppendRelInfo>(root->append_rel_list)) {
    if (link->parent_relid != index) continue;
    if (const RelOptInfo* found = first_unplanned_subquery(root, link->child_relid)) return found;
  }
  return nullptr;
}

// Null where the root is planning a sub-select or a CTE, which precede its relations.
const RelOptInfo* subquery_being_planned(const PlannerInfo* root) {
  for (int index = 1; index < root->simple_rel_array_size; ++index) {
    const RelOptInfo* rel = root->simple_rel_array[index];
    if (rel == nullptr || rel->reloptkind != RELOPT_BASEREL) continue;
    if (const RelOptInfo* found = first_unplanned_subquery(root, index)) return found;
  }
  return nullptr;
}

// The planner takes a UNION ALL apart even if it is a barrier view, and does not mark its members.
bool is_in_barrier(const PlannerInfo* root, Index index) {
  const AppendRelInfo* link = link_to_parent(root, index);
  return root->simple_rte_array[index]->security_barrier ||
         (link != nullptr && is_in_barrier(root, link->parent_relid));
}

struct Barriers {
  bool has_any = false;
  // The rest is about those views into which the planner may have moved conditions from outside.
  int entered = 0;
  Query* innermost = nullptr;         // as it was before that
  const PlannerInfo* root = nullptr;  // which is planning the innermost
};

Barriers barriers_around(const PlannerInfo* root) {
  Barriers barriers;
  for (; root->parent_root != nullptr; root = root->parent_root) {
    const RelOptInfo* rel = subquery_being_planned(root->parent_root);
    if (rel == nullptr || !is_in_barrier(root->parent_root, rel->relid)) continue;
    barriers.has_any = true;

    // The conditions that were moved have left the relation, but their security level has not.
    const bool had_conditions = rel->baserestrict_min_security != UINT_MAX;
    Query* view = planner_rt_fetch(rel->relid, root->parent_root)->subquery;
    if (!had_conditions || view->limitOffset != nullptr || view->limitCount != nullptr) continue;
    if (barriers.entered++ > 0) continue;
    barriers.innermost = view;
    barriers.root = root;
  }
  return barriers;
}

// What a view asks of a table's rows, wherever it names the table.
struct ViewConditions {
  PlannerInfo* root = nullptr;
  Index index = 0;  // of the table in that root, in whose terms the conditions are
  List* conditions = NIL;
  bool is_named = false;
  bool has_others = false;  // conditions that are not in the list
};

List* conditions_on(Node* tree, Index index, ViewConditions* view) {
  List* found = NIL;
  Node* clause = nullptr;
  if (const auto* from = AS_NODE(FromExpr, tree)) {
    for (Node* item : Each<Node>(from->fromlist)) {
      found = list_concat(found, conditions_on(item, index, view));
    }
    clause = from->quals;
  } else if (const auto* join = AS_NODE(JoinExpr, tree)) {
    if (join->jointype != JOIN_INNER) return NIL;
    found =
        list_concat(conditions_on(join->larg, index, view), conditions_on(join->rarg, index, view));
    clause = join->quals;
  }

  for (Node* condition : Each<Node>(make_ands_implicit(as_expression(clause)))) {
    const Bitmapset* others =
        bms_del_member(pull_varnos(view->root, condition), static_cast<int>(index));
    if (!bms_is_empty(others) || checkExprHasSubLink(condition)) {
      view->has_others = true;
      continue;
    }
    condition = as_node(copyObjectImpl(condition));
    ChangeVarNodes(condition, static_cast<int>(index), static_cast<int>(view->index), 0);
    auto* simplified = as_expression(eval_const_expressions(view->root, condition));
    found = list_concat(found, make_ands_implicit(canonicalize_qual(simplified, false)));
  }
  return found;
}

bool find_view_conditions(Node* node, ViewConditions* view) {
  if (node == nullptr) return false;
  auto* query = AS_NODE(Query, node);
  if (query == nullptr) return walk_children(node, find_view_conditions, view);

  const Oid relation = planner_rt_fetch(view->index, view->root)->relid;
  Index index = 0;
  bool names_table = false;
  for (const RangeTblEntry* entry : Each<RangeTblEntry>(query->rtable)) {
    ++index;
    if (entry->rtekind != RTE_RELATION || entry->relid != relation) continue;
    names_table = true;
    List* here = conditions_on(as_node(query->jointree), index, view);
    view->has_others |= view->is_named;
    view->conditions = view->is_named ? list_intersection(view->conditions, here) : here;
    view->is_named = true;
  }
  view->has_others |= !names_table && query->jointree->quals != nullptr;
  return walk_children(node, find_view_conditions, view);
}

// If a query does no more than filter one relation, gives its conditions as they were written. The
// planner has put those from outside a view after the view's own.
bool is_mere_filter(PlannerInfo* root, Index scanned, List** conditions) {
  const Query* query = root->parse;
  if (query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
      root->hasHavingQual || query->distinctClause != NIL || query->hasWindowFuncs ||
      query->hasTargetSRFs) {
    return false;
  }
  Node* tree = as_node(query->jointree);
  while (const auto* from = AS_NODE(FromExpr, tree)) {
    if (list_length(from->fromlist) != 1) return false;
    *conditions = list_concat_copy(castNode(List, from->quals), *conditions);
    tree = as_node(linitial(from->fromlist));
  }
  const auto* relation = AS_NODE(RangeTblRef, tree);
  if (relation != nullptr) *conditions = translate(root, *conditions, relation->rtindex, scanned);
  return relation != nullptr;
}

// A table's conditions as the planner has them, by cost.
List* restrictions_of(PlannerInfo* root, const RelOptInfo* rel) {
  List* ordered = NIL;
  const auto cost_of = [&](void* clause) {
    QualCost cost;
    cost_qual_eval_node(&cost, as_node(clause), root);
    return cost.per_tuple;
  };
  for (RestrictInfo* clause : Each<RestrictInfo>(rel->baserestrictinfo)) {
    int at = list_length(ordered);
    while (at > 0 && cost_of(clause) < cost_of(list_nth(ordered, at - 1))) --at;
    ordered = list_insert_nth(ordered, at, clause);
  }
  return extract_actual_clauses(ordered, false);
}

bool has_parameter(Node* node, void* context) {
  if (node == nullptr) return false;
  return IsA(node, Param) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
         walk_children(node, has_parameter, context);
}

// Builds the list of conditions, a level at a time.
struct Order {
  ScanPlan& plan;
  List* conditions = NIL;
  int level = 0;

  void add_level(List* added) {
    for (Node* condition : Each<Node>(list_difference(added, conditions))) {
      // A condition that is the same for every row is tested above the scan.
      if (!contain_var_clause(condition) && !contain_volatile_functions(condition)) continue;
      append(condition);
    }
    ++level;
  }

  // The planner's own list has no condition that can be left out.
  void add_rest(List* restrictions) {
    for (Node* condition : Each<Node>(list_difference(restrictions, conditions))) append(condition);
  }

  void append(Node* condition) {
    conditions = lappend(conditions, condition);
    plan.levels = lappend_int(plan.levels, level);
  }
};

// The order of a view that only filters keeps hidden rows from the conditions from outside.
void add_filters(Order& order, List* written, const ViewConditions& view, List* own) {
  int known = 0;
  while (known < list_length(written) && list_member(own, list_nth(written, known))) ++known;
  List* first = list_truncate(list_copy(written), known);
  order.add_level(first);

  List* rest = list_copy_tail(written, known);
  if (!view.has_others && list_difference(own, first) == NIL) return order.add_level(rest);
  for (Node* condition : Each<Node>(rest)) order.add_level(lappend(NIL, condition));
}

}  // namespace

List* order_conditions(PlannerInfo* root, const RelOptInfo* rel, ScanPlan& plan) {
  const Index named = named_index(root, rel->relid);
  const RangeTblEntry* named_entry = planner_rt_fetch(named, root);
  const Barriers barriers = barriers_around(root);
  plan.access = {planner_rt_fetch(rel->relid, root)->relid, named_entry->relid, barriers.has_any,
                 rel->userid};

  // The planner's list may have, in the place of a policy's own conditions, what it has derived
  // from them and the query's.
  Order order{plan};
  for (List* policy : Each<List>(named_entry->securityQuals)) {
    order.add_level(translate(root, policy, named, rel->relid));
  }
  const int policy_count = list_length(order.conditions);
  List* restrictions = restrictions_of(root, rel);
  if (barriers.entered == 0) {
    order.add_rest(restrictions);
    plan.early_count = policy_count > 0 ? policy_count : list_length(order.conditions);
    return order.conditions;
  }

  ViewConditions view{root, named};
  find_view_conditions(as_node(barriers.innermost), &view);
  List* own = translate(root, view.conditions, named, rel->relid);
  List* written = NIL;
  if (barriers.entered == 1 && barriers.root == root &&
      is_mere_filter(root, rel->relid, &written)) {
    add_filters(order, written, view, own);
  } else {
    order.add_level(list_intersection(restrictions, own));
    // Parameters have no values yet when the executor starts.
    plan.checked_count = 0;
    for (Node* condition : Each<Node>(order.conditions)) {
      if (has_parameter(condition, nullptr)) break;
      ++plan.checked_count;
    }
  }

  const int early_level = policy_count > 0 ? linitial_int(plan.levels) : 0;
  const int most_early = plan.checks_first() ? plan.checked_count : list_length(plan.levels);
  while (plan.early_count < most_early &&
         list_nth_int(plan.levels, plan.early_count) == early_level) {
    ++plan.early_count;
  }
  order.add_rest(restrictions);
  return order.conditions;
}

}  // namespace cobol_fdw::pg
