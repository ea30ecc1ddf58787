#pragma once

#include <functional>

namespace cobol_fdw::decode {

// Runs a test once for each instruction set that the kernels are built for and the CPU has, with
// dispatch held to that set. The test is told whether the set has kernels, or only falls back.
void for_each_instruction_set(const std::function<void(bool has_kernels)>& test);

}  // namespace cobol_fdw::decode
