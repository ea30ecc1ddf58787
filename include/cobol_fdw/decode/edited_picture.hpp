#pragma once

#include <cstdint>
#include <vector>

#include "cobol_fdw/layout/field.hpp"

namespace cobol_fdw::decode {

// The characters that a numeric-edited picture, such as $$,$$9.99CR, can put in each place. A
// digit's worth comes from its place alone, so anything else must be refused.
class EditedPicture {
 public:
  // What the characters so far have shown, as a set of these flags.
  using Progress = uint8_t;
  static constexpr Progress kStarted = 1;  // the suppressed zeros are over
  static constexpr Progress kFloated = 2;
  static constexpr Progress kAnyDigit = 4;
  static constexpr Progress kNegative = 8;
  static constexpr Progress kRefused = 16;

  explicit EditedPicture(const layout::Field& field);

  bool operator==(const EditedPicture&) const = default;

  size_t size() const { return places_.size(); }
  bool holds_digit(size_t position) const { return places_[position].role == Role::Digit; }

  // After this character in this place.
  Progress step(Progress progress, size_t position, char c) const;

  // Whether the last character's progress makes a number.
  bool is_complete(Progress progress) const {
    const Progress needed = kAnyDigit | (floating_ == '+' ? kFloated : 0);
    return (progress & (needed | kRefused)) == needed;
  }

  // Whether this character may be part of a zero that shows no digit: all spaces, or asterisks.
  bool hides_zero(size_t position, char c) const;

 private:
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

    bool operator==(const Place&) const = default;
  };

  Place place_of(const layout::Field& field, size_t position) const;
  Progress step_before_digits(Progress progress, char c) const;

  char floating_ = 0;  // the sign or currency symbol that floats
  char fill_;          // what stands for a suppressed zero
  bool may_hide_zero_;
  std::vector<Place> places_;
};

}  // namespace cobol_fdw::decode
