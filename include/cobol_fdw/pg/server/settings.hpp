#pragma once

#include "cobol_fdw/decode/decoder.hpp"

// The configuration parameters cobol_fdw.*.
namespace cobol_fdw::pg {

void define_settings();

bool pushdown_is_on();
decode::Kernels chosen_kernels();

// The part of work_mem for a scan's groups and the results that it remembers. They are counted by
// what is in use, and the rest is their room to grow.
size_t memory_for_scan();

}  // namespace cobol_fdw::pg
