#pragma once

#include <span>

#include "cobol_fdw/options/catalog.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {

// From C++: all that can be checked of one object's options without opening a file.
void validate(Scope scope, const Settings& settings);

List* import_schema(ImportForeignSchemaStmt* statement, Oid server);

}  // namespace cobol_fdw::pg
