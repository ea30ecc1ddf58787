#pragma once

#include <cstdint>
#include <vector>

#include "cobol_fdw/records/batch.hpp"

namespace cobol_fdw::records {

// Gives short text lines the spaces that a transfer or an editor took from their ends.
class Padder {
 public:
  Padder(uint32_t width, bool ebcdic);

  // Points the batch at padded copies, if it needs them. It may be left with fewer records.
  void pad(Batch& batch);

 private:
  uint32_t width_;
  uint8_t space_;
  std::vector<uint8_t> buffer_;
  std::vector<uint32_t> starts_;
  std::vector<uint64_t> offsets_;
};

}  // namespace cobol_fdw::records
