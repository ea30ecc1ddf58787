#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/decode/values.hpp"

namespace cobol_fdw::scan {

// Numbers the distinct values of a column from 0, in the order in which they first come.
class Dictionary {
 public:
  Dictionary();

  size_t size() const { return size_; }
  size_t memory() const;

  void look_up(const decode::Values& values, std::span<uint32_t> codes);

  // Replaces each of `codes` by that of the pair that it makes with the other.
  void look_up_pairs(std::span<uint32_t> codes, std::span<const uint32_t> others);

 private:
  static constexpr uint32_t kNoCode = UINT32_MAX;

  struct Slot {
    uint64_t word = 0;  // a number, a short text, or the hash of a long one
    uint32_t code = kNoCode;
    uint32_t text = 0;  // where a long text is in texts_
  };

  template <typename CodeOf>
  void look_up_each(const decode::Values& values, std::span<uint32_t> codes, CodeOf code_of);
  template <typename WordOf>
  void look_up_words(std::span<uint32_t> codes, WordOf word_of);
  template <typename IsSame>
  Slot& find(uint64_t word, IsSame is_same);
  uint32_t code_of_word(uint64_t word);
  uint32_t code_of_text(std::string_view text);
  uint32_t add(Slot& slot, uint64_t word);

  std::vector<Slot> slots_;
  int shift_;  // from a hash to the index of a slot
  uint32_t size_ = 0;
  uint32_t null_code_ = kNoCode;
  std::string texts_;  // each after its size
};

// Finds the group of each row, and keeps the key of each group. Keys are exact numbers or texts.
class Groups {
 public:
  // A column of the key that has one value in all rows, as `slice` has, is not looked up.
  enum class Key { Varying, Constant };
  explicit Groups(const std::vector<Key>& keys);

  size_t size() const { return size_; }
  size_t memory() const;

  // For at least one row. Empty if no column varies, since all rows are then in group 0.
  std::span<const uint32_t> assign(std::span<const decode::Values* const> keys);

  // One column of the key, with a value for each group.
  decode::Values& key(size_t index) { return keys_[index]; }

 private:
  void add_group(std::span<const decode::Values* const> keys, size_t row);

  std::vector<size_t> varying_;  // which columns those of the dictionaries are
  std::vector<Dictionary> of_columns_;
  std::vector<Dictionary> of_pairs_;  // of the columns so far, and the next
  std::vector<decode::Values> keys_;
  size_t size_ = 0;
  std::vector<uint32_t> groups_;
  std::vector<uint32_t> codes_;
};

}  // namespace cobol_fdw::scan
