#include "cobol_fdw/copybook/literal.hpp"

#include <unicode/uchar.h>
#include <unicode/ustring.h>

#include <charconv>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

using Kind = Literal::Kind;

constexpr size_t kLongestPrefix = 2;

size_t prefix_length(std::string_view text) {
  const std::string_view start = text.substr(0, kLongestPrefix + 1);
  return std::find_if(start.begin(), start.end(), is_quote) - start.begin();
}

Literal make(Kind kind, std::string text, bool is_repeated = false) {
  return {kind, std::move(text), {}, is_repeated};
}

// The value of the hexadecimal digits that a text begins with.
uint32_t hex_number(std::string_view text, size_t digits, std::string_view literal) {
  const char* end = text.data() + std::min(text.size(), digits);
  uint32_t number = 0;
  if (text.size() < digits || std::from_chars(text.data(), end, number, 16).ptr != end) {
    throw Error(ErrorKind::Copybook, concat("invalid hexadecimal literal ", excerpt(literal)))
        .with_detail(concat("It must have hexadecimal digits in groups of ", digits, "."));
  }
  return number;
}

// Reads groups of hexadecimal digits as the units of a string.
template <typename String>
String from_hex(std::string_view digits, std::string_view literal) {
  using Unit = typename String::value_type;
  constexpr size_t kWidth = 2 * sizeof(Unit);
  String units;
  for (size_t at = 0; at < digits.size(); at += kWidth) {
    units += static_cast<Unit>(hex_number(digits.substr(at), kWidth, literal));
  }
  return units;
}

Error not_unicode(std::string_view literal) {
  return {ErrorKind::Copybook, concat("literal ", excerpt(literal), " is not valid Unicode")};
}

std::string to_utf8(const std::u16string& units, std::string_view literal) {
  std::string text(3 * units.size(), '\0');
  int32_t size = 0;
  UErrorCode status = U_ZERO_ERROR;
  u_strToUTF8(text.data(), static_cast<int32_t>(text.size()), &size, units.data(),
              static_cast<int32_t>(units.size()), &status);
  if (U_FAILURE(status)) throw not_unicode(literal);
  text.resize(size);
  return text;
}

// A U literal has the escapes \uhhhh and \U00hhhhhh, and a doubled backslash for a plain one.
std::string unescaped(std::string_view rest, std::string_view literal) {
  std::string text;
  while (!rest.empty()) {
    const size_t digits = rest.starts_with("\\u") ? 4 : rest.starts_with("\\U") ? 8 : 0;
    if (digits == 0) {
      text += rest[0];
      rest.remove_prefix(rest.starts_with("\\\\") ? 2 : 1);
      continue;
    }
    rest.remove_prefix(2);
    const uint32_t character = hex_number(rest, digits, literal);
    if (character > UCHAR_MAX_VALUE || U_IS_SURROGATE(character)) throw not_unicode(literal);
    uint8_t bytes[U8_MAX_LENGTH];
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, character);
    text.append(bytes, bytes + size);
    rest.remove_prefix(digits);
  }
  return text;
}

std::optional<Literal> figurative_constant(std::string_view word) {
  if (is_one_of(word, "ZERO", "ZEROS", "ZEROES")) return make(Kind::Number, "0", true);
  if (is_one_of(word, "SPACE", "SPACES")) return make(Kind::Text, " ", true);
  if (is_one_of(word, "QUOTE", "QUOTES")) return make(Kind::Text, "\"", true);
  if (is_one_of(word, "HIGH-VALUE", "HIGH-VALUES")) return make(Kind::Bytes, "\xFF", true);
  if (is_one_of(word, "LOW-VALUE", "LOW-VALUES", "NULL", "NULLS")) {
    return make(Kind::Bytes, std::string(1, '\0'), true);
  }
  return std::nullopt;
}

// Removes a leading sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<Literal> number(std::string_view word, char decimal_point) {
  std::string_view mantissa = word.substr(0, word.find_first_of("Ee"));
  std::string_view exponent = word.substr(mantissa.size());
  const bool negative = take_sign(mantissa);
  const size_t point = mantissa.find(decimal_point);
  const bool has_point = point != std::string_view::npos;
  const std::string_view fraction = has_point ? mantissa.substr(point + 1) : "";
  std::string digits = concat(mantissa.substr(0, point), fraction);
  if (!is_digits(digits) || (has_point && fraction.empty())) return std::nullopt;

  auto scale = static_cast<int64_t>(fraction.size());
  if (!exponent.empty()) {
    exponent.remove_prefix(1);
    const bool shrinks = take_sign(exponent);
    // Without a point the word is a name, such as 1E1.
    if (!has_point || !is_digits(exponent) || exponent.size() > 2) return std::nullopt;
    scale += (shrinks ? 1 : -1) * std::stoi(std::string(exponent));
  }
  for (; scale < 0; ++scale) digits += '0';
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.size() > kMaxDigits || scale > kMaxDigits) {
    throw Error(ErrorKind::Copybook,
                concat("number ", excerpt(word), " has more than ", kMaxDigits, " digits"));
  }

  Literal literal = make(Kind::Number, std::string(word.substr(word.starts_with('+') ? 1 : 0)));
  for (const char digit : digits) {
    literal.number.unscaled = literal.number.unscaled * 10 + (negative ? '0' - digit : digit - '0');
  }
  literal.number.scale = static_cast<int>(scale);
  return literal;
}

}  // namespace

bool begins_literal(std::string_view text) {
  const size_t length = prefix_length(text);
  return length < text.size() && length <= kLongestPrefix &&
         is_one_of(text.substr(0, length), "", "X", "Z", "N", "NX", "G", "U", "UX");
}

size_t literal_length(std::string_view text) {
  const size_t start = prefix_length(text);
  for (size_t at = start + 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] != text[start]) continue;
    if (++at == text.size() || text[at] != text[start]) return at;
  }
  return 0;
}

Literal quoted_literal(std::string_view text) {
  const std::string_view prefix = text.substr(0, prefix_length(text));
  const std::string_view body = text.substr(prefix.size() + 1, text.size() - prefix.size() - 2);
  if (is_one_of(prefix, "X", "UX")) return make(Kind::Bytes, from_hex<std::string>(body, text));
  if (same_word(prefix, "NX")) {
    return make(Kind::Text, to_utf8(from_hex<std::u16string>(body, text), text));
  }

  std::string value;
  for (size_t at = 0; at < body.size(); at += body[at] == text.back() ? 2 : 1) value += body[at];
  if (same_word(prefix, "Z")) value += '\0';
  if (same_word(prefix, "U")) value = unescaped(value, text);
  return make(Kind::Text, std::move(value));
}

std::optional<Literal> word_literal(std::string_view word, char decimal_point) {
  if (auto constant = figurative_constant(word)) return constant;
  return number(word, decimal_point);
}

Literal repeated(Literal literal) {
  if (literal.text.empty())
    throw Error(ErrorKind::Copybook, "ALL needs a literal that is not empty");
  // ALL 9 fills its field with the character.
  if (literal.kind == Kind::Number && !literal.repeated) literal.kind = Kind::Text;
  literal.repeated = true;
  return literal;
}

}  // namespace cobol_fdw::copybook
