#pragma once

#include <vector>

#include "cobol_fdw/options/options.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/records/files.hpp"

namespace cobol_fdw::pg {

// The files of some input options, as the statement first saw them. So its scans all read one
// version of a file, or fail. From C++.
std::vector<records::DataFile> files_for_statement(EState* statement, const InputOptions& input);

}  // namespace cobol_fdw::pg
