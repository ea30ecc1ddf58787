#pragma once

#include <cstdint>
#include <optional>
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
  bool has_finer_digits = false;  // a fraction of a microsecond
};

// A to_timestamp pattern that consists of numbers and punctuation, and C for the centuries since
// 1900. Where to_timestamp would guess, at text that is missing or left over, this does not match.
class DateFormat {
 public:
  enum class Punctuation {
    Any,  // as in to_timestamp, one mark matches another
    Exact,
    Dropped,  // for numbers, which have none
  };

  // Nothing for a pattern that has anything else, such as the name of a month.
  static std::optional<DateFormat> compile(std::string_view pattern, Punctuation punctuation);

  // How many digits a number has in any pattern, even one that does not compile.
  static size_t digits_in(std::string_view pattern);

  // Sets the parts, the year among them in full, if the text matches.
  bool match(std::string_view text, DateParts& parts) const;

  bool has(int DateParts::*part) const;

  // The digits of a fraction of a second.
  int decimal_places() const;

 private:
  struct Element {
    int DateParts::*part = nullptr;  // null for punctuation
    size_t width = 1;
    size_t least_width = 1;
    char mark = 0;  // 0 for any
  };

  void allow_short_numbers();

  std::vector<Element> elements_;
  bool has_short_year_ = false;
  bool has_century_ = false;
};

}  // namespace cobol_fdw::decode
