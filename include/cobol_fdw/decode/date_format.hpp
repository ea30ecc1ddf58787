#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace cobol_fdw::decode {

// A date and time as written, which need not exist.
struct DateParts {
  int century = 0;
  int year = 1;
  int month = 1;
  int day = 1;
  int day_of_year = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int microsecond = 0;
  int half_day = 0;               // stands for AM or PM in a format; the hour shows which
  bool has_finer_digits = false;  // a fraction of a microsecond
};

// The year that two digits stand for, among the hundred from `first_year` on. Where that is not
// set, the years that could as well be past as future have none.
std::optional<int> full_year(int short_year, std::optional<int> first_year);

// The hint for a two-digit year that full_year() refuses.
inline constexpr const char* kFirstYearHint =
    "Set the option first_year to the first of the hundred years that the field can mean, such as "
    "'1930' for births or '1990' for due dates.";

// A to_timestamp pattern that consists of numbers and punctuation, and C for the centuries since
// 1900. Where to_timestamp would guess, at text that is missing or left over, this does not match.
class DateFormat {
 public:
  enum class Punctuation {
    Any,      // as in to_timestamp, one mark matches another
    Exact,    // for the standard spellings, which alone may have HH12 and AM
    Dropped,  // for numbers, which have none
  };

  // Returns nothing for a pattern with more than numbers and punctuation, such as a month's name.
  static std::optional<DateFormat> compile(std::string_view pattern, Punctuation punctuation);

  static bool is_mark(char c);

  // How many digits a number has in any pattern, even one that does not compile.
  static size_t digits_in(std::string_view pattern);

  // Whether any pattern has this keyword, such as "YY", other than as part of a longer one.
  static bool has_keyword(std::string_view pattern, std::string_view name);

  // Sets the parts if the text matches. The year is in full unless lacks_century().
  bool match(std::string_view text, DateParts& parts) const;

  // The inverse of match() for a format whose punctuation is exact or dropped, and which has no AM.
  // It takes the year in full. Returns the end of the text, or null if a part has too many digits.
  char* spell(DateParts parts, std::span<char> room) const;

  bool has(int DateParts::*part) const;

  bool lacks_century() const { return has_short_year_ && !has_century_; }

  // The digits of a fraction of a second.
  int decimal_places() const;

  struct Element {
    int DateParts::*part = nullptr;  // null for punctuation
    size_t width = 1;
    size_t least_width = 1;
    char mark = 0;  // 0 for any
  };

  const std::vector<Element>& elements() const { return elements_; }

 private:
  void allow_short_numbers();

  std::vector<Element> elements_;
  bool has_short_year_ = false;
  bool has_century_ = false;
};

}  // namespace cobol_fdw::decode
