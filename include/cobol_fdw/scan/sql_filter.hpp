#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace cobol_fdw::scan {

// A query's test of the rows of a batch, by the values that its columns were last read for.
class SqlFilter {
 public:
  struct Traits {
    // The filter may raise an error, and so is never shown a row that an earlier one rejects.
    bool may_fail = false;
    // The filter gives the same answer for all rows that have the same values.
    bool is_repeatable = true;
  };

  virtual ~SqlFilter() = default;

  // Tests the first passes.size() rows, and sets the byte of each to whether it passes.
  virtual void test(std::span<uint8_t> passes) = 0;
};

using FilterPtr = std::unique_ptr<SqlFilter>;

}  // namespace cobol_fdw::scan
