#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

// The input of an upper step, where a table's scan gives fewer rows than the planner expects. All
// of this is server-style.
namespace cobol_fdw::pg {

// Either may be null, but there is a partial one only if there is a serial one.
struct ReducedScans {
  Path* serial = nullptr;
  Path* partial = nullptr;
};

// The function is told whether workers are to share the scan, and gives null if it cannot make one.
template <typename MakeScan>
ReducedScans make_reduced_scans(MakeScan make_scan) {
  Path* serial = make_scan(false);
  return {serial, serial != nullptr ? make_scan(true) : nullptr};
}

// Paths for an input that is the table itself or a join with it. None is partial. Joins are made
// like the input's best partial path and like the models, which may sort it.
List* reduced_inputs(PlannerInfo* root, const RelOptInfo* input, const RelOptInfo* rel,
                     const ReducedScans& scans, const List* models = NIL);

template <typename Kind>
Kind* copy_of(const Path* path) {
  auto* copy = static_cast<Kind*>(palloc(sizeof(Kind)));
  *copy = *reinterpret_cast<const Kind*>(path);
  return copy;
}

}  // namespace cobol_fdw::pg
