#pragma once

#include "cobol_fdw/decode/decoder.hpp"

// The configuration parameters cobol_fdw.*.
namespace cobol_fdw::pg {

void define_settings();

bool pushdown_is_on();
decode::Kernels chosen_kernels();

}  // namespace cobol_fdw::pg
