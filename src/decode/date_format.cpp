#include "cobol_fdw/decode/date_format.hpp"

#include <algorithm>
#include <string>

#include "cobol_fdw/base/decimal.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::decode {
namespace {

constexpr size_t kMicrosecondDigits = 6;

struct Keyword {
  std::string_view name;
  size_t digits;
  int DateParts::*part = nullptr;  // null if only the server reads it
};

// Each keyword comes before the shorter ones with which it begins.
constexpr Keyword kKeywords[] = {
    {"YYYY", 4, &DateParts::year},
    {"YYY", 3},
    {"YY", 2, &DateParts::year},
    {"CC", 2},
    {"C", 1, &DateParts::century},
    {"MM", 2, &DateParts::month},
    {"DDD", 3, &DateParts::day_of_year},
    {"DD", 2, &DateParts::day},
    {"HH24", 2, &DateParts::hour},
    {"HH12", 2, &DateParts::hour},
    {"HH", 2},
    {"AM", 0, &DateParts::half_day},
    {"PM", 0},
    {"A.M.", 0},
    {"P.M.", 0},
    {"MI", 2, &DateParts::minute},
    {"SSSSS", 5},
    {"SSSS", 5},
    {"SS", 2, &DateParts::second},
    {"MS", 3, &DateParts::microsecond},
    {"US", 6, &DateParts::microsecond},
    {"FF1", 1, &DateParts::microsecond},
    {"FF2", 2, &DateParts::microsecond},
    {"FF3", 3, &DateParts::microsecond},
    {"FF4", 4, &DateParts::microsecond},
    {"FF5", 5, &DateParts::microsecond},
    {"FF6", 6, &DateParts::microsecond},
    {"J", 7},
    {"FM", 0},
    {"FX", 0},
};

const Keyword* keyword_at(std::string_view pattern) {
  for (const Keyword& keyword : kKeywords) {
    if (pattern.starts_with(keyword.name)) return &keyword;
  }
  return nullptr;
}

// Calls `visit` with each keyword of a pattern, or else with null and the character that stands
// there. Quoted text is passed over.
template <typename Visit>
void for_each_keyword(std::string_view pattern, Visit visit) {
  const std::string upper = to_upper(pattern);
  bool is_quoted = false;
  for (std::string_view rest = upper; !rest.empty();) {
    const Keyword* keyword = is_quoted ? nullptr : keyword_at(rest);
    if (rest[0] == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted) {
      visit(keyword, rest[0]);
    }
    rest.remove_prefix(keyword != nullptr ? keyword->name.size() : 1);
  }
}

// Takes AM or PM off the text, and moves the hour to the 24-hour clock. Db2 writes 00:00 AM too.
bool take_half_day(std::string_view& text, DateParts& parts) {
  const std::string letters = to_upper(text.substr(0, 2));
  const bool is_pm = letters == "PM";
  if ((!is_pm && letters != "AM") || parts.hour > 12) return false;
  if (parts.hour == 0 && (is_pm || parts.minute != 0)) return false;
  parts.hour = parts.hour % 12 + (is_pm ? 12 : 0);
  text.remove_prefix(2);
  return true;
}

// Takes up to `most` digits off the text, and returns how many.
size_t take_number(std::string_view& text, size_t most, int& number) {
  size_t count = 0;
  int value = 0;
  for (most = std::min(most, text.size()); count < most && is_digit(text[count]); ++count) {
    value = value * 10 + (text[count] - '0');
  }
  number = value;
  text.remove_prefix(count);
  return count;
}

}  // namespace

std::optional<int> full_year(int short_year, std::optional<int> first_year) {
  constexpr int kUsualFirstYear = 1970;
  constexpr int kUsualLastYear = 2039;
  const int first = first_year.value_or(kUsualFirstYear);
  const int year = first + (short_year + 100 - first % 100) % 100;
  return first_year || year <= kUsualLastYear ? std::optional(year) : std::nullopt;
}

std::optional<DateFormat> DateFormat::compile(std::string_view pattern, Punctuation punctuation) {
  DateFormat format;
  const std::string upper = to_upper(pattern);
  for (std::string_view rest = upper; !rest.empty();) {
    const bool is_quoted_t = rest.starts_with("\"T\"");
    if (is_quoted_t || is_mark(rest[0])) {
      const char mark = is_quoted_t ? 'T' : punctuation == Punctuation::Exact ? rest[0] : '\0';
      if (punctuation != Punctuation::Dropped) format.elements_.push_back({.mark = mark});
      rest.remove_prefix(is_quoted_t ? 3 : 1);
      continue;
    }
    const Keyword* keyword = keyword_at(rest);
    if (keyword == nullptr || keyword->part == nullptr || format.has(keyword->part)) {
      return std::nullopt;
    }
    const bool is_of_half_day = keyword->name == "HH12" || keyword->name == "AM";
    if (is_of_half_day && punctuation != Punctuation::Exact) return std::nullopt;
    format.elements_.push_back({keyword->part, keyword->digits, keyword->digits});
    if (keyword->name == "YY") format.has_short_year_ = true;
    rest.remove_prefix(keyword->name.size());
  }
  format.has_century_ = format.has(&DateParts::century);
  const bool has_rival_days = format.has(&DateParts::day_of_year) &&
                              (format.has(&DateParts::month) || format.has(&DateParts::day));
  if (has_rival_days || (format.has_century_ && !format.has_short_year_)) return std::nullopt;
  format.allow_short_numbers();
  return format;
}

// A number that punctuation sets apart may lack its leading zeros, as in 1/2/2024. A year may not.
void DateFormat::allow_short_numbers() {
  for (size_t i = 0; i < elements_.size(); ++i) {
    const bool stands_alone = elements_.size() > 1 && (i == 0 || !elements_[i - 1].part) &&
                              (i + 1 == elements_.size() || !elements_[i + 1].part);
    if (stands_alone && elements_[i].part != &DateParts::year) elements_[i].least_width = 1;
  }
}

bool DateFormat::is_mark(char c) {
  return c == '-' || c == '/' || c == '.' || c == ':' || c == ' ' || c == ',' || c == ';' ||
         c == '_';
}

size_t DateFormat::digits_in(std::string_view pattern) {
  size_t digits = 0;
  for_each_keyword(pattern, [&](const Keyword* keyword, char c) {
    digits += keyword != nullptr ? keyword->digits : is_mark(c) ? 0 : 1;
  });
  return digits;
}

bool DateFormat::has_keyword(std::string_view pattern, std::string_view name) {
  bool found = false;
  for_each_keyword(pattern, [&](const Keyword* keyword, char) {
    found = found || (keyword != nullptr && keyword->name == name);
  });
  return found;
}

bool DateFormat::match(std::string_view text, DateParts& parts) const {
  parts = {};
  for (const Element& element : elements_) {
    if (element.part == nullptr) {
      if (text.empty() || !(element.mark != 0 ? text[0] == element.mark : is_mark(text[0]))) {
        return false;
      }
      text.remove_prefix(1);
      continue;
    }
    if (element.part == &DateParts::half_day) {
      if (!take_half_day(text, parts)) return false;
      continue;
    }
    const size_t digits = take_number(text, element.width, parts.*element.part);
    if (digits < element.least_width) return false;
    if (element.part != &DateParts::microsecond) continue;
    parts.microsecond *= static_cast<int>(kPowersOfTen[kMicrosecondDigits - digits]);
    if (digits == kMicrosecondDigits && &element == &elements_.back()) {
      // Db2 keeps up to twelve decimal places.
      int finer = 0;
      take_number(text, kMicrosecondDigits, finer);
      parts.has_finer_digits = finer != 0;
    }
  }
  if (!text.empty()) return false;
  if (has_century_) parts.year += 1900 + 100 * parts.century;
  return true;
}

char* DateFormat::spell(DateParts parts, std::span<char> room) const {
  parts.century = parts.year / 100 - 19;
  if (has_short_year_) parts.year %= 100;
  char* next = room.data();
  for (const Element& element : elements_) {
    if (element.width > static_cast<size_t>(room.data() + room.size() - next)) return nullptr;
    if (element.part == nullptr) {
      *next++ = element.mark;
      continue;
    }
    int number = parts.*element.part;
    if (number < 0) return nullptr;
    if (element.part == &DateParts::microsecond) {
      number /= static_cast<int>(kPowersOfTen[kMicrosecondDigits - element.width]);
    }
    for (size_t i = element.width; i-- > 0; number /= 10)
      next[i] = static_cast<char>('0' + number % 10);
    if (number != 0) return nullptr;
    next += element.width;
  }
  return next;
}

bool DateFormat::has(int DateParts::*part) const {
  return std::any_of(elements_.begin(), elements_.end(),
                     [&](const Element& element) { return element.part == part; });
}

int DateFormat::decimal_places() const {
  const bool ends_in_fraction =
      !elements_.empty() && elements_.back().part == &DateParts::microsecond;
  return ends_in_fraction ? static_cast<int>(elements_.back().width) : 0;
}

}  // namespace cobol_fdw::decode
