// The library's start, and the wrapper's handler.

#include "cobol_fdw/pg/extension.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/pg/exec/callbacks.hpp"
#include "cobol_fdw/pg/plan/planner.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/sql/ddl.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"

#pragma GCC visibility push(default)
extern "C" {
PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(cobol_fdw_handler);
PG_FUNCTION_INFO_V1(cobol_fdw_validator);
PG_FUNCTION_INFO_V1(cobol_fdw_add_columns);
PG_FUNCTION_INFO_V1(cobol_fdw_follow_changes);
PG_FUNCTION_INFO_V1(cobol_refresh);
PG_FUNCTION_INFO_V1(cobol_layout);
PG_FUNCTION_INFO_V1(cobol_copybook);
PG_FUNCTION_INFO_V1(cobol_check);
PG_FUNCTION_INFO_V1(cobol_probe);
PG_FUNCTION_INFO_V1(cobol_decode);
PG_FUNCTION_INFO_V1(cobol_read);
PG_FUNCTION_INFO_V1(cobol_fdw_plan_read);
PG_FUNCTION_INFO_V1(cobol_load);
}
#pragma GCC visibility pop

using namespace cobol_fdw::pg;

void _PG_init() {
  cobol_fdw::interrupt_hook = throw_if_interrupted;
  cobol_fdw::wait_hook = wait_on_latch;
  define_settings();
  watch_table_changes();
  install_planner_hooks();
}

Datum cobol_fdw_handler(FunctionCallInfo /*fcinfo*/) {
  FdwRoutine* routine = makeNode(FdwRoutine);
  routine->GetForeignRelSize = get_relation_size;
  routine->GetForeignPaths = get_paths;
  routine->GetForeignUpperPaths = get_upper_paths;
  routine->GetForeignPlan = get_plan;
  routine->IsForeignScanParallelSafe = can_use_workers;
  set_executor_callbacks(*routine);
  routine->AnalyzeForeignTable = analyze_table;
  routine->ImportForeignSchema = import_schema;
  PG_RETURN_POINTER(routine);
}
