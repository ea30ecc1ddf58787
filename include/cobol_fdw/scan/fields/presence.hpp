#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cobol_fdw/decode/values.hpp"

namespace cobol_fdw::scan {

// Which rows have a field, and where. The vectors only ever grow.
struct Presence {
  std::vector<decode::Status> status;  // by row: Ok, Null where it is absent, or a fault
  std::vector<uint32_t> rows;          // those that are Ok
  std::vector<uint32_t> offsets;       // of their cells
  size_t count = 0;

  void reserve(size_t row_count);

  // Fills in the rest, once each status is Ok or Null. `starts` may be `offsets` itself.
  void list(std::span<const uint32_t> starts);
};

}  // namespace cobol_fdw::scan
