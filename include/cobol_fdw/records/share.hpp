#pragma once

#include <cstdint>
#include <vector>

#include "cobol_fdw/records/framer.hpp"

namespace cobol_fdw::records {

// What a slice takes of one file. It depends only on the options and on that file's name and size,
// so every node works out the same division. The files of a directory or glob each go whole to one
// slice; a file that is named alone is divided.
struct Share {
  enum class Access {
    None,     // the file is not opened
    Stream,   // compressed, or a program's output
    Chained,  // plain, but each boundary follows from the one before
    Direct,   // plain and fixed, so boundaries are a matter of arithmetic
  };
  Access access = Access::None;

  // The slice has the records whose data begins in this range. For fixed records, it begins and
  // ends at boundaries, and leaves out header and trailer.
  uint64_t begin = 0;
  uint64_t end = kEndOfFile;
  // Of a stream, whose size is unknown, it has stripes instead.
  Slice stripes;

  // What has to be read for them.
  uint64_t read_begin = 0;
  uint64_t read_end = 0;
};

// One for each file, or one for the program.
std::vector<Share> plan_shares(const Input& input, const Framing& framing);

// Consecutive records that belong to one slice.
struct Stripe {
  bool is_ours;
  uint64_t end;  // the number after its last record
};

// Slices take stripes in turn. The first have one record, so that a short file is shared too, and
// they double in each round until they are whole batches.
Stripe stripe_at(uint64_t number, Slice slice);

// The first boundary between fixed records that is at or after the offset.
Position fixed_position(uint64_t offset, const Framing& framing);

// floor(total * part / parts), without overflow.
inline uint64_t portion(uint64_t total, uint64_t part, uint64_t parts) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(total) * part / parts);
}

}  // namespace cobol_fdw::records
