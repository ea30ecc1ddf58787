#include "cobol_fdw/decode/edited_picture.hpp"

#include <algorithm>

namespace cobol_fdw::decode {

EditedPicture::EditedPicture(const layout::Field& field) {
  const auto count = [&](char symbol) {
    return std::count(field.symbols.begin(), field.symbols.end(), symbol);
  };
  for (const char symbol : {'$', '+', '-'}) {
    if (count(symbol) > 1) floating_ = symbol;
  }
  fill_ = count('*') > 0 ? '*' : ' ';
  may_hide_zero_ = field.blank_when_zero || count('9') == 0;
  for (size_t i = 0; i < field.symbols.size(); ++i) places_.push_back(place_of(field, i));
}

EditedPicture::Place EditedPicture::place_of(const layout::Field& field, size_t position) const {
  const char symbol = field.symbols[position];
  if (symbol == floating_) {
    return {position == field.symbols.find(symbol) ? Role::FloatStart : Role::Digit, symbol};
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

EditedPicture::Progress EditedPicture::step(Progress progress, size_t position, char c) const {
  const auto [role, shown] = places_[position];
  const auto unless_refused = [&](bool is_taken, Progress news = 0) -> Progress {
    return is_taken ? progress | news : kRefused;
  };
  if (progress == kRefused) return kRefused;
  switch (role) {
    case Role::Digit:
      if (c >= '0' && c <= '9') return progress | kStarted | kAnyDigit;
      return step_before_digits(progress, c);
    case Role::FloatStart:
      return step_before_digits(progress, c);
    case Role::Insertion:
      return c == shown ? progress : step_before_digits(progress, c);
    case Role::Point:
      return unless_refused(c == shown, kStarted);
    case Role::Currency:
      return unless_refused(c == shown);
    case Role::Sign:
      if (c == '-') return progress | kNegative;
      return unless_refused(c == '+' || (c == ' ' && shown == '-'));
    case Role::Credit:
      return c == shown ? progress | kNegative : unless_refused(c == ' ');
    case Role::CreditEnd:
      return unless_refused(c == ((progress & kNegative) != 0 ? shown : ' '));
  }
  return kRefused;
}

EditedPicture::Progress EditedPicture::step_before_digits(Progress progress, char c) const {
  if ((progress & kStarted) != 0) return kRefused;
  if (c == fill_) return progress;
  const bool floats = floating_ == '$' ? c == '$' : floating_ != 0 && (c == '+' || c == '-');
  if (!floats) return kRefused;
  return progress | kStarted | kFloated | (c == '-' ? kNegative : 0);
}

bool EditedPicture::hides_zero(size_t position, char c) const {
  // Among asterisks, the point and the signs may stay.
  const bool stays =
      fill_ == '*' && !holds_digit(position) && (c == places_[position].shown || c == ' ');
  return may_hide_zero_ && (c == fill_ || stays);
}

}  // namespace cobol_fdw::decode
