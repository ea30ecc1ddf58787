// The library's start, and the wrapper's handler.

#include "cobol_fdw/pg/extension.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/pg/exec/callbacks.hpp"
#include "cobol_fdw/pg/modify/callbacks.hpp"
#include "cobol_fdw/pg/plan/planner.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/sql/ddl.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"

#pragma GCC visibility push(default)
extern "C" {
PG_MODULE_MAGIC;

void _PG_init();  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
}
#pragma GCC visibility pop

using namespace cobol_fdw::pg;

void _PG_init() {
  cobol_fdw::interrupt_hook = throw_if_interrupted;
  cobol_fdw::wait_hook = wait_on_latch;
  define_settings();
  serve_remote_storage();
  watch_table_changes();
  install_planner_hooks();
}

SQL_FUNCTION(cobol_fdw_handler) {
  FdwRoutine* routine = makeNode(FdwRoutine);
  routine->GetForeignRelSize = get_relation_size;
  routine->GetForeignPaths = get_paths;
  routine->GetForeignUpperPaths = get_upper_paths;
  routine->GetForeignPlan = get_plan;
  routine->IsForeignScanParallelSafe = can_use_workers;
  set_executor_callbacks(*routine);
  set_modify_callbacks(*routine);
  routine->AnalyzeForeignTable = analyze_table;
  routine->ImportForeignSchema = import_schema;
  PG_RETURN_POINTER(routine);
}
