#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/decode/values.hpp"

namespace cobol_fdw::query {

// Numbers the distinct values of a column from 0, in the order in which they first come.
class Dictionary {
 public:
  Dictionary();

  size_t size() const { return size_; }
  size_t memory() const;

  void look_up(const decode::Values& values, std::span<uint32_t> codes);

  // Replaces each of `codes` by that of the pair that it makes with the other.
  void look_up_pairs(std::span<uint32_t> codes, std::span<const uint32_t> others);

  // For use as a set. A text must be followed by readable bytes, as decoded ones are.
  void insert(int64_t number);
  void insert(std::string_view text);
  // Sets each row's byte to whether its value, a text or of the form Integer, has a code.
  void find_each(const decode::Values& values, std::span<uint8_t> found);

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
  Slot& slot_of_text(std::string_view text, uint64_t word);
  uint32_t code_of_word(uint64_t word);
  uint32_t code_of_text(std::string_view text);
  uint32_t add(Slot& slot, uint64_t word);

  std::vector<Slot> slots_;
  int shift_;  // from a hash to the index of a slot
  uint32_t size_ = 0;
  uint32_t null_code_ = kNoCode;
  std::string texts_;  // each after its size
};

// Numbers the distinct rows of several columns in the same way.
class KeyNumbers {
 public:
  explicit KeyNumbers(size_t column_count)
      : of_columns_(column_count), of_pairs_(column_count - 1) {}

  size_t size() const {
    return (of_pairs_.empty() ? of_columns_.front() : of_pairs_.back()).size();
  }
  size_t memory() const;

  // A column must have the same form in every call.
  std::span<const uint32_t> number(std::span<const decode::Values* const> columns,
                                   size_t row_count);

 private:
  std::vector<Dictionary> of_columns_;
  std::vector<Dictionary> of_pairs_;  // of the columns so far, and the next
  std::vector<uint32_t> numbers_;
  std::vector<uint32_t> codes_;
};

}  // namespace cobol_fdw::query
