#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/options/catalog.hpp"

namespace cobol_fdw {

// Reads an option's text as one type or another, and refuses it with what would be valid.
class OptionValue {
 public:
  OptionValue(const Setting& setting, bool is_secret) : setting_(setting), is_secret_(is_secret) {}

  // The text as it is, which must not be blank.
  const std::string& text() const;
  const std::string& encoding() const;
  int64_t integer(int64_t least, int64_t most) const;
  int64_t count(int64_t least) const;  // small enough to add to others
  bool boolean() const { return choice<bool>({{"true", true}, {"false", false}}); }
  Slice slice() const;
  std::vector<std::string> list() const;

  // Which of the words the value is, or each item of the list is.
  size_t index_in(const std::vector<std::string>& words) const;
  std::vector<size_t> indexes_in(const std::vector<std::string>& words) const;

  template <typename Meaning>
  Meaning choice(std::initializer_list<std::pair<std::string_view, Meaning>> choices) const {
    std::vector<std::string> words;
    for (const auto& entry : choices) words.emplace_back(entry.first);
    return std::data(choices)[index_in(words)].second;
  }

  Error invalid(std::string hint) const;

 private:
  size_t find(std::string_view word, const std::vector<std::string>& words) const;

  const Setting& setting_;
  bool is_secret_;
};

}  // namespace cobol_fdw
