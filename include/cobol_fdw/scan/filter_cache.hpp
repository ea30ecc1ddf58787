#pragma once

#include <cstdint>
#include <memory>
#include <variant>

#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::scan {

// Remembers which bytes of one short field have passed and failed its filters. Such a field tends
// to have few values, so most later rows need not be decoded.
class FilterCache {
 public:
  // Returns null unless the column's value follows from at most eight bytes at a fixed offset.
  static std::unique_ptr<FilterCache> make(const RecordBatch& batch, const ColumnReader& column);

  FilterCache(const RecordBatch& batch, const ColumnReader& column, ShortCode code)
      : batch_(batch), column_(column), code_(code) {}

  // The rows that are not known to fail.
  Rows drop_rejected(const Rows& rows);

  // Whether all the rows are known to pass.
  bool passes_all(const Rows& rows) const;

  // Notes the outcome of the rows for which the column was last read.
  void learn(const Rows& rows, Mask passed);

 private:
  static constexpr int kHashBits = 12;
  using CodeSet = CodeMemo<std::monostate, kHashBits>;

  bool applies_to(const Rows& rows) const;
  uint64_t code_at(uint32_t start) const { return code_.in(batch_.raw().base + start); }

  const RecordBatch& batch_;
  const ColumnReader& column_;
  ShortCode code_;
  CodeSet rejected_;
  CodeSet accepted_;
  RowBuffer kept_;
  uint64_t rows_seen_ = 0;
  uint64_t rows_kept_ = 0;
};

}  // namespace cobol_fdw::scan
