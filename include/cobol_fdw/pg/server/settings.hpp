#pragma once

#include "cobol_fdw/decode/decoder.hpp"

// The configuration parameters cobol_fdw.*.
namespace cobol_fdw::pg {

void define_settings();

bool pushdown_is_on();
decode::Kernels chosen_kernels();

// How a scan shares work_mem between its groups and the results that it remembers. Both are counted
// by what is in use, and take up to twice that while they grow.
size_t memory_for_groups();
size_t memory_for_calls();

}  // namespace cobol_fdw::pg
