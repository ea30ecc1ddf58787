#pragma once

#include "cobol_fdw/scan/errors/auditor.hpp"
#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::scan {

// Reports every bad value of a table's input once, in the order of its records, whatever on_error
// says.
void check_table(const table::Table& table, Host& host, decode::Kernels kernels, OpenInput opened,
                 const Listener& report);

}  // namespace cobol_fdw::scan
