#pragma once

#include "cobol_fdw/pg/exec/numeric_kernels.hpp"

namespace cobol_fdw::pg {

// The reference for the kernels, which takes any number. `out` is aligned for an int32, and has
// room for kMostNumericBytes.
void write_numeric(const NumericFormat& format, Int128 number, char* out);

}  // namespace cobol_fdw::pg
