#include "cobol_fdw/pg/plan/members.hpp"

namespace cobol_fdw::pg {

bool has_members(const PlannerInfo* root, const RelOptInfo* rel) {
  return IS_SIMPLE_REL(rel) && root->simple_rte_array[rel->relid]->inh;
}

List* members_of(const PlannerInfo* root, const RelOptInfo* rel) {
  List* members = NIL;
  for (const AppendRelInfo* link : Each<AppendRelInfo>(root->append_rel_list)) {
    if (link->parent_relid != rel->relid) continue;
    RelOptInfo* member = root->simple_rel_array[link->child_relid];
    if (!IS_DUMMY_REL(member)) members = lappend(members, member);
  }
  return members;
}

Node* translate_for(PlannerInfo* root, const RelOptInfo* member, Node* expression) {
  return adjust_appendrel_attrs(root, expression, 1, &root->append_rel_array[member->relid]);
}

Path* make_append_path(PlannerInfo* root, RelOptInfo* rel, PathTarget* target, List* paths) {
  int workers = 0;
  for (const Path* path : Each<Path>(paths)) workers = std::max(workers, path->parallel_workers);
  const bool is_parallel = workers > 0;
  AppendPath* append =
      create_append_path(root, rel, is_parallel ? NIL : paths, is_parallel ? paths : NIL, NIL,
                         nullptr, workers, is_parallel && enable_parallel_append, -1);
  append->path.pathtarget = target;
  return &append->path;
}

}  // namespace cobol_fdw::pg
