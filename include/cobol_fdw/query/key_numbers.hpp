#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/decode/values.hpp"

namespace cobol_fdw::query {

using ValueColumns = std::span<const decode::Values* const>;

// What a value has instead of a number, if it first came after the numbering was closed.
inline constexpr uint32_t kNoNumber = UINT32_MAX;

// Numbers the distinct values of a column from 0, in the order in which they first come. It holds
// either texts and Wide numbers, or the other forms.
class Dictionary {
 public:
  Dictionary();

  size_t size() const { return size_; }
  size_t memory() const;

  void close() { is_closed_ = true; }

  void look_up(const decode::Values& values, std::span<uint32_t> codes);

  void look_up_pairs(const uint32_t* firsts, const uint32_t* seconds, std::span<uint32_t> codes);

  // For use as a set. A text must be followed by readable bytes, as decoded ones are.
  void insert(int64_t number);
  void insert(std::string_view text);
  // Sets each row's byte to whether its value, a text or of the form Integer, has a code.
  void find_each(const decode::Values& values, std::span<uint8_t> found);

  // A text as it is kept: a short one whole, and a long one by its place in `long_texts_`.
  struct Text {
    uint64_t words[2];
    uint32_t size;
    uint32_t hash;
  };

 private:
  // A code plus one, so that 0 can stand for none.
  using Entry = uint32_t;

  template <typename Guess, typename Search>
  void look_up_each(const decode::Status* status, std::span<uint32_t> codes, Guess guess,
                    Search search);
  template <typename WordOf>
  void look_up_words(const decode::Status* status, std::span<uint32_t> codes, WordOf word_of);
  template <typename TextOf>
  void look_up_texts(const decode::Status* status, std::span<uint32_t> codes, TextOf text_of);
  template <typename IsSame>
  Entry& find(uint32_t hash, IsSame is_same);
  Entry& slot_of(uint64_t word);
  Entry& slot_of(std::string_view text, const Text& key);
  Entry add(Entry& slot, uint64_t word);
  Entry add(Entry& slot, std::string_view text, Text key);
  Entry fill(Entry& slot);

  std::vector<Entry> slots_;
  int shift_;  // from a hash to the index of a slot
  Entry size_ = 0;
  Entry null_ = 0;
  bool is_closed_ = false;
  std::vector<uint64_t> words_;  // by entry, as are the texts
  std::vector<Text> texts_;
  std::string long_texts_;
  std::vector<uint32_t> missed_;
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

  void close();

  // A column must have the same form in every call.
  std::span<const uint32_t> number(ValueColumns columns, size_t row_count);

 private:
  std::vector<Dictionary> of_columns_;
  std::vector<Dictionary> of_pairs_;  // of the columns so far, and the next
  std::vector<uint32_t> numbers_;
  std::vector<uint32_t> earlier_numbers_;
  std::vector<uint32_t> codes_;
};

// Gives the rows that have the same values the same hash. Each seed gives unrelated hashes.
void hash_rows(ValueColumns columns, uint32_t seed, std::span<uint32_t> hashes);

}  // namespace cobol_fdw::query
