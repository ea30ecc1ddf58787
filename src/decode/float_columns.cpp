// Fits numbers to real and double precision columns. Few decimals are exactly a float, so a number
// counts as not rounded if its float either equals it or prints as it.

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"

namespace cobol_fdw::decode {
namespace {

template <typename Float>
Float parse(std::string_view text) {
  Float number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// A number's digits from the first that is not zero to the last, without its point or exponent.
std::string significant(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

template <typename Float>
bool prints_as(Float nearest, std::string_view number) {
  std::array<char, 32> shortest;
  char* const start = shortest.data();
  char* const end =
      std::to_chars(start, start + shortest.size(), nearest, std::chars_format::scientific).ptr;
  return significant({start, end}) == significant(number);
}

template <typename Float>
bool fits(std::string_view number) {
  const auto nearest = parse<Float>(number);
  if (prints_as(nearest, number)) return true;
  constexpr int kMaxExactDigits = 767;
  std::array<char, kMaxExactDigits + 16> exact;
  char* const start = exact.data();
  char* const end = std::to_chars(start, start + exact.size(), nearest,
                                  std::chars_format::scientific, kMaxExactDigits)
                        .ptr;
  return significant({start, end}) == significant(number);
}

template <typename Float>
class DecimalToFloat final : public Adapter {
 public:
  using Adapter::Adapter;

  void decode(const Cells& cells, Values& out) override {
    const int places = Adapter::scale();
    const auto divisor = static_cast<Float>(kPowersOfTen[places]);
    convert_each(cells, out, [&](const Values& numbers, size_t row) {
      const Decimal number = numbers.decimal(row);
      if (places <= kSafeDigits && number.unscaled < kSafe && number.unscaled > -kSafe) {
        out.floats[row] = static_cast<Float>(static_cast<int64_t>(number.unscaled)) / divisor;
        return Status::Ok;
      }
      NumberText text;
      const std::string_view digits = text.of(number);
      out.floats[row] = parse<Float>(digits);
      return fits<Float>(digits) ? Status::Ok : Status::Inexact;
    });
  }

  Explanation explain(Bytes bytes, Status fault) override {
    if (fault != Status::Inexact) return Adapter::explain(bytes, fault);
    return would_round(to_string(input_for(bytes).decimal(0)),
                       std::is_same_v<Float, float> ? "real" : "double precision");
  }

  Form form() const override { return Form::Float; }
  int scale() const override { return 0; }

 private:
  // With no more digits than this, both sides of the division are exact, and the quotient prints
  // as the number.
  static constexpr int kSafeDigits = std::numeric_limits<Float>::digits10;
  static constexpr Int128 kSafe = kPowersOfTen[kSafeDigits];
};

class DoubleToReal final : public Adapter {
 public:
  using Adapter::Adapter;

  void decode(const Cells& cells, Values& out) override {
    NumberText text;
    check_each(cells, out, [&](size_t row) {
      const double number = out.floats[row];
      if (!std::isfinite(number)) return Status::Ok;
      if (std::abs(number) > std::numeric_limits<float>::max()) return Status::OutOfRange;
      const double nearest = out.floats[row] = static_cast<float>(number);
      const bool same =
          nearest == number || parse<double>(text.of(nearest, Precision::Single)) == number;
      return same ? Status::Ok : Status::Inexact;
    });
  }

  Explanation explain(Bytes bytes, Status fault) override {
    if (fault == Status::Malformed) return Adapter::explain(bytes, fault);
    NumberText text;
    return {ErrorKind::OutOfRange,
            concat("value ", fault == Status::Inexact ? "too precise" : "out of range",
                   " for type real"),
            concat("The value is ", text.of(input_for(bytes).floats[0], Precision::Double), "."),
            "Declare the column as double precision, or check float_format and byte_order."};
  }
};

}  // namespace

bool fits_float(std::string_view number, Precision precision) {
  number = strip(number);
  if (number.starts_with('+')) number.remove_prefix(1);
  // The server has its own words for what is out of range, or no decimal number.
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  if (error != std::errc() || end != number.data() + number.size() || !std::isfinite(value)) {
    return true;
  }
  if (precision == Precision::Double) return fits<double>(number);
  return std::abs(value) > std::numeric_limits<float>::max() || fits<float>(number);
}

DecoderPtr decimal_to_float(DecoderPtr inner, Precision precision) {
  if (precision == Precision::Single) {
    return std::make_unique<DecimalToFloat<float>>(std::move(inner));
  }
  return std::make_unique<DecimalToFloat<double>>(std::move(inner));
}

DecoderPtr double_to_real(DecoderPtr inner) {
  return std::make_unique<DoubleToReal>(std::move(inner));
}

}  // namespace cobol_fdw::decode
