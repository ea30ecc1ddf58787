#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

// All that the server finds by name in the library; the scripts in sql/ declare it.
#pragma GCC visibility push(default)
extern "C" {
void _PG_init();  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

Datum cobol_fdw_handler(PG_FUNCTION_ARGS);
Datum cobol_fdw_validator(PG_FUNCTION_ARGS);
Datum cobol_fdw_add_columns(PG_FUNCTION_ARGS);

Datum cobol_fdw_follow_changes(PG_FUNCTION_ARGS);
Datum cobol_refresh(PG_FUNCTION_ARGS);
Datum cobol_layout(PG_FUNCTION_ARGS);
Datum cobol_copybook(PG_FUNCTION_ARGS);
Datum cobol_check(PG_FUNCTION_ARGS);
Datum cobol_probe(PG_FUNCTION_ARGS);
Datum cobol_decode(PG_FUNCTION_ARGS);
Datum cobol_read(PG_FUNCTION_ARGS);
Datum cobol_fdw_plan_read(PG_FUNCTION_ARGS);
Datum cobol_load(PG_FUNCTION_ARGS);
}
#pragma GCC visibility pop
