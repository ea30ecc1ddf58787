#pragma once

#include <optional>

#include "cobol_fdw/query/key_numbers.hpp"

namespace cobol_fdw::query {

// Tells which rows have the same values in some columns as an earlier row, so that what follows
// from those values is worked out only once. Codes, dates and flags repeat a great deal.
class Repeats {
 public:
  explicit Repeats(size_t memory_limit) : memory_limit_(memory_limit) {}

  struct Numbers {
    std::span<const uint32_t> of_rows;  // empty once the values have proved not to repeat
    size_t count = 0;
    bool are_new = false;  // they have nothing to do with the numbers of earlier batches
  };

  // Without columns, no rows count as the same. `own_bytes` is the memory that the caller keeps for
  // the numbers so far.
  Numbers number(ValueColumns columns, size_t row_count, size_t own_bytes);

 private:
  size_t memory_limit_;
  std::optional<KeyNumbers> numbers_;
  uint64_t rows_seen_ = 0;
  bool has_given_up_ = false;
};

}  // namespace cobol_fdw::query
