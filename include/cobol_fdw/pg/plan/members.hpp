#pragma once

#include "cobol_fdw/pg/server/lists.hpp"

// The members of a partitioned table or of a UNION ALL, each of which has a scan of its own. All of
// this is server-style.
namespace cobol_fdw::pg {

bool has_members(const PlannerInfo* root, const RelOptInfo* rel);

// The RelOptInfos of those that may have rows.
List* members_of(const PlannerInfo* root, const RelOptInfo* rel);

// An expression of the whole relation's columns, in a member's own.
Node* translate_for(PlannerInfo* root, const RelOptInfo* member, Node* expression);

// One path after another, each of which is of a member and gives its translation of the target.
Path* make_append_path(PlannerInfo* root, RelOptInfo* rel, PathTarget* target, List* paths);

// The path that a function makes of a table and a target or, if it has members, of each of
// those. Null if the function gives null for any.
template <typename MakePath>
Path* over_members(PlannerInfo* root, RelOptInfo* rel, PathTarget* target, MakePath make_path) {
  if (!has_members(root, rel)) return make_path(rel, target);
  List* paths = NIL;
  for (RelOptInfo* member : Each<RelOptInfo>(members_of(root, rel))) {
    PathTarget* own = copy_pathtarget(target);
    own->exprs = castNode(List, translate_for(root, member, as_node(target->exprs)));
    Path* path = over_members(root, member, own, make_path);
    if (path == nullptr) return nullptr;
    // The executor prunes partitions by the relations of their paths.
    if (path->parent != member) path = &create_projection_path(root, member, path, own)->path;
    paths = lappend(paths, path);
  }
  return make_append_path(root, rel, target, paths);
}

}  // namespace cobol_fdw::pg
