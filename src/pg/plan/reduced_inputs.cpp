#include "cobol_fdw/pg/plan/reduced_inputs.hpp"

#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

Path* gathered(PlannerInfo* root, Path* partial) {
  double rows = partial->rows * partial->parallel_workers;
  return &create_gather_path(root, partial->parent, partial, partial->pathtarget, nullptr, &rows)
              ->path;
}

// Rebuilds the planner's best join over the reduced scan. The order and methods that suit the rows
// suit fewer of them too. It gives null for a step that it does not know.
class JoinRebuilder {
 public:
  JoinRebuilder(PlannerInfo* root, const RelOptInfo* rel, const ReducedScans& scans)
      : root_(root), rel_(rel), scans_(scans), target_(scans.serial->pathtarget) {}

  Path* rebuild(Path* path) const {
    switch (nodeTag(path)) {
      case T_ForeignPath:
      case T_AppendPath:
        if (path->parent != rel_) return nullptr;
        return path->parallel_workers > 0 ? scans_.partial : scans_.serial;
      case T_ProjectionPath:
        return rebuild(reinterpret_cast<ProjectionPath*>(path)->subpath);
      case T_SortPath:
      case T_IncrementalSortPath:
        return rebuild(reinterpret_cast<SortPath*>(path)->subpath);
      case T_GatherPath:
        return with_new_input(copy_of<GatherPath>(path));
      case T_MaterialPath:
        return with_new_input(copy_of<MaterialPath>(path));
      case T_HashPath:
        return with_new_side(&copy_of<HashPath>(path)->jpath);
      case T_MergePath:
        return with_new_side(&copy_of<MergePath>(path)->jpath);
      case T_NestPath:
        return with_new_side(reinterpret_cast<JoinPath*>(copy_of<NestPath>(path)));
      default:
        return nullptr;
    }
  }

 private:
  template <typename Kind>
  Path* with_new_input(Kind* copy) const {
    if (!replace(&copy->path, copy->subpath)) return nullptr;
    copy->path.pathtarget = copy->subpath->pathtarget;
    return &copy->path;
  }

  Path* with_new_side(JoinPath* join) const {
    if (join->path.param_info != nullptr) return nullptr;
    const bool is_first = bms_overlap(rel_->relids, join->outerjoinpath->parent->relids);
    Path*& side = is_first ? join->outerjoinpath : join->innerjoinpath;
    const Path* other = is_first ? join->innerjoinpath : join->outerjoinpath;
    // The other side's cost is set aside, since it does not shrink.
    join->path.total_cost = std::max(join->path.total_cost - other->total_cost, side->total_cost);
    if (!replace(&join->path, side)) return nullptr;
    join->path.startup_cost += other->total_cost;
    join->path.total_cost += other->total_cost;

    // The columns that only the scan now reads give way to what it makes of them.
    PathTarget* target = create_empty_pathtarget();
    for (Expr* output : Each<Expr>(join->path.pathtarget->exprs)) {
      const auto* var = AS_NODE(Var, output);
      if (var == nullptr) return nullptr;
      if (static_cast<Index>(var->varno) != rel_->relid ||
          list_member(target_->exprs, beneath_outer_joins(root_, as_node(output)))) {
        add_column_to_pathtarget(target, output, 0);
      }
    }
    for (Expr* output : Each<Expr>(target_->exprs)) {
      if (!IsA(output, Var)) add_column_to_pathtarget(target, output, 0);
    }
    join->path.pathtarget = set_pathtarget_cost_width(root_, target);
    return &join->path;
  }

  // A step's rows and its own cost shrink as its input does.
  bool replace(Path* step, Path*& input) const {
    Path* smaller = rebuild(input);
    if (smaller == nullptr) return false;
    const double share = std::min(smaller->rows / clamp_row_est(input->rows), 1.0);
    const Cost fixed = IsA(step, GatherPath) ? parallel_setup_cost : 0;
    const Cost own = std::max(step->total_cost - input->total_cost - fixed, 0.0);
    step->rows = clamp_row_est(step->rows * share);
    step->startup_cost = smaller->startup_cost + fixed;
    step->total_cost = smaller->total_cost + fixed + own * share;
    input = smaller;
    return true;
  }

  PlannerInfo* root_;
  const RelOptInfo* rel_;
  const ReducedScans& scans_;
  const PathTarget* target_;
};

}  // namespace

List* reduced_inputs(PlannerInfo* root, const RelOptInfo* input, const RelOptInfo* rel,
                     const ReducedScans& scans, const List* models) {
  if (scans.serial == nullptr) return NIL;
  if (input == rel) {
    List* paths = lappend(NIL, scans.serial);
    const bool can_gather = scans.partial != nullptr && scans.partial->parallel_safe;
    return can_gather ? lappend(paths, gathered(root, scans.partial)) : paths;
  }
  List* candidates = list_copy(models);
  if (input->partial_pathlist != NIL) {
    candidates =
        lappend(candidates, gathered(root, static_cast<Path*>(linitial(input->partial_pathlist))));
  }

  List* paths = NIL;
  for (Path* candidate : Each<Path>(candidates)) {
    Path* path = JoinRebuilder(root, rel, scans).rebuild(candidate);
    if (path != nullptr) paths = lappend(paths, path);
  }
  return paths;
}

}  // namespace cobol_fdw::pg
