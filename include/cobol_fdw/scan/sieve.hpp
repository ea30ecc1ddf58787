#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cobol_fdw/scan/column_reader.hpp"

namespace cobol_fdw::scan {

// Goes before the filters on one short field, which tends to have few values. It remembers the
// valid bytes that they have rejected, and drops later rows that have the same without decoding
// them.
class Sieve {
 public:
  // Null unless the column's value follows from at most a word of bytes at a fixed place.
  static std::unique_ptr<Sieve> make(const Frame& frame, const ColumnReader& column);

  Sieve(const Frame& frame, const ColumnReader& column, ColumnReader::FixedPlace place);

  // The rows that are not known to fail.
  Rows sift(const Rows& rows);

  // From the rows for which the column was last read.
  void learn(const Rows& rows, Mask passed);

 private:
  bool applies_to(const Rows& rows) const;

  const Frame& frame_;
  const ColumnReader& column_;
  ColumnReader::FixedPlace place_;
  uint64_t own_bits_;
  std::vector<uint64_t> rejected_;  // by their hash; one may replace another
  RowBuffer kept_;
  uint64_t rows_seen_ = 0;
  uint64_t rows_kept_ = 0;
};

}  // namespace cobol_fdw::scan
