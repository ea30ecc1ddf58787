#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

// Runs the INSERT of cobol_load. All of this is server-style.
namespace cobol_fdw::pg {

// Where it can, it writes as COPY does, with many rows to each call of the table's access method
// and to each WAL record. Returns the number of rows.
uint64 run_load(const char* insert, Oid source, Relation target);

// Whether a statement is the one that is loading this table, whose scan must then check the control
// totals. The queries of triggers are not. It raises no error.
bool is_loading(const EState* statement, Oid source);

}  // namespace cobol_fdw::pg
