#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "cobol_fdw/decode/values.hpp"

namespace cobol_fdw::query {

// Tells whether decoded texts begin with some bytes. Their first word nearly always settles it.
class Prefix {
 public:
  explicit Prefix(std::string_view bytes) : bytes_(bytes) {
    const size_t size = std::min(bytes_.size(), sizeof(word_));
    std::memcpy(&word_, bytes_.data(), size);
    std::memset(&mask_, 0xFF, size);
  }

  bool begins(std::string_view text) const { return matches(text, text.size() >= bytes_.size()); }
  bool equals(std::string_view text) const { return matches(text, text.size() == bytes_.size()); }

 private:
  bool matches(std::string_view text, bool size_suits) const {
    uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof(word));
    const bool may_match = size_suits & ((word & mask_) == word_);
    return bytes_.size() <= sizeof(word) ? may_match : may_match && text.starts_with(bytes_);
  }

  std::string bytes_;
  uint64_t word_ = 0;
  uint64_t mask_ = 0;
};

// A LIKE pattern whose only wildcard is %.
class Pattern {
 public:
  // Nothing for one that the server must match.
  static std::optional<Pattern> of(std::string_view pattern);

  // Sets each row's byte to whether its text matches.
  void match(const decode::Values& texts, std::span<uint8_t> rows) const;

 private:
  explicit Pattern(std::string_view start) : start_(start), start_size_(start.size()) {}

  bool matches_rest(std::string_view text) const;

  Prefix start_;
  size_t start_size_;
  std::vector<std::string> middle_;
  std::optional<std::string> end_;  // none without a wildcard
};

}  // namespace cobol_fdw::query
