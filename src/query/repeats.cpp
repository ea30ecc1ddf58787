#include "cobol_fdw/query/repeats.hpp"

#include <algorithm>

namespace cobol_fdw::query {

Repeats::Repeats(const scan::Scan& scan, const std::vector<size_t>& columns, size_t memory_limit)
    : memory_limit_(memory_limit), has_given_up_(columns.empty()) {
  for (const size_t column : columns) columns_.push_back(&scan.column(column));
}

Repeats::Numbers Repeats::number(size_t row_count, size_t own_bytes) {
  if (numbers_ && numbers_->memory() + own_bytes > memory_limit_) {
    // A look-up that mostly misses costs more than it saves.
    constexpr uint64_t kLeastRowsPerValue = 4;
    has_given_up_ = rows_seen_ < kLeastRowsPerValue * numbers_->size();
    numbers_.reset();
  }
  values_.clear();
  for (const scan::ColumnReader* column : columns_) {
    values_.push_back(&column->values());
    // An opaque value is a pointer, which says nothing about what it points to.
    has_given_up_ |= column->array() != nullptr || column->values().form == decode::Form::Opaque;
  }
  if (has_given_up_) return {.of_rows = {}, .are_new = true};

  const bool are_new = !numbers_;
  if (are_new) {
    numbers_.emplace(columns_.size());
    rows_seen_ = 0;
  }
  rows_seen_ += row_count;
  const std::span<const uint32_t> of_rows = numbers_->number(values_, row_count);
  return {of_rows, numbers_->size(), are_new};
}

}  // namespace cobol_fdw::query
