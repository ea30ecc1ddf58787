#pragma once

#include <memory>

#include "cobol_fdw/pg/table/bound_table.hpp"

namespace cobol_fdw::pg {

// A table as it stands now, for a query's planner and executor. Binding hundreds of columns takes a
// millisecond, so the backend keeps the tables that it used last. Only the binding is spared: each
// call reads the options, checks the owner's privileges and reads the copybook. From C++.
std::shared_ptr<const BoundTable> current_table(Oid relation,
                                                const std::optional<std::string>& filename = {},
                                                Oid reader = InvalidOid);

// Grows whenever a table, a server or a role may have changed.
uint64_t catalog_changes();

// Once, when the library is loaded. Server-style.
void watch_table_changes();

}  // namespace cobol_fdw::pg
