#include "cobol_fdw/copybook/literal.hpp"

#include <unicode/unistr.h>

#include <charconv>

#include "cobol_fdw/base/strings.hpp"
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

// Reads groups of hexadecimal digits as the units of a string.
template <typename String>
String from_hex(std::string_view digits, std::string_view literal) {
  constexpr size_t kWidth = 2 * sizeof(typename String::value_type);
  String units;
  for (size_t at = 0; at < digits.size(); at += kWidth) {
    const std::string_view group = digits.substr(at, kWidth);
    uint16_t unit = 0;
    if (std::from_chars(group.data(), group.data() + group.size(), unit, 16).ptr !=
            group.data() + group.size() ||
        group.size() < kWidth) {
      throw Error(ErrorKind::Copybook, concat("invalid hexadecimal literal ", excerpt(literal)))
          .with_detail(concat("It must have hexadecimal digits in groups of ", kWidth, "."));
    }
    units += static_cast<typename String::value_type>(unit);
  }
  return units;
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
    // Without a point it is a name, such as 1E1.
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

  std::string value;
  if (same_word(prefix, "NX")) {
    const auto units = from_hex<std::u16string>(body, text);
    icu::UnicodeString(units.data(), static_cast<int32_t>(units.size())).toUTF8String(value);
    return make(Kind::Text, std::move(value));
  }
  for (size_t at = 0; at < body.size(); at += body[at] == text.back() ? 2 : 1) value += body[at];
  if (same_word(prefix, "Z")) value += '\0';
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
