// Where the planner lets a wrapper in above its scans.

#include <utility>

#include "cobol_fdw/pg/plan/members.hpp"
#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/plan/regrouping.hpp"

namespace cobol_fdw::pg {
namespace {

get_relation_info_hook_type next_relation_info_hook = nullptr;
create_upper_paths_hook_type next_upper_paths_hook = nullptr;

// Nothing but the scan enforces NOT NULL, so a test for NULL has to reach it.
void distrust_not_null(PlannerInfo* root, Oid relation, bool is_parent, RelOptInfo* rel) {
  if (next_relation_info_hook != nullptr) next_relation_info_hook(root, relation, is_parent, rel);
  if (rel->fdwroutine != nullptr && rel->fdwroutine->GetForeignRelSize == get_relation_size) {
    forget_not_null_columns(rel);
  }
}

// The wrapper's own callback is not called above a join with another kind of table, or above
// members.
void reduce_input(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input, RelOptInfo* output,
                  void* extra) {
  if (next_upper_paths_hook != nullptr) next_upper_paths_hook(root, stage, input, output, extra);
  if (stage == UPPERREL_GROUP_AGG) {
    add_regrouping_paths(root, input, output, static_cast<const GroupPathExtraData*>(extra));
  } else if (stage == UPPERREL_DISTINCT && can_reduce(root, input)) {
    add_distinct_paths(root, input, output);
  } else if (stage == UPPERREL_ORDERED) {
    add_top_row_paths(root, input, output);
  }
}

}  // namespace

void install_planner_hooks() {
  next_relation_info_hook = std::exchange(get_relation_info_hook, distrust_not_null);
  next_upper_paths_hook = std::exchange(create_upper_paths_hook, reduce_input);
  register_renaming_scan();
}

void get_upper_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                     RelOptInfo* output, void* extra) {
  const bool groups = stage == UPPERREL_PARTIAL_GROUP_AGG || stage == UPPERREL_GROUP_AGG;
  if (!groups || has_members(root, input) || !can_reduce(root, input)) return;
  add_aggregate_paths(root, stage, input, output, static_cast<const GroupPathExtraData*>(extra));
}

}  // namespace cobol_fdw::pg
