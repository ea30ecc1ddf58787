#pragma once

#include <vector>

#include "cobol_fdw/options/options.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/storage/storage.hpp"

namespace cobol_fdw::pg {

// The files of some input options, as the statement first saw them. So its scans all read one
// version of a file, or fail. It is called from C++.
std::vector<storage::Object> files_for_statement(EState* statement, const InputOptions& input);

}  // namespace cobol_fdw::pg
