#pragma once

#include <cstdint>
#include <vector>

#include "cobol_fdw/records/framer.hpp"
#include "cobol_fdw/records/input.hpp"

namespace cobol_fdw::records {

// What a slice takes of one file. It depends only on the options and on that file's name and size,
// so every node works out the same division. The files of a directory or glob each go whole to one
// slice; a file that is named alone is divided.
struct FilePart {
  enum class Kind {
    None,     // the file is not opened
    Stream,   // it can only be read in order, and has no known size
    Chained,  // plain, but each boundary follows from the one before
    Fixed,    // plain and fixed, so boundaries are a matter of arithmetic
  };
  Kind kind = Kind::None;

  // The slice has the records whose data begins in this range. For fixed records, it begins and
  // ends at boundaries, and leaves out header and trailer.
  uint64_t begin = 0;
  uint64_t end = kEndOfFile;
  // A stream has no known size, so its records are divided by next_range_of() instead.
  Slice stream_slice = {};

  // These bytes have to be read to find the slice's records.
  uint64_t read_begin = 0;
  uint64_t read_end = 0;
};

// Gives one part for each file.
std::vector<FilePart> plan_parts(const Input& input, const Framing& framing);

// The slices of a stream take its records in rounds: one each at first, so that a short file is
// shared too, and twice as many in each round up to a whole batch. This gives the slice's first
// range that ends after the number.
RecordRange next_range_of(Slice slice, uint64_t number);

// The first boundary between fixed records that is at or after the offset.
Boundary fixed_boundary(uint64_t offset, const Framing& framing);

// floor(total * part / parts), without overflow.
inline uint64_t portion(uint64_t total, uint64_t part, uint64_t parts) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(total) * part / parts);
}

}  // namespace cobol_fdw::records
