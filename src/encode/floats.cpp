// The writers of COMP-1, COMP-2 and external floating-point fields.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/digit_reader.hpp"
#include "cobol_fdw/decode/representation.hpp"
#include "cobol_fdw/encode/bits.hpp"
#include "cobol_fdw/encode/field_writer.hpp"
#include "cobol_fdw/encode/numeral_writer.hpp"

namespace cobol_fdw::encode {
namespace {

using decode::Status;
using layout::Field;

template <typename Float>
Status parse_float(std::string_view text, Float& number) {
  text = strip(text);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::result_out_of_range) return Status::OutOfRange;
  return error == std::errc() && end == text.data() + text.size() ? Status::Ok : Status::Malformed;
}

// Stores the nearest float. Whether that is near enough depends on the column's type, and so is
// left to the reading back.
class FloatWriter final : public FieldWriter {
 public:
  explicit FloatWriter(const ValueOptions& options)
      : is_hex_(options.float_format == FloatFormat::Hex),
        is_little_endian_(options.byte_order != ByteOrder::Big) {}

  Status put_float(double number, bool /*is_single*/, Room room) override {
    if (is_hex_) return put_hex(number, room);
    if (room.size() == sizeof(double)) {
      put_bits(std::bit_cast<uint64_t>(number), is_little_endian_, room);
      return Status::Ok;
    }
    if (std::isfinite(number) && std::abs(number) > std::numeric_limits<float>::max())
      return Status::OutOfRange;
    put_bits(std::bit_cast<uint32_t>(static_cast<float>(number)), is_little_endian_, room);
    return Status::Ok;
  }

  Status put_text(std::string_view text, Room room) override {
    double number = 0;
    if (const Status status = parse_float(text, number); status != Status::Ok) return status;
    // A hex COMP-2 has up to three bits more than a double, which show in large whole numbers.
    long double exact = 0;
    const bool needs_all_bits = is_hex_ && std::abs(number) >= decode::kLeastCoarse &&
                                parse_float(text, exact) == Status::Ok;
    return needs_all_bits ? put_hex(exact, room) : put_float(number, false, room);
  }

 private:
  template <typename Float>
  Status put_hex(Float number, Room room) const {
    constexpr int kBias = 64;
    if (!std::isfinite(number)) return Status::OutOfRange;
    const int bits = 8 * static_cast<int>(room.size() - 1);
    int binary_exponent = 0;
    std::frexp(number, &binary_exponent);
    int exponent = std::max((binary_exponent + 3) >> 2, -kBias);
    auto fraction =
        static_cast<uint64_t>(std::rint(std::ldexp(std::abs(number), bits - 4 * exponent)));
    if (fraction >> bits != 0) {
      fraction >>= 4;
      ++exponent;
    }
    if (exponent >= kBias) return Status::OutOfRange;
    const uint64_t head = fraction == 0 ? 0 : (number < 0 ? 0x80 : 0) | (exponent + kBias);
    put_bits(head << bits | fraction, is_little_endian_, room);
    return Status::Ok;
  }

  bool is_hex_;
  bool is_little_endian_;
};

class ExternalFloatWriter final : public FieldWriter {
 public:
  ExternalFloatWriter(const Field& field, const std::string& encoding)
      : field_(field), numerals_(field, encoding) {}

  Status put_float(double number, bool is_single, Room room) override {
    constexpr int kMaxExponent = 99;
    if (!std::isfinite(number)) return Status::OutOfRange;
    std::array<char, 32> buffer{};
    const auto print = [&](auto magnitude) {
      return std::to_chars(buffer.data(), &buffer.back(), magnitude, std::chars_format::scientific)
          .ptr;
    };
    const std::string_view shortest(buffer.data(), is_single
                                                       ? print(std::abs(static_cast<float>(number)))
                                                       : print(std::abs(number)));
    const size_t e = shortest.find('e');
    std::string digits(shortest.substr(0, e));
    std::erase(digits, '.');

    int exponent = number == 0 ? 0
                               : std::stoi(std::string(shortest.substr(e + 1))) + 1 -
                                     (field_.digits - field_.scale);
    if (exponent > kMaxExponent) return Status::OutOfRange;
    digits.insert(0, std::max(-kMaxExponent - exponent, 0), '0');
    exponent = std::max(exponent, -kMaxExponent);
    if (digits.size() > static_cast<size_t>(field_.digits)) return Status::Inexact;
    digits.resize(field_.digits, '0');
    digits += concat(std::abs(exponent) / 10, std::abs(exponent) % 10);

    std::string text = field_.symbols;
    size_t next = 0;
    for (size_t i = 0; i < text.size(); ++i) {
      const bool negative = i == 0 ? number < 0 : exponent < 0;
      if (text[i] == '9') {
        text[i] = digits[next++];
      } else if (text[i] == '+' || text[i] == '-') {
        text[i] = negative ? '-' : text[i] == '+' ? '+' : ' ';
      }
    }
    numerals_.put(text, room);
    return Status::Ok;
  }

  Status put_text(std::string_view text, Room room) override {
    double number = 0;
    const Status status = parse_float(text, number);
    return status == Status::Ok ? put_float(number, false, room) : status;
  }

 private:
  Field field_;
  NumeralWriter numerals_;
};

}  // namespace

FieldWriterPtr make_float_writer(const Field& field, const ValueOptions& options) {
  if (field.kind == layout::FieldKind::Float) return std::make_unique<FloatWriter>(options);
  return std::make_unique<ExternalFloatWriter>(field, options.encoding.value());
}

}  // namespace cobol_fdw::encode
