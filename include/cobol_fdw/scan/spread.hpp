#pragma once

#include <span>

#include "cobol_fdw/decode/values.hpp"

namespace cobol_fdw::scan {

// Given values for only the rows whose status is Ok, moves each to its row's place, and gives the
// other rows their status.
void spread(decode::Values& values, std::span<const decode::Status> located);

}  // namespace cobol_fdw::scan
