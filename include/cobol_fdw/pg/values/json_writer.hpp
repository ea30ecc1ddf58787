#pragma once

#include <memory>

#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/scan/host.hpp"

namespace cobol_fdw::pg {

// Makes jsonb for a column of that type, and JSON text for any other. `root` and `memory` must
// outlast the result. From C++.
std::unique_ptr<scan::JsonWriter> make_json_writer(const table::Column& column,
                                                   const scan::JsonNode& root,
                                                   MemoryContext memory);

}  // namespace cobol_fdw::pg
