// The writers of exact numbers: zoned, packed, binary and numeric-edited.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/literal.hpp"
#include "cobol_fdw/decode/digit_reader.hpp"
#include "cobol_fdw/decode/representation.hpp"
#include "cobol_fdw/decode/words.hpp"
#include "cobol_fdw/encode/bits.hpp"
#include "cobol_fdw/encode/field_writer.hpp"
#include "cobol_fdw/encode/numeral_writer.hpp"

namespace cobol_fdw::encode {
namespace {

using decode::EditedPicture;
using decode::kWordBytes;
using decode::Status;
using layout::Field;
using layout::FieldKind;

constexpr uint32_t kEightDigits = 100'000'000;
constexpr uint64_t kFifteenDigits = 1'000'000'000'000'000;

// Each number below 10,000 with a digit to a nibble.
constexpr auto kPackedDigits = [] {
  std::array<uint16_t, 10'000> table{};
  for (unsigned n = 0; n < table.size(); ++n)
    table[n] = n / 1000 << 12 | n / 100 % 10 << 8 | n / 10 % 10 << 4 | n % 10;
  return table;
}();

inline uint32_t pack_eight(uint32_t number) {
  return uint32_t{kPackedDigits[number / 10'000]} << 16 | kPackedDigits[number % 10'000];
}

inline uint64_t pack_sixteen(uint64_t number) {
  return uint64_t{pack_eight(number / kEightDigits)} << 32 | pack_eight(number % kEightDigits);
}

// Takes the last bytes off a room, up to a word of them.
inline Room take_last_word(Room& room) {
  const Room last = room.last(std::min(room.size(), kWordBytes));
  room = room.first(room.size() - last.size());
  return last;
}

// Stores one digit in each byte, eight digits at a time.
template <typename Unsigned>
inline void put_digits(Unsigned magnitude, uint8_t zero, Room room) {
  for (; !room.empty(); magnitude /= kEightDigits) {
    uint64_t word = pack_eight(static_cast<uint32_t>(magnitude % kEightDigits));
    word = (word | word << 16) & 0x0000FFFF0000FFFF;
    word = (word | word << 8) & 0x00FF00FF00FF00FF;
    word = (word | word << 4) & decode::each_byte(0x0F);
    put_bits(word | decode::each_byte(zero), false, take_last_word(room));
  }
}

// Each kind of exact field has a function that stores a magnitude which is known to fit.

class Zoned {
 public:
  Zoned(const Field& field, const ValueOptions& options, Dialect dialect)
      : field_(field),
        bytes_(decode::zoned_bytes(field, options)),
        knows_signs_(bytes_.zero != '0' || options.zoned_signs || dialect != Dialect::Ibm) {}

  template <typename Unsigned>
  Status store(Unsigned magnitude, bool negative, Room room) const {
    const size_t digits = field_.digits;
    if (field_.blank_when_zero || field_.national) std::ranges::fill(room, bytes_.space);
    if (!field_.blank_when_zero || magnitude != 0) {
      const size_t first = field_.sign_separate && field_.sign_leading ? 1 : 0;
      put_digits(magnitude, bytes_.zero, room.subspan(first, digits));
      // Under BLANK WHEN ZERO, GnuCOBOL gives a V a byte at the end of the field.
      if (field_.blank_when_zero && room.size() == digits + 1) room.back() = bytes_.zero;
      if (field_.sign_separate) {
        room[field_.sign_leading ? 0 : digits] = negative ? bytes_.minus : bytes_.plus;
      } else if (field_.is_signed) {
        uint8_t& digit = room[field_.sign_leading ? 0 : digits - 1];
        const size_t plain =
            field_.sign_leading ? digit - bytes_.zero : static_cast<size_t>(magnitude % 10);
        digit = (negative ? bytes_.negative : bytes_.positive)[plain];
        if (!knows_signs_ || digit == 0) {
          digit = '?';
          return FieldWriter::kUnknownSign;
        }
      }
    }
    if (field_.national) widen(room, field_.little_endian);
    return Status::Ok;
  }

 private:
  Field field_;
  const decode::ZonedBytes& bytes_;
  bool knows_signs_;
};

class Packed {
 public:
  explicit Packed(const Field& field)
      : has_sign_(field.kind == FieldKind::Packed), plus_(field.is_signed ? 0xC : 0xF) {}

  template <typename Unsigned>
  Status store(Unsigned magnitude, bool negative, Room room) const {
    if (has_sign_) {
      const bool is_short = room.size() <= sizeof(uint32_t);
      const uint64_t digits =
          is_short ? pack_eight(static_cast<uint32_t>(magnitude))
                   : pack_sixteen(static_cast<uint64_t>(
                         room.size() <= kWordBytes ? magnitude : magnitude % kFifteenDigits));
      put_bits(digits << 4 | (plus_ + unsigned{negative}), false, take_last_word(room));
      if (room.empty()) return Status::Ok;
      magnitude /= kFifteenDigits;
    }
    for (; !room.empty(); magnitude /= 10 * kFifteenDigits) {
      put_bits(pack_sixteen(static_cast<uint64_t>(magnitude % (10 * kFifteenDigits))), false,
               take_last_word(room));
    }
    return Status::Ok;
  }

 private:
  bool has_sign_;
  uint8_t plus_;  // the minus sign, D, is one more than C
};

class Binary {
 public:
  Binary(const Field& field, ByteOrder order)
      : is_little_endian_(decode::is_little_endian(field, order)) {}

  Status store(UInt128 magnitude, bool negative, Room room) const {
    const UInt128 bits = negative ? 0 - magnitude : magnitude;
    const size_t low = std::min(room.size(), kWordBytes);
    put_bits(static_cast<uint64_t>(bits), is_little_endian_,
             is_little_endian_ ? room.first(low) : room.last(low));
    if (const size_t high = room.size() - low; high > 0) {
      put_bits(static_cast<uint64_t>(bits >> 64), is_little_endian_,
               is_little_endian_ ? room.last(high) : room.first(high));
    }
    return Status::Ok;
  }

 private:
  bool is_little_endian_;
};

class Edited {
 public:
  Edited(const Field& field, const std::string& encoding, Dialect dialect)
      : field_(field),
        picture_(field),
        numerals_(field, encoding),
        is_gnucobol_(dialect == Dialect::Gnucobol) {}

  template <typename Unsigned>
  Status store(Unsigned magnitude, bool negative, Room room) {
    text_.resize(picture_.size());
    if (magnitude == 0 && picture_.may_hide_zero()) {
      hide_zero();
    } else {
      put_digits(magnitude, '0', Room(digits_).first(field_.digits));
      edit(negative);
    }
    numerals_.put(text_, room);
    return Status::Ok;
  }

 private:
  using Role = EditedPicture::Role;

  void hide_zero() {
    const char fill = picture_.fill();
    for (size_t i = 0; i < text_.size(); ++i) {
      const auto [role, shown] = picture_.symbols()[i];
      text_[i] = role == Role::Point && fill == '*' ? shown : fill;
    }
  }

  static char sign_for(char symbol, bool negative) {
    if (symbol == '$') return symbol;
    return negative ? '-' : symbol == '+' ? '+' : ' ';
  }

  void edit(bool negative) {
    int next = 0;
    bool is_suppressing = false;
    bool has_started = false;
    // The floating symbol goes just before the first character that is not suppressed.
    const auto start_at = [&](size_t position) {
      if (!std::exchange(has_started, true) && is_suppressing && picture_.floating() != 0) {
        text_[position - 1] = sign_for(picture_.floating(), negative);
      }
    };
    for (size_t i = 0; i < text_.size(); ++i) {
      const auto [role, shown] = picture_.symbols()[i];
      char& c = text_[i] = shown;
      switch (role) {
        case Role::Digit: {
          const bool is_fraction = next >= field_.digits - field_.scale;
          const char digit = static_cast<char>(digits_[next++]);
          if (digit != '0' || shown == '9' || is_fraction) start_at(i);
          is_suppressing = true;
          c = has_started ? digit : picture_.fill();
          break;
        }
        case Role::FloatStart:
          is_suppressing = true;
          c = picture_.fill();
          break;
        case Role::Insertion:
          if (is_suppressing && !has_started && !keeps_insertion(shown)) c = picture_.fill();
          break;
        case Role::Point:
          start_at(i);
          break;
        case Role::Currency:
        case Role::Sign:
          c = sign_for(shown, negative);
          break;
        case Role::Credit:
        case Role::CreditEnd:
          if (!negative) c = ' ';
      }
    }
  }

  // GnuCOBOL leaves a zero or a slash standing among suppressed zeros.
  bool keeps_insertion(char shown) const {
    return is_gnucobol_ && picture_.floating() == 0 && (shown == '0' || shown == '/');
  }

  Field field_;
  EditedPicture picture_;
  NumeralWriter numerals_;
  bool is_gnucobol_;
  std::array<uint8_t, kMaxDigits> digits_ = {};
  std::string text_;
};

// Moves a number's decimal point to the field's, and checks its range.
template <typename Storage>
class ExactWriter final : public FieldWriter {
 public:
  ExactWriter(const Field& field, Storage storage)
      : storage_(std::move(storage)), scale_(field.scale) {
    const uint32_t bits = 8 * field.size - (field.is_signed ? 1 : 0);
    most_ = !field.full_range ? kPowersOfTen[field.digits] - 1
            : bits >= 127     ? decode::kLargestWide
                              : (Int128{1} << bits) - 1;
    least_ = !field.is_signed ? 0 : field.full_range ? -most_ - 1 : -most_;
  }

  Status put_decimal(Decimal number, Room room) override {
    Int128 digits = number.unscaled;
    if (number.scale != scale_ && digits != 0) {
      const int places = std::abs(scale_ - number.scale);
      if (scale_ > number.scale) {
        if (__builtin_mul_overflow(digits, kPowersOfTen[places], &digits))
          return Status::OutOfRange;
      } else if (places > kMaxDigits || digits % kPowersOfTen[places] != 0) {
        return Status::Inexact;
      } else {
        digits /= kPowersOfTen[places];
      }
    }
    if (digits < least_ || digits > most_) return Status::OutOfRange;
    const bool negative = digits < 0;
    const UInt128 magnitude = negative ? 0 - static_cast<UInt128>(digits) : digits;
    // Dividing 128 bits is many times slower.
    return magnitude >> 64 == 0 ? storage_.store(static_cast<uint64_t>(magnitude), negative, room)
                                : storage_.store(magnitude, negative, room);
  }

  [[gnu::flatten]] void put_all(const decode::Values& values, const Spots& spots) override {
    if (values.form != decode::Form::Integer || values.scale != scale_)
      return FieldWriter::put_all(values, spots);
    const int64_t* const numbers = values.integers.data();
    const auto least = static_cast<int64_t>(std::max<Int128>(least_, INT64_MIN));
    const auto most = static_cast<int64_t>(std::min<Int128>(most_, INT64_MAX));
    spots.put_each(values, [&](size_t i, Room room) {
      const int64_t number = numbers[i];
      // The magnitude is taken without a branch, since signs cannot be predicted.
      const auto minus = static_cast<uint64_t>(number >> 63);
      if (number >= least && number <= most)
        storage_.store((static_cast<uint64_t>(number) ^ minus) - minus, minus != 0, room);
    });
  }

  Status put_text(std::string_view text, Room room) override {
    std::optional<copybook::Literal> literal;
    try {
      literal = copybook::word_literal(strip(text));
    } catch (const Error&) {
      return Status::OutOfRange;
    }
    const bool is_number = literal && literal->kind == copybook::Literal::Kind::Number;
    return is_number ? put_decimal(literal->number, room) : Status::Malformed;
  }

 private:
  Storage storage_;
  int scale_;
  Int128 least_;
  Int128 most_;
};

template <typename Storage>
FieldWriterPtr exact_writer(const Field& field, Storage storage) {
  return std::make_unique<ExactWriter<Storage>>(field, std::move(storage));
}

}  // namespace

FieldWriterPtr make_decimal_writer(const Field& field, const ValueOptions& options,
                                   Dialect dialect) {
  switch (field.kind) {
    case FieldKind::Zoned:
      return exact_writer(field, Zoned(field, options, dialect));
    case FieldKind::Binary:
      return exact_writer(field, Binary(field, options.byte_order));
    case FieldKind::Edited:
      return exact_writer(field, Edited(field, options.encoding.value(), dialect));
    default:
      return exact_writer(field, Packed(field));
  }
}

}  // namespace cobol_fdw::encode
