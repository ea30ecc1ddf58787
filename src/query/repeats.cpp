#include "cobol_fdw/query/repeats.hpp"

#include <algorithm>

namespace cobol_fdw::query {

Repeats::Numbers Repeats::number(ValueColumns columns, size_t row_count, size_t own_bytes) {
  if (numbers_ && numbers_->memory() + own_bytes > memory_limit_) {
    // A look-up that mostly misses costs more than it saves.
    constexpr uint64_t kLeastRowsPerValue = 4;
    has_given_up_ = rows_seen_ < kLeastRowsPerValue * numbers_->size();
    numbers_.reset();
  }
  // An opaque value is a pointer, which says nothing about what it points to.
  has_given_up_ |= columns.empty() ||
                   std::ranges::count(columns, decode::Form::Opaque, &decode::Values::form) > 0;
  if (has_given_up_) return {.of_rows = {}, .are_new = true};

  const bool are_new = !numbers_;
  if (are_new) {
    numbers_.emplace(columns.size());
    rows_seen_ = 0;
  }
  rows_seen_ += row_count;
  const std::span<const uint32_t> of_rows = numbers_->number(columns, row_count);
  return {of_rows, numbers_->size(), are_new};
}

}  // namespace cobol_fdw::query
