#pragma once

// Vector kernels for packed and zoned numbers. They take the usual values, and leave any other,
// valid or not, to the scalar reference.

#include <cstdint>
#include <limits>

#include "cobol_fdw/decode/digit_reader.hpp"

namespace cobol_fdw::decode {

// A table of signs has a digit in the low half of each entry, and these flags in the high half.
inline constexpr uint8_t kMinus = 0x10;
inline constexpr uint8_t kNoSign = 0x20;

// Up to 16 of a field's digits, which a kernel converts at once.
struct DigitRun {
  enum class Coding { Packed, Zoned };

  Coding coding = Coding::Packed;
  uint32_t start = 0;   // in the field
  uint32_t size = 0;    // at most 8 bytes if packed, and 16 if zoned
  uint32_t digits = 0;  // a packed nibble before these must be 0

  // Null unless this run holds the sign. A packed run's is indexed by its last nibble, and a zoned
  // run's by the byte at sign_offset in the field, which need not be one of the run's.
  const uint8_t* signs = nullptr;
  uint32_t sign_offset = 0;

  uint8_t zero = 0;  // the zoned digit
};

// A kernel stores this for a number that it leaves to the scalar reference.
inline constexpr int64_t kDeferred = std::numeric_limits<int64_t>::min();

// Reads the numbers whose runs these are, the most significant first. Returns whether any might
// be deferred.
bool read_runs(std::span<const DigitRun> runs, const Cells& cells, Values& out);

// With no runs, the reference reads every row.
template <typename Reference>
void read_each(std::span<const DigitRun> runs, const Cells& cells, Values& out,
               Reference reference) {
  if (runs.empty()) return read_each(cells, out, reference);
  if (!read_runs(runs, cells, out)) return;
  for (size_t row = 0; row < out.count; ++row) {
    if (out.decimal(row).unscaled != kDeferred) continue;
    reference(cells.base + cells.offsets[row]).store(row, out);
  }
}

}  // namespace cobol_fdw::decode
