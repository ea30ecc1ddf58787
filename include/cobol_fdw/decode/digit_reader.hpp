#pragma once

#include <cstdint>
#include <limits>
#include <memory>

#include "cobol_fdw/decode/decoder.hpp"

namespace cobol_fdw::decode {

inline constexpr Int128 kLargestWide = ~UInt128{0} >> 1;

inline bool fits_word(Int128 number) {
  return number == static_cast<int64_t>(number);
}

// Reads the digits of an exact number as a whole number, wherever its decimal point is.
class DigitReader {
 public:
  virtual ~DigitReader() = default;

  // `out` has been reset to Integer or Wide. What that cannot hold is OutOfRange.
  virtual void read(const Cells& cells, Values& out) = 0;

  // Says why bytes are Malformed.
  virtual Explanation explain(Bytes bytes) const = 0;

  // Whether bytes are more likely words than a number, so that no hint should make one of them.
  virtual bool spells_text(Bytes) const { return false; }

  // No number is above this, or below its negation less one.
  virtual Int128 largest() const = 0;
};

// What a scalar reference makes of one field.
struct ScannedNumber {
  Status status = Status::Ok;
  Int128 number = 0;
  size_t position = 0;  // of the byte or character that makes the field Malformed

  static ScannedNumber malformed_at(size_t position) { return {Status::Malformed, 0, position}; }
  static ScannedNumber of(Int128 magnitude, bool negative) {
    return {Status::Ok, negative ? -magnitude : magnitude};
  }

  void store(size_t row, Values& out) const {
    if (status != Status::Ok) return out.mark(row, status);
    if (out.form == Form::Wide) {
      out.wides[row] = number;
    } else if (fits_word(number)) {
      out.integers[row] = static_cast<int64_t>(number);
    } else {
      out.mark(row, Status::OutOfRange);
    }
  }
};

// `reference` makes a ScannedNumber of the bytes at a pointer.
template <typename Reference>
void read_each(const Cells& cells, Values& out, Reference reference) {
  for (size_t row = 0; row < out.count; ++row) {
    reference(cells.base + cells.offsets[row]).store(row, out);
  }
}

// The part of is_numeric() for COMP-3 and COMP-6.
bool is_numeric_packed(Bytes bytes, const layout::Field& field);

using DigitReaderPtr = std::unique_ptr<DigitReader>;

DigitReaderPtr zoned_reader(const layout::Field& field, const ValueOptions& options,
                            Kernels kernels);
DigitReaderPtr packed_reader(const layout::Field& field, const ValueOptions& options,
                             Kernels kernels);
DigitReaderPtr binary_reader(const layout::Field& field, const ValueOptions& options,
                             Kernels kernels);
DigitReaderPtr edited_reader(const layout::Field& field, const ValueOptions& options,
                             Kernels kernels);

}  // namespace cobol_fdw::decode
