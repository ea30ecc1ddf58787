#pragma once

#include "cobol_fdw/records/reader.hpp"

namespace cobol_fdw::records {

struct Sample {
  std::unique_ptr<Reader> reader;
  uint64_t population = 0;  // the records that the slice has in all
};

// Draws about `wanted` records at random, for ANALYZE, if every file is plain and fixed.
std::optional<Sample> open_sample(const Input& input, const Framing& framing, uint64_t wanted,
                                  uint64_t seed);

}  // namespace cobol_fdw::records
