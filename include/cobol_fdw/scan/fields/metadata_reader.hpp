#pragma once

#include <memory>

#include "cobol_fdw/scan/fields/field_reader.hpp"
#include "cobol_fdw/scan/scan_context.hpp"

namespace cobol_fdw::scan {

// Reads a column that holds a fact about a record, such as its number, or an unnested subscript.
std::unique_ptr<ValueReader> make_metadata_reader(ScanContext& context,
                                                  const table::Column& column);

}  // namespace cobol_fdw::scan
