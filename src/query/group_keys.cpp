#include "cobol_fdw/query/group_keys.hpp"

#include <algorithm>

#include "cobol_fdw/query/copying.hpp"

namespace cobol_fdw::query {

using decode::Values;

GroupKeys::GroupKeys(const std::vector<ExpressionType>& types, std::vector<bool> are_constant)
    : are_constant_(std::move(are_constant)), keys_(types.size()), widened_(types.size()) {
  are_constant_.resize(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    keys_[i].reset(types[i].form, 0, types[i].scale);
    key_columns_.push_back(&keys_[i]);
  }
}

void GroupKeys::clear() {
  for (Values& key : keys_) key.reset(key.form, 0, key.scale);
  numbers_.reset();
  size_ = rows_seen_ = 0;
  is_closed_ = false;
}

void GroupKeys::close() {
  is_closed_ = true;
  numbers_.value().close();
}

std::span<const uint32_t> GroupKeys::find(ValueColumns columns, size_t row_count) {
  std::vector<const Values*> varying;
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (!are_constant_[i]) varying.push_back(&in_form(*columns[i], keys_[i].form, widened_[i]));
  }
  if (!numbers_ && !varying.empty()) numbers_.emplace(varying.size());
  const auto groups = numbers_ ? numbers_->number(varying, row_count) : std::span<const uint32_t>();
  const size_t count = numbers_ ? numbers_->size() : 1;
  rows_seen_ += row_count;

  // New groups are numbered in the order of their first rows.
  new_rows_.assign(count - size_, 0);
  for (size_t row = 0, next = size_; next < count && !groups.empty(); ++row) {
    new_rows_[next - size_] = row;
    next += groups[row] == next;
  }
  for (size_t i = 0; i < keys_.size(); ++i) append_rows(*columns[i], new_rows_, keys_[i]);
  size_ = count;
  return groups;
}

bool GroupKeys::fills(size_t memory_limit, size_t own_bytes) const {
  constexpr size_t kLeastGroups = 16;
  if (!numbers_ || size_ < kLeastGroups) return false;
  size_t bytes = own_bytes + numbers_->memory();
  for (const Values& key : keys_) bytes += bytes_of(key);
  // Texts are found by 32-bit offsets.
  return bytes >= std::min<size_t>(memory_limit - share_of_spill(memory_limit), UINT32_MAX / 4);
}

DistinctRows::DistinctRows(const std::vector<ExpressionType>& types, SpillFile& file,
                           size_t memory_limit)
    : keys_(types),
      spill_(file, types, types.size(), share_of_spill(memory_limit)),
      memory_limit_(memory_limit) {}

void DistinctRows::add(ValueColumns columns, size_t row_count) {
  if (!keys_.is_closed() && keys_.fills(memory_limit_)) keys_.close();
  const std::span<const uint32_t> numbers = keys_.find(columns, row_count);
  if (keys_.is_closed()) spill_.add(columns, numbers);
}

ValueColumns DistinctRows::next() {
  if (std::exchange(has_given_keys_, true)) {
    keys_.clear();
    if (spill_.open_partition()) {
      while (spill_.has_rows()) {
        const ValueColumns columns = spill_.read();
        add(columns, columns.front()->count);
      }
    }
  }
  return keys_.size() > 0 ? keys_.keys() : ValueColumns();
}

}  // namespace cobol_fdw::query
