#pragma once

#include <vector>

#include "cobol_fdw/options/options.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/storage/storage.hpp"

namespace cobol_fdw::pg {

// The files of some input options, as the statement first saw them. So its scans all read one
// version of a file, or fail. The files of an updatable server may be replaced, so the first dozens
// are held open for the statement. It is called from C++.
std::vector<storage::Object> files_for_statement(EState* statement, const InputOptions& input,
                                                 bool may_be_replaced = false);

}  // namespace cobol_fdw::pg
