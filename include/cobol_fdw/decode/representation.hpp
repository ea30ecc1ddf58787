#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <vector>

#include "cobol_fdw/layout/field.hpp"
#include "cobol_fdw/options/options.hpp"

// How numbers and dates are stored, as far as the decoders and the encoders both need to know it.
namespace cobol_fdw::decode {

// The server counts days and microseconds from here.
constexpr std::chrono::sys_days kEpoch = std::chrono::year(2000) / 1 / 1;
constexpr int64_t kDay = std::chrono::microseconds(std::chrono::days(1)).count();
constexpr int kMaxPlaces = 6;  // of a second

// From here on, a double may pass a hex float with a fraction off as a whole number.
constexpr double kLeastCoarse = 0x1p48;

inline bool is_little_endian(const layout::Field& binary, ByteOrder order) {
  return binary.little_endian || order == ByteOrder::Little ||
         (order == ByteOrder::Mixed && binary.native_order);
}

// The usual bytes of a zoned number. For a national one, they are the low bytes of its units.
struct ZonedBytes {
  uint8_t zero = 0;
  uint8_t space = 0;
  uint8_t plus = 0;  // these two are separate signs
  uint8_t minus = 0;
  // Each digit with a sign, or 0 where the encoding has no single byte for that.
  std::array<uint8_t, 10> positive = {};
  std::array<uint8_t, 10> negative = {};
};
const ZonedBytes& zoned_bytes(const layout::Field& field, const ValueOptions& options);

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

  size_t size() const { return symbols_.size(); }
  bool holds_digit(size_t position) const { return symbols_[position].role == Role::Digit; }

  // The progress after this character in this position.
  Progress step(Progress progress, size_t position, char c) const;

  // Whether the last character's progress makes a number.
  bool is_complete(Progress progress) const {
    const Progress needed = kAnyDigit | (floating_ == '+' ? kFloated : 0);
    return (progress & (needed | kRefused)) == needed;
  }

  // Whether this character may be part of a zero that shows no digit: all spaces, or asterisks.
  bool hides_zero(size_t position, char c) const;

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

  struct Symbol {
    Role role;
    char shown;  // the character that the symbol stands for

    bool operator==(const Symbol&) const = default;
  };

  const std::vector<Symbol>& symbols() const { return symbols_; }
  char floating() const { return floating_; }
  char fill() const { return fill_; }
  bool may_hide_zero() const { return may_hide_zero_; }

 private:
  Symbol symbol_at(const layout::Field& field, size_t position) const;
  Progress step_before_digits(Progress progress, char c) const;

  char floating_ = 0;  // the sign or currency symbol that floats
  char fill_;          // what stands for a suppressed zero
  bool may_hide_zero_;
  std::vector<Symbol> symbols_;
};

}  // namespace cobol_fdw::decode
