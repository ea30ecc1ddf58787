#pragma once

#include "cobol_fdw/pg/table/bound_table.hpp"

// A wrapper cannot see a hash join's table, so the keys of a small table are read a second time, by
// a subquery that runs once. The join still tests its own clause. All of this is server-style.
namespace cobol_fdw::pg {

// Makes conditions on `filename` of the joins that have one, so that they keep files from being
// opened as any such condition does.
void restrict_joined_files(PlannerInfo* root, RelOptInfo* rel, const BoundTable& table);

// Conditions that are false only for rows that a join with a small table would drop.
List* join_key_conditions(PlannerInfo* root, const RelOptInfo* rel, const BoundTable& table);

// Conditions that all hold only for rows of which the query's joins make at least one row, unless
// they make none at all. Nothing if the joins are not so simple, or may raise an error.
std::optional<List*> sure_match_conditions(PlannerInfo* root, const RelOptInfo* rel);

}  // namespace cobol_fdw::pg
