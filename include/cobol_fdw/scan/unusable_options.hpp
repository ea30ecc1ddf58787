#pragma once

// A table or column that itself sets an option which it cannot use is refused when it is read. An
// option that it only inherits is passed over.

#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::scan {

void refuse_unusable_options(const table::Table& table);
void refuse_unusable_options(const table::Column& column);

}  // namespace cobol_fdw::scan
