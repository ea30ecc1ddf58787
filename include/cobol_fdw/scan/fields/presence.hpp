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

  // Fills in `rows`, `offsets` and `count`, once each status is Ok or Null. `starts` may be
  // `offsets`.
  void list(std::span<const uint32_t> starts);
};

// Turns values for only the rows that have a field into values for all rows.
class Spreader {
 public:
  // `present` lists the rows whose status in `located` is Ok.
  void spread(decode::Values& values, std::span<const uint32_t> present,
              std::span<const decode::Status> located);

 private:
  decode::Values spare_;
};

}  // namespace cobol_fdw::scan
