#pragma once

// The instruction sets for which Highway compiles the kernels. Include this before its headers.
//
// Fields are short, so vectors wider than 256 bits would gain little, and each further set costs
// compile time: x86-64 has SSSE3, SSE4 and AVX2, and ARM64 has NEON.
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

// Whether the set that is being compiled has kernels. They need vectors of at least 16 bytes, with
// the low half of a number in the first of its lanes.
#define COBOL_FDW_HAS_KERNELS                              \
  (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 && \
   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
