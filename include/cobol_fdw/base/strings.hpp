#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace cobol_fdw {

inline void append(std::string& out, std::string_view text) {
  out += text;
}

template <std::integral Number>
void append(std::string& out, Number number) {
  if constexpr (std::same_as<Number, char>) {
    out += number;
  } else {
    out += std::to_string(number);
  }
}

// Joins strings, characters and integers.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

// In double quotes, as messages give names.
std::string quote(std::string_view name);

// "1 byte", "2 bytes".
std::string count_of(size_t count, std::string_view noun);

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// These two change ASCII letters only, whatever the locale.
std::string to_upper(std::string_view text);
std::string to_lower(std::string_view text);

// Whether the text has nothing but ASCII letters, digits and these other characters.
bool is_word(std::string_view text, std::string_view others);
bool has_control_character(std::string_view text);

// As in URLs. Only letters, digits, "-._~" and the characters in `kept` are left as they are.
std::string percent_encoded(std::string_view text, std::string_view kept = "");
// A percent sign without two hexadecimal digits stands for itself.
std::string percent_decoded(std::string_view text);

std::string_view strip(std::string_view text);

// The stripped items of a comma-separated list.
std::vector<std::string> split_list(std::string_view list);

std::string join(const std::vector<std::string>& items, std::string_view separator);

// The candidate that takes the fewest edits to become the name. It is empty if each would need more
// than half of the letters changed, since such a name would only mislead.
std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace cobol_fdw
