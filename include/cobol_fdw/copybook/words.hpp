#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "cobol_fdw/copybook/entry.hpp"

// COBOL's characters and reserved words. Nothing here depends on letter case or on the locale.
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::copybook {

constexpr char upper(char c) {
  return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}

// Every character outside ASCII counts as a letter.
constexpr bool is_letter(char c) {
  return (upper(c) >= 'A' && upper(c) <= 'Z') || (c & 0x80) != 0;
}

inline constexpr auto kNameCharacters = [] {
  std::array<bool, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    const auto c = static_cast<char>(byte);
    table[byte] =
        is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '#' || c == '@' || c == '$';
  }
  return table;
}();

constexpr bool is_name_character(char c) {
  return kNameCharacters[static_cast<uint8_t>(c)];
}

constexpr bool is_quote(char c) {
  return c == '\'' || c == '"';
}

// Whether a byte of UTF-8 is the first of its character.
constexpr bool begins_character(char c) {
  return (c & 0xC0) != 0x80;
}

// Whether a text is all printable ASCII. Without an early exit, the loop is vectorized.
inline bool is_plain(std::string_view text) {
  uint8_t others = 0;
  for (const char c : text) others |= static_cast<uint8_t>(c < ' ' || c > '~');
  return others == 0;
}

inline size_t count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), begins_character);
}

inline std::string_view without_final_spaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

inline bool is_digits(std::string_view word) {
  return !word.empty() && std::all_of(word.begin(), word.end(), is_digit);
}

inline bool is_level_number(std::string_view word) {
  return word.size() <= 2 && is_digits(word);
}

inline bool same_word(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return upper(x) == upper(y); });
}

template <size_t... kSizes>
bool is_one_of(std::string_view word, const char (&... words)[kSizes]) {
  return ((word.size() == kSizes - 1 && same_word(word, {words, kSizes - 1})) || ...);
}

// Documents and web pages leave other spaces than ASCII's in pasted text, and characters that do
// not show at all, such as byte order marks. These give the length of one that a text begins with,
// or 0.
size_t other_space_length(std::string_view text);
size_t invisible_length(std::string_view text);

// The length of the unreplaced :TAG: or (TAG) that a text begins with, or 0.
size_t tag_length(std::string_view text);

bool is_data_name(std::string_view word);

enum class Clause {
  BlankWhenZero,
  ByteLength,
  DateFormat,
  Depending,
  Dynamic,
  Indexed,
  Is,  // before EXTERNAL, GLOBAL or TYPEDEF
  Justified,
  Key,
  Occurs,
  Picture,
  Redefines,
  Scope,  // EXTERNAL, GLOBAL and VOLATILE, which mean nothing in a file
  Sign,
  Synchronized,
  Type,
  Typedef,
  Usage,
  Value,
};

// The clause that a word begins.
std::optional<Clause> clause_of(std::string_view word);

std::optional<Usage> usage_of(std::string_view word);

// Whether a word is a usage that IBM's compiler does not reserve, so that items may bear it.
bool is_other_compilers_usage(std::string_view word);

}  // namespace cobol_fdw::copybook
