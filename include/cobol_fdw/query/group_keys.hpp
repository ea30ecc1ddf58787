#pragma once

#include <optional>

#include "cobol_fdw/query/spill.hpp"

namespace cobol_fdw::query {

inline size_t share_of_spill(size_t memory_limit) {
  return memory_limit / 3;
}

// The distinct rows of some columns, in the order in which they first came.
class GroupKeys {
 public:
  // A column that is constant, as `slice` is, is not looked up.
  explicit GroupKeys(const std::vector<ExpressionType>& types, std::vector<bool> are_constant = {});

  void clear();

  // Until it is cleared, it takes no new groups.
  void close();
  bool is_closed() const { return is_closed_; }

  // The number of each row's group, or kNoNumber. It is empty if no key varies, since there is then
  // one group.
  std::span<const uint32_t> find(ValueColumns columns, size_t row_count);

  size_t size() const { return size_; }
  decode::Values& key(size_t index) { return keys_[index]; }
  ValueColumns keys() const { return key_columns_; }

  // Whether the groups have used their share of some memory, which they leave to a spill in part.
  // `own_bytes` is what the caller keeps for them.
  bool fills(size_t memory_limit, size_t own_bytes = 0) const;

  // Whether the groups have saved much, as they do where a file is in the order of their keys.
  bool repeat() const { return rows_seen_ >= 8 * size_; }

 private:
  std::vector<bool> are_constant_;
  std::vector<decode::Values> keys_;
  std::vector<const decode::Values*> key_columns_;
  std::optional<KeyNumbers> numbers_;
  size_t size_ = 0;
  bool is_closed_ = false;
  uint64_t rows_seen_ = 0;
  std::vector<decode::Values> widened_;
  std::vector<uint32_t> new_rows_;
};

// Gives each distinct row exactly once, however many there are.
class DistinctRows {
 public:
  DistinctRows(const std::vector<ExpressionType>& types, SpillFile& file, size_t memory_limit);

  void add(ValueColumns columns, size_t row_count);

  // Once all have been added: the next rows, or no columns at the end.
  ValueColumns next();

 private:
  GroupKeys keys_;
  Spill spill_;
  size_t memory_limit_;
  bool has_given_keys_ = false;
};

}  // namespace cobol_fdw::query
