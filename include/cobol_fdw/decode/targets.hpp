#pragma once

// The instruction sets for which Highway compiles the kernels. Include this before its headers.
//
// Each set costs compile time, so ARM64 has only NEON, and x86-64 has SSSE3, SSE4, AVX2 and the
// AVX-512 of Ice Lake and Zen 4. Earlier CPUs lower their clock for vectors of 512 bits.
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS \
  ((HWY_AVX3_DL - 1) | HWY_AVX3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

// Whether the set that is being compiled has kernels. They need vectors of at least 16 bytes, with
// the low half of a number in the first of its lanes.
#define COBOL_FDW_HAS_KERNELS                              \
  (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 && \
   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
