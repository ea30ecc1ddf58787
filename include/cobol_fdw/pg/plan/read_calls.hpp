#pragma once

#include <optional>
#include <string>

#include "cobol_fdw/pg/server/postgres.hpp"

// A call of cobol_read in FROM is planned as a scan of its table, with another file name.
namespace cobol_fdw::pg {

// The expression for that name, or null where the query names the table itself. It is server-style.
Expr* filename_argument(const RangeTblEntry* entry);

struct GivenFile {
  std::optional<std::string> name;  // none for the table's own input
  bool is_null = false;             // or not known yet; the name is then empty
};

// The argument's value for the planner, and for the executor. Both throw unless the current user
// may read the file through the table, and both are called from C++.
GivenFile estimate_filename(PlannerInfo* root, Expr* argument, Oid relation);
GivenFile evaluate_filename(PlanState* node, Expr* argument, Oid relation);

}  // namespace cobol_fdw::pg
