#include "cobol_fdw/pg/plan/scan_plan.hpp"

#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

enum Position {
  kRelations,
  kIsBehindBarrier,
  kFilename,
  kOutputAttributes,
  kPushdown,
  kLevels,
  kEarlyCount,
  kCheckedCount
};

}  // namespace

List* pack(const ScanPlan& plan) {
  List* relations = lappend_oid(lappend_oid(NIL, plan.access.relation), plan.access.named_relation);
  List* packed = lappend(NIL, lappend_oid(relations, plan.access.reader));
  packed = lappend(packed, makeInteger(plan.access.is_behind_barrier));
  packed = lappend(packed, plan.filename);
  packed = lappend(packed, plan.output_attributes);
  packed = lappend(packed, plan.pushdown);
  packed = lappend(packed, plan.levels);
  packed = lappend(packed, makeInteger(plan.early_count));
  return lappend(packed, makeInteger(plan.checked_count));
}

ScanPlan unpack(const List* fdw_private) {
  const auto list_at = [&](Position at) { return static_cast<List*>(list_nth(fdw_private, at)); };
  const auto integer_at = [&](Position at) { return intVal(list_nth(fdw_private, at)); };
  return {{linitial_oid(list_at(kRelations)), lsecond_oid(list_at(kRelations)),
           integer_at(kIsBehindBarrier) != 0, lthird_oid(list_at(kRelations))},
          expression_at(fdw_private, kFilename),
          list_at(kOutputAttributes),
          list_at(kPushdown),
          list_at(kLevels),
          integer_at(kEarlyCount),
          integer_at(kCheckedCount)};
}

}  // namespace cobol_fdw::pg
