// Fits numbers to real and double precision columns. Few decimals are exactly a float, so a number
// counts as not rounded if its float either equals it or prints as it.

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/stages.hpp"

namespace cobol_fdw::decode {
namespace {

template <typename Float>
Float parse(std::string_view text) {
  Float number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// From the first digit that is not zero to the last.
std::string_view significant(std::string_view digits) {
  const size_t first = digits.find_first_of("123456789");
  if (first == digits.npos) return {};
  return digits.substr(first, digits.find_last_of("123456789") + 1 - first);
}

template <typename Float>
bool prints_as(Float nearest, Decimal number) {
  std::array<char, 32> shortest;
  char* const start = shortest.data();
  char* end =
      std::to_chars(start, start + shortest.size(), nearest, std::chars_format::scientific).ptr;
  end = std::remove(start, std::find(start, end, 'e'), '.');
  NumberText text;
  return significant({start, end}) == significant(text.of(Decimal{number.unscaled}));
}

template <typename Float>
bool equals(Float nearest, Decimal number) {
  // number = unscaled / 5^scale / 2^scale
  const Int128 fives = kPowersOfTen[number.scale] >> number.scale;
  const double whole = std::ldexp(static_cast<double>(nearest), number.scale);
  return number.unscaled % fives == 0 && std::abs(whole) < 0x1p127 && whole == std::trunc(whole) &&
         static_cast<Int128>(whole) == number.unscaled / fives;
}

template <typename Float>
class DecimalToFloat final : public Stage {
 public:
  using Stage::Stage;

  void decode(const Cells& cells, Values& out) override {
    const int places = Stage::scale();
    const auto divisor = static_cast<Float>(kPowersOfTen[places]);
    convert_each(cells, out, [&](const Values& numbers, size_t row) {
      const Decimal number = numbers.decimal(row);
      if (places <= kSafeDigits && number.unscaled < kSafe && number.unscaled > -kSafe) {
        out.floats[row] = static_cast<Float>(static_cast<int64_t>(number.unscaled)) / divisor;
        return Status::Ok;
      }
      NumberText text;
      const auto nearest = parse<Float>(text.of(number));
      out.floats[row] = nearest;
      return prints_as(nearest, number) || equals(nearest, number) ? Status::Ok : Status::Inexact;
    });
  }

  Explanation explain(Bytes bytes, Status fault) override {
    if (fault != Status::Inexact) return Stage::explain(bytes, fault);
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

class DoubleToReal final : public Stage {
 public:
  using Stage::Stage;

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
    if (fault == Status::Malformed) return Stage::explain(bytes, fault);
    NumberText text;
    return {ErrorKind::OutOfRange,
            concat("value ", fault == Status::Inexact ? "too precise" : "out of range",
                   " for type real"),
            concat("The value is ", text.of(input_for(bytes).floats[0], Precision::Double), "."),
            "Declare the column as double precision, or check float_format and byte_order."};
  }
};

}  // namespace

DecoderPtr decimal_to_float(DecoderPtr source, Precision precision) {
  if (precision == Precision::Single) {
    return std::make_unique<DecimalToFloat<float>>(std::move(source));
  }
  return std::make_unique<DecimalToFloat<double>>(std::move(source));
}

DecoderPtr double_to_real(DecoderPtr source) {
  return std::make_unique<DoubleToReal>(std::move(source));
}

}  // namespace cobol_fdw::decode
