// Numbers as text, and the adapters that print them.

#include "cobol_fdw/decode/number_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cobol_fdw/decode/adapters.hpp"

namespace cobol_fdw::decode {
namespace {

constexpr int kWordDigits = 19;

// Returns the end of the digits.
char* put_digits(UInt128 number, char* start) {
  if (number >> 64 == 0) {
    return std::to_chars(start, start + kWordDigits + 1, static_cast<uint64_t>(number)).ptr;
  }
  // Dividing 128 bits is slow, so it is done once for as many digits as 64 bits hold.
  char* const end = put_digits(number / kPowersOfTen[kWordDigits], start) + kWordDigits;
  uint64_t rest = number % kPowersOfTen[kWordDigits];
  for (int i = 1; i <= kWordDigits; ++i, rest /= 10) end[-i] = static_cast<char>('0' + rest % 10);
  return end;
}

template <typename Print>
class Printer final : public Adapter {
 public:
  Printer(DecoderPtr inner, Print print) : Adapter(std::move(inner)), print_(print) {}

  void decode(const Cells& cells, Values& out) override {
    NumberText text;
    convert_each(cells, out, [&](const Values& numbers, size_t row) {
      out.set_text(row, print_(text, numbers, row));
      return Status::Ok;
    });
  }

  Form form() const override { return Form::Text; }
  int scale() const override { return 0; }

 private:
  Print print_;
};

template <typename Print>
DecoderPtr printer(DecoderPtr inner, Print print) {
  return std::make_unique<Printer<Print>>(std::move(inner), print);
}

}  // namespace

std::string_view NumberText::of(Decimal number, size_t width) {
  const auto bits = static_cast<UInt128>(number.unscaled);
  char* start = buffer_.data() + kMaxWidth + 2;  // leaves room for zeros, a point and a sign
  char* const end = put_digits(number.unscaled < 0 ? -bits : bits, start);
  const size_t digits = std::clamp<size_t>(width, number.scale + 1, kMaxWidth);
  while (start > end - digits) *--start = '0';
  if (number.scale > 0) {
    *std::copy(start, end - number.scale, start - 1) = '.';
    --start;
  }
  if (number.unscaled < 0) *--start = '-';
  return {start, end};
}

std::string_view NumberText::of(double number, Precision precision, bool may_use_exponent) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const auto print = [&](auto value, auto least_plain, auto least_large) -> std::string_view {
    const bool is_plain = !may_use_exponent || value == 0 ||
                          (std::abs(value) >= least_plain && std::abs(value) < least_large);
    const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
    char* const start = buffer_.data();
    return {start, std::to_chars(start, start + buffer_.size(), value, format).ptr};
  };
  return precision == Precision::Single ? print(static_cast<float>(number), 1e-4F, 1e6F)
                                        : print(number, 1e-4, 1e15);
}

DecoderPtr print_decimal(DecoderPtr inner) {
  return printer(std::move(inner), [](NumberText& text, const Values& numbers, size_t row) {
    return text.of(numbers.decimal(row));
  });
}

DecoderPtr print_digits(DecoderPtr inner, size_t width) {
  return printer(std::move(inner), [=](NumberText& text, const Values& numbers, size_t row) {
    return text.of(Decimal{numbers.decimal(row).unscaled}, width);
  });
}

DecoderPtr print_float(DecoderPtr inner, Precision precision, bool may_use_exponent) {
  return printer(std::move(inner), [=](NumberText& text, const Values& numbers, size_t row) {
    return text.of(numbers.floats[row], precision, may_use_exponent);
  });
}

}  // namespace cobol_fdw::decode
