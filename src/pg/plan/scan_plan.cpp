#include "cobol_fdw/pg/plan/scan_plan.hpp"

namespace cobol_fdw::pg {
namespace {

enum Position { kRelations, kIsBehindBarrier, kOutputAttributes, kEarlyConditions };

}  // namespace

List* pack(const ScanPlan& plan) {
  List* relations = lappend_oid(lappend_oid(NIL, plan.access.relation), plan.access.named_relation);
  List* packed = lappend(NIL, relations);
  packed = lappend(packed, makeInteger(plan.access.is_behind_barrier));
  packed = lappend(packed, plan.output_attributes);
  return lappend(packed, plan.early_conditions);
}

ScanPlan unpack(const List* fdw_private) {
  const auto list_at = [&](Position at) { return static_cast<List*>(list_nth(fdw_private, at)); };
  return {{linitial_oid(list_at(kRelations)), lsecond_oid(list_at(kRelations)),
           intVal(list_nth(fdw_private, kIsBehindBarrier)) != 0},
          list_at(kOutputAttributes),
          list_at(kEarlyConditions)};
}

}  // namespace cobol_fdw::pg
