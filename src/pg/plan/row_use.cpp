#include "cobol_fdw/pg/plan/row_use.hpp"

#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

// Whether a query is a branch of a UNION, INTERSECT or EXCEPT without ALL. `is_set` says that some
// operation above this one drops repeated rows, with only UNION ALL between them.
bool is_branch_of_set(const PlannerInfo* root, Node* node, bool is_set) {
  if (const auto* leaf = AS_NODE(RangeTblRef, node)) {
    return is_set &&
           rt_fetch(leaf->rtindex, root->parent_root->parse->rtable)->subquery == root->parse;
  }
  const auto* operation = castNode(SetOperationStmt, node);
  is_set = !operation->all || (is_set && operation->op == SETOP_UNION);
  return is_branch_of_set(root, operation->larg, is_set) ||
         is_branch_of_set(root, operation->rarg, is_set);
}

bool result_is_set(const PlannerInfo* root) {
  const Query* query = root->parse;
  if (query->hasAggs || query->hasWindowFuncs || query->hasDistinctOn) return false;
  // DISTINCT over one table has better paths, which group by its expressions.
  if (query->distinctClause != NIL) return bms_membership(root->all_baserels) == BMS_MULTIPLE;
  Node* operations =
      root->parent_root != nullptr ? root->parent_root->parse->setOperations : nullptr;
  return operations != nullptr && query->limitCount == nullptr && query->limitOffset == nullptr &&
         is_branch_of_set(root, operations, false);
}

}  // namespace

bool is_null_extended(const PlannerInfo* root, const RelOptInfo* rel) {
  for (const SpecialJoinInfo* join : Each<SpecialJoinInfo>(root->join_info_list)) {
    if (join->jointype == JOIN_SEMI) continue;
    if (bms_overlap(rel->relids, join->syn_righthand) ||
        (join->jointype == JOIN_FULL && bms_overlap(rel->relids, join->syn_lefthand))) {
      return true;
    }
  }
  return false;
}

bool is_tested_for_existence(const PlannerInfo* root, const RelOptInfo* rel) {
  const Bitmapset* relids = IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids;
  for (const SpecialJoinInfo* join : Each<SpecialJoinInfo>(root->join_info_list)) {
    const bool searches = join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI;
    if (searches && bms_overlap(relids, join->syn_righthand)) return true;
  }
  return false;
}

// A subquery that has been planned is no longer a part of its expression.
bool may_be_volatile(const PlannerInfo* root, Node* node) {
  for (const PlannerInfo* subquery : Each<PlannerInfo>(root->glob->subroots)) {
    if (contain_volatile_functions(as_node(subquery->parse))) return true;
  }
  return contain_volatile_functions(node);
}

bool may_drop_repeats(PlannerInfo* root, const RelOptInfo* rel) {
  return (is_tested_for_existence(root, rel) || result_is_set(root)) &&
         !may_be_volatile(root, as_node(root->parse));
}

}  // namespace cobol_fdw::pg
