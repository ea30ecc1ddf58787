#pragma once

#include <span>

#include "cobol_fdw/decode/values.hpp"

namespace cobol_fdw::scan {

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
