// Numeric-edited fields, such as $$,$$9.99CR. Each character must be one that the picture could
// have put in its place, since a digit's worth comes from its place alone.

#include <algorithm>
#include <vector>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/digit_reader.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::Field;

enum class Role : uint8_t {
  Digit,       // 9, Z, *, and each floating symbol but the first
  FloatStart,  // the first floating symbol
  Insertion,   // B, 0, / and the thousands separator
  Point,
  Currency,
  Sign,
  Credit,     // the first letter of CR or DB
  CreditEnd,  // and the second
};

struct Place {
  Role role;
  char shown;  // the character that the symbol stands for
};

// The symbol that floats, or 0.
char floating_symbol(std::string_view symbols) {
  for (const char symbol : {'$', '+', '-'}) {
    if (std::count(symbols.begin(), symbols.end(), symbol) > 1) return symbol;
  }
  return 0;
}

Place place_of(const Field& field, size_t position, char floating) {
  const char symbol = field.symbols[position];
  if (symbol == floating) {
    return {position == field.symbols.find(floating) ? Role::FloatStart : Role::Digit, symbol};
  }
  switch (symbol) {
    case '9':
    case 'Z':
    case '*':
      return {Role::Digit, symbol};
    case '$':
      return {Role::Currency, symbol};
    case '+':
    case '-':
      return {Role::Sign, symbol};
    case 'C':
    case 'D':
      return {Role::Credit, symbol};
    case 'R':
      return {Role::CreditEnd, 'R'};
    case 'b':
      return {Role::CreditEnd, 'B'};
    case 'B':
      return {Role::Insertion, ' '};
    default:
      return {symbol == field.decimal_point ? Role::Point : Role::Insertion, symbol};
  }
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

class EditedReader final : public DigitReader {
 public:
  EditedReader(const Field& field, const std::string& encoding)
      : numerals_(field, encoding),
        symbols_(field.symbols),
        floating_(floating_symbol(symbols_)),
        fill_(symbols_.find('*') == symbols_.npos ? ' ' : '*'),
        may_hide_zero_(field.blank_when_zero || symbols_.find('9') == symbols_.npos) {
    for (size_t i = 0; i < symbols_.size(); ++i) {
      places_.push_back(place_of(field, i, floating_));
      if (places_.back().role == Role::Digit) ++digits_;
    }
  }

  void read(const Cells& cells, Values& out) const override {
    if (digits_ <= std::numeric_limits<int64_t>::digits10) {
      read_each(cells, out, [&](const uint8_t* bytes) { return read_one<int64_t>(bytes); });
    } else {
      read_each(cells, out, [&](const uint8_t* bytes) { return read_one<Int128>(bytes); });
    }
  }

  Explanation explain(Bytes bytes) const override {
    std::string picture = symbols_;
    std::replace(picture.begin(), picture.end(), 'b', 'B');
    return {ErrorKind::InvalidValue, "invalid edited number",
            concat("Character ", read_one<Int128>(bytes.data()).position,
                   " does not fit the picture ", picture, "."),
            "Check the options encoding and decimal_point. To see the field's characters, give "
            "the column the type text and a picture option of X's."};
  }

  Int128 largest() const override { return kPowersOfTen[digits_] - 1; }

 private:
  struct Progress {
    bool started = false;  // the suppressed zeros are over
    bool floated = false;
    bool any_digit = false;
    bool negative = false;
  };

  template <typename Number>
  Reading read_one(const uint8_t* bytes) const {
    if (may_hide_zero_ && is_hidden_zero(bytes)) return {};
    Progress progress;
    Number magnitude = 0;
    for (size_t i = 0; i < places_.size(); ++i) {
      const char c = numerals_.at(bytes, i);
      if (places_[i].role == Role::Digit && is_digit(c)) {
        magnitude = magnitude * 10 + (c - '0');
        progress.started = progress.any_digit = true;
      } else if (!takes(places_[i], c, progress)) {
        return Reading::malformed_at(i);
      }
    }
    if (!progress.any_digit) return Reading::malformed_at(places_.size() - 1);
    if (floating_ == '+' && !progress.floated) return Reading::malformed_at(symbols_.find('+'));
    return Reading::of(magnitude, progress.negative);
  }

  // All spaces, or asterisks in every digit's place and nothing foreign in the others.
  bool is_hidden_zero(const uint8_t* bytes) const {
    for (size_t i = places_.size(); i-- > 0;) {
      const char c = numerals_.at(bytes, i);
      const bool is_kept =
          fill_ == '*' && places_[i].role != Role::Digit && (c == places_[i].shown || c == ' ');
      if (c != fill_ && !is_kept) return false;
    }
    return true;
  }

  // For any character but a digit in a digit's place.
  bool takes(Place place, char c, Progress& progress) const {
    switch (place.role) {
      case Role::Insertion:
        return c == place.shown || takes_before_digits(c, progress);
      case Role::Digit:
      case Role::FloatStart:
        return takes_before_digits(c, progress);
      case Role::Point:
        progress.started = true;
        return c == place.shown;
      case Role::Currency:
        return c == '$';
      case Role::Sign:
        progress.negative = c == '-';
        return c == '+' || c == '-' || (c == ' ' && place.shown == '-');
      case Role::Credit:
        progress.negative = c == place.shown;
        return progress.negative || c == ' ';
      case Role::CreditEnd:
        return c == (progress.negative ? place.shown : ' ');
    }
    return false;
  }

  bool takes_before_digits(char c, Progress& progress) const {
    if (progress.started) return false;
    if (c == fill_) return true;
    const bool floats = floating_ == '$' ? c == '$' : floating_ != 0 && (c == '+' || c == '-');
    progress.started = progress.floated = floats;
    progress.negative = progress.negative || c == '-';
    return floats;
  }

  Numerals numerals_;
  std::string symbols_;
  char floating_;
  char fill_;  // what stands for a suppressed zero
  bool may_hide_zero_;
  std::vector<Place> places_;
  int digits_ = 0;
};

}  // namespace

DigitReaderPtr edited_reader(const Field& field, const ValueOptions& options) {
  return std::make_unique<EditedReader>(field, options.encoding.value());
}

}  // namespace cobol_fdw::decode
