#include "cobol_fdw/copybook/picture.hpp"

#include <charconv>

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

// Compilers stop at about 250 positions for an edited number, and at 50 symbols for any picture.
constexpr uint64_t kLongestNumber = 255;

constexpr size_t npos = std::string_view::npos;

bool is_among(char symbol, std::string_view symbols) {
  return std::find(symbols.begin(), symbols.end(), symbol) != symbols.end();
}

bool has_only(std::string_view text, std::string_view symbols) {
  return std::all_of(text.begin(), text.end(), [&](char c) { return is_among(c, symbols); });
}

bool has_any(std::string_view text, std::string_view symbols) {
  return std::any_of(text.begin(), text.end(), [&](char c) { return is_among(c, symbols); });
}

int count(std::string_view text, char symbol) {
  return static_cast<int>(std::count(text.begin(), text.end(), symbol));
}

class PictureParser {
 public:
  PictureParser(std::string_view text, std::optional<DecimalPoint> decimal_point)
      : point_is_known_(decimal_point.has_value()) {
    picture_.text = to_upper(text);
    picture_.decimal_point = decimal_point == DecimalPoint::Comma ? ',' : '.';
  }

  Picture parse() && {
    read_symbols();
    // With every symbol repeated 0 times, an item is an empty text.
    if ((used_.empty() && !picture_.text.empty()) || has_any(used_, "XANGU")) {
      describe_text();
    } else if (length_ > kLongestNumber) {
      throw has_only(used_, "S9VP")
          ? too_many_digits()
          : invalid(concat("An edited number has at most ", kLongestNumber, " positions."));
    } else if (has_only(used_, "S9VP")) {
      describe_number();
    } else if (has_any(used_, "E")) {
      describe_float();
    } else {
      describe_edited_number();
    }
    return std::move(picture_);
  }

 private:
  Error invalid(std::string detail) const {
    return Error(ErrorKind::Copybook, concat("invalid picture ", excerpt(picture_.text)))
        .with_detail(std::move(detail));
  }

  Error too_many_digits() const {
    return {ErrorKind::Copybook,
            concat("picture ", excerpt(picture_.text), " has more than ", kMaxDigits, " digits")};
  }

  // Reads a count in parentheses, if the text begins with one.
  uint64_t take_repeat(std::string_view& rest) const {
    if (!rest.starts_with('(')) return 1;
    const size_t close = rest.find(')');
    const std::string_view digits = rest.substr(1, close - 1);
    if (close == npos || !is_digits(digits)) throw invalid("Parentheses must hold a whole number.");
    rest.remove_prefix(close + 1);
    uint32_t repeat = UINT32_MAX;  // stays if the number is larger still
    std::from_chars(digits.data(), digits.data() + digits.size(), repeat);
    return repeat;
  }

  void read_symbols() {
    for (std::string_view rest = picture_.text; !rest.empty();) {
      const bool is_pair = rest.starts_with("CR") || rest.starts_with("DB");
      const char symbol = rest[0];
      if (!is_pair && !is_among(symbol, "9XSVPANGUZ*B0/,.+-$E")) {
        size_t length = 1;
        while (length < rest.size() && !begins_character(rest[length])) ++length;
        throw invalid(concat(quote(rest.substr(0, length)), " is not a picture symbol."));
      }
      rest.remove_prefix(is_pair ? 2 : 1);
      const uint64_t repeat = is_pair ? 1 : take_repeat(rest);
      if (repeat > 0 && !is_among(symbol, used_)) used_ += symbol;
      length_ += is_pair ? 2 : repeat;
      if (length_ > kLongestNumber) continue;
      symbols_.append(repeat, symbol);
      if (is_pair) symbols_ += symbol == 'C' ? 'R' : 'b';
    }
  }

  void describe_text() {
    if (has_only(used_, "XA9B0/")) {
      picture_.category = Category::Alphanumeric;
    } else if (has_only(used_, "NB0/")) {
      picture_.category = Category::National;
    } else if (has_only(used_, "GB")) {
      picture_.category = Category::Dbcs;
    } else if (has_only(used_, "U")) {
      picture_.category = Category::Utf8;
    } else {
      throw invalid("It mixes symbols of different kinds of data.");
    }
    if (length_ > kMaxRecordBytes) {
      throw Error(ErrorKind::LimitExceeded,
                  concat("picture ", excerpt(picture_.text), " is longer than the limit of ",
                         kMaxRecordBytes >> 20, " MiB for a record"));
    }
    picture_.positions = length_;
    if (has_any(used_, "0/") && length_ <= kLongestNumber) picture_.symbols = std::move(symbols_);
  }

  // Takes a 9 for each digit position, a V for the point, and the Ps.
  void set_digits(std::string_view shape) {
    picture_.digits = count(shape, '9');
    const int zeros = count(shape, 'P');
    if (picture_.digits == 0) throw invalid("It has no position for a digit.");
    if (count(shape, 'V') > 1) {
      throw invalid("It has more than one decimal point.")
          .with_hint(has_any(used_, ".,") ? "Check the option decimal_point." : "");
    }
    if (picture_.digits + zeros > kMaxDigits) throw too_many_digits();

    const size_t point = shape.find('V');
    const std::string ps(zeros, 'P');
    if (zeros == 0) {
      picture_.scale = point == npos ? 0 : count(shape.substr(point), '9');
    } else if (point == 0 ? shape.substr(1).starts_with(ps)
                          : point == npos && shape.starts_with(ps)) {
      picture_.scale = picture_.digits + zeros;
    } else if (shape.ends_with(point == npos ? ps : ps + 'V')) {
      picture_.scale = -zeros;
    } else {
      throw invalid("The Ps must stand together at one end, between the digits and the point.");
    }
  }

  void describe_number() {
    picture_.category = Category::Numeric;
    picture_.is_signed = symbols_.starts_with('S');
    const std::string_view shape = std::string_view(symbols_).substr(picture_.is_signed ? 1 : 0);
    if (has_any(shape, "S")) throw invalid("S can only be the first symbol.");
    set_digits(shape);
    picture_.positions = picture_.digits;
  }

  void keep_symbols(Category category) {
    picture_.category = category;
    picture_.is_signed = has_any(used_, "+-CD");
    std::erase_if(symbols_, [](char symbol) { return symbol == 'V' || symbol == 'P'; });
    picture_.positions = symbols_.size();
    picture_.symbols = std::move(symbols_);
  }

  void describe_float() {
    const size_t e = symbols_.find('E');
    const std::string_view exponent = std::string_view(symbols_).substr(e);
    std::string shape = symbols_.substr(1, e - 1);
    check_comma(shape);
    std::replace(shape.begin(), shape.end(), picture_.decimal_point, 'V');
    if (!has_only(symbols_.substr(0, 1), "+-") || !has_only(shape, "9V") ||
        !is_one_of(exponent, "E+99", "E-99")) {
      throw invalid("A floating-point picture has the form +9.99E+99.");
    }
    set_digits(shape);
    keep_symbols(Category::ExternalFloat);
  }

  // Only the program says DECIMAL-POINT IS COMMA, so a comma that does not look like a thousands
  // separator would be a guess.
  void check_comma(std::string_view shape) const {
    const size_t comma = shape.rfind(',');
    if (point_is_known_ || comma == npos || has_any(shape.substr(comma), ".V")) return;
    if (count(shape.substr(comma), '9') == 3 && !has_any(shape, ".")) return;
    throw Error(ErrorKind::Copybook,
                concat("the comma in picture ", excerpt(picture_.text), " may be a decimal point"))
        .with_hint(
            "Set the option decimal_point to 'comma' if the program says DECIMAL-POINT IS COMMA, "
            "and otherwise to 'period'.");
  }

  // The sign or currency symbol that is repeated, or 0.
  char floating_symbol() const {
    for (const char symbol : {'$', '+', '-'}) {
      if (count(symbols_, symbol) > 1) return symbol;
    }
    return 0;
  }

  void check_signs(char floating) const {
    if (has_any(used_, "S")) throw invalid("An edited number has +, -, CR or DB in place of S.");
    int signs = floating == '+' || floating == '-' ? 1 : 0;
    const size_t first_digit = symbols_.find_first_of("9Z*");
    const size_t last_digit = symbols_.find_last_of(concat("9Z*", floating));
    for (size_t at = 0; at < symbols_.size(); ++at) {
      const char symbol = symbols_[at];
      if (!is_among(symbol, "+-CD$")) continue;
      const bool is_leading = at < first_digit && symbol != 'C' && symbol != 'D';
      if (!is_leading && (symbol == floating || at < last_digit)) {
        throw invalid("A sign or currency symbol cannot stand among the digits.");
      }
      if (symbol != floating && symbol != '$') ++signs;
    }
    if (signs > 1) throw invalid("It has more than one sign.");
  }

  void describe_edited_number() {
    const char floating = floating_symbol();
    check_signs(floating);
    std::string shape = symbols_;
    if (floating != 0) shape.erase(shape.find(floating), 1);  // this one never holds a digit
    for (char& symbol : shape) {
      if (symbol == 'Z' || symbol == '*' || symbol == floating) symbol = '9';
    }
    check_comma(shape);
    std::replace(shape.begin(), shape.end(), picture_.decimal_point, 'V');
    std::erase_if(shape, [](char symbol) { return !is_among(symbol, "9VP"); });
    set_digits(shape);
    keep_symbols(Category::NumericEdited);
  }

  bool point_is_known_;
  Picture picture_;
  std::string used_;     // each symbol once
  std::string symbols_;  // with repeats written out, if length_ is at most kLongestNumber
  uint64_t length_ = 0;
};

}  // namespace

Picture parse_picture(std::string_view text, std::optional<DecimalPoint> decimal_point) {
  return PictureParser(text, decimal_point).parse();
}

}  // namespace cobol_fdw::copybook
