#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::scan {

// Goes before the filters on one short field, which tends to have few values. It remembers what
// they made of valid bytes, so that later rows that have the same need not be decoded.
class FilterCache {
 public:
  // Null unless the column's value follows from at most a word of bytes at a fixed place.
  static std::unique_ptr<FilterCache> make(const RecordBatch& frame, const ColumnReader& column);

  FilterCache(const RecordBatch& frame, const ColumnReader& column, ColumnReader::FixedPlace place);

  // The rows that are not known to fail.
  Rows sift(const Rows& rows);

  // Whether all of these are known to pass.
  bool passes_all(const Rows& rows) const;

  // From the rows for which the column was last read.
  void learn(const Rows& rows, Mask passed);

 private:
  static constexpr int kSlotBits = 12;

  // Words by their hash; one may replace another.
  class Memo {
   public:
    Memo();
    bool has(uint64_t word) const;
    void add(uint64_t word);

   private:
    static constexpr size_t slot_of(uint64_t word);

    std::array<uint64_t, size_t{1} << kSlotBits> slots_ = {};
  };

  bool applies_to(const Rows& rows) const;
  uint64_t word_of(uint32_t start) const;

  const RecordBatch& frame_;
  const ColumnReader& column_;
  ColumnReader::FixedPlace place_;
  uint64_t own_bits_;
  Memo rejected_;
  Memo accepted_;
  RowBuffer kept_;
  uint64_t rows_seen_ = 0;
  uint64_t rows_kept_ = 0;
};

}  // namespace cobol_fdw::scan
