// Floating point: IBM's hexadecimal, IEEE, and the external form, which is text.

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/representation.hpp"
#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::Field;

// A hex float's magnitude is its fraction * 2^exponent.
constexpr int kFractionBits = 56;

int64_t fraction_of(uint64_t word) {
  return static_cast<int64_t>(word & low_bits(kFractionBits));
}

int exponent_of(uint64_t word) {
  return 4 * (static_cast<int>(word >> kFractionBits & 0x7F) - 64) - kFractionBits;
}

// A COMP-1 is a COMP-2 whose last four bytes are zero. The fraction is rounded to the nearest
// double; scaling it is exact, as every exponent is well within a double's range.
double from_hex_float(uint64_t word) {
  const int64_t fraction = fraction_of(word);
  const int exponent = exponent_of(word);
  const uint64_t sign = word & uint64_t{1} << 63;
  const auto scale = std::bit_cast<double>(sign | static_cast<uint64_t>(exponent + 1023) << 52);
  return static_cast<double>(fraction) * scale + 0.0;  // adding zero makes minus zero plain zero
}

class FloatDecoder final : public Decoder {
 public:
  FloatDecoder(const Field& field, const ValueOptions& options)
      : size_(field.size), format_(options.float_format), order_(options.byte_order) {}

  void decode(const Cells& cells, Values& out) override {
    out.reset(Form::Float, cells.count());
    if (order_ == ByteOrder::Big) {
      read<std::endian::big>(cells, out.floats.data());
    } else {
      read<std::endian::little>(cells, out.floats.data());
    }
  }

  // Any bytes are a float, so there is never a fault to explain.
  Explanation explain(Bytes, Status) override { return {}; }

  Form form() const override { return Form::Float; }

 private:
  template <std::endian kOrder>
  void read(const Cells& cells, double* out) const {
    const uint64_t own_bytes = ~uint64_t{0} << (64 - 8 * size_);
    const auto fill = [&](auto convert) {
      for (const uint32_t offset : cells.offsets) {
        *out++ = convert(load_high<kOrder>(cells.base + offset, size_) & own_bytes);
      }
    };
    if (format_ == FloatFormat::Hex) {
      fill([](uint64_t word) { return from_hex_float(word); });
    } else if (size_ == sizeof(double)) {
      fill([](uint64_t word) { return std::bit_cast<double>(word); });
    } else {
      fill([](uint64_t word) { return std::bit_cast<float>(static_cast<uint32_t>(word >> 32)); });
    }
  }

  size_t size_;
  FloatFormat format_;
  ByteOrder order_;
};

// For exact columns. A COMP-2 has up to three bits more than a double, and the shortest spelling of
// a large double ends in made-up zeros, so whole numbers are printed from the field itself.
class HexFloatPrinter final : public Decoder {
 public:
  HexFloatPrinter(const Field& field, ByteOrder order) : size_(field.size), order_(order) {}

  void decode(const Cells& cells, Values& out) override {
    out.reset(Form::Text, cells.count());
    for (size_t row = 0; row < out.count; ++row) {
      const uint8_t* bytes = cells.base + cells.offsets[row];
      const uint64_t word = order_ == ByteOrder::Big ? load_high<std::endian::big>(bytes, size_)
                                                     : load_high<std::endian::little>(bytes, size_);
      out.set_text(row, print(word & ~low_bits(64 - 8 * size_)));
    }
  }

  Explanation explain(Bytes, Status) override { return {}; }

  Form form() const override { return Form::Text; }

 private:
  std::string_view print(uint64_t word) {
    static_assert(std::numeric_limits<long double>::digits >= kFractionBits);
    const double nearest = from_hex_float(word);
    const long double exact = std::copysign(
        std::ldexp(static_cast<long double>(fraction_of(word)), exponent_of(word)), nearest);
    if (std::abs(nearest) < kLeastCoarse) return shortest_.of(nearest, Precision::Double, false);
    const int places = exact == std::trunc(exact) ? 0 : 4;  // for sixteenths
    char* const start = digits_.data();
    const auto format = std::chars_format::fixed;
    return {start, std::to_chars(start, start + digits_.size(), exact, format, places).ptr};
  }

  size_t size_;
  ByteOrder order_;
  NumberText shortest_;
  std::array<char, 80> digits_;  // the largest hex float has 76
};

class ExternalFloatDecoder final : public Decoder {
 public:
  ExternalFloatDecoder(const Field& field, const std::string& encoding)
      : numerals_(field, encoding), symbols_(field.symbols), scale_(field.scale) {}

  void decode(const Cells& cells, Values& out) override {
    out.reset(Form::Float, cells.count());
    for (size_t row = 0; row < out.count; ++row) {
      const uint8_t* bytes = cells.base + cells.offsets[row];
      if (first_misfit(bytes) == symbols_.size()) {
        out.floats[row] = value_of(bytes);
      } else {
        out.mark(row, Status::Malformed);
      }
    }
  }

  Explanation explain(Bytes bytes, Status) override {
    return {ErrorKind::InvalidValue, "invalid external floating-point number",
            concat("Character ", first_misfit(bytes.data()), " does not fit the picture ", symbols_,
                   "."),
            "Check the options encoding and decimal_point."};
  }

  Form form() const override { return Form::Float; }

 private:
  static bool fits(char symbol, char c) {
    if (symbol == '9') return c >= '0' && c <= '9';
    if (symbol != '+' && symbol != '-') return c == symbol;
    return c == '+' || c == '-' || (c == ' ' && symbol == '-');
  }

  size_t first_misfit(const uint8_t* bytes) const {
    size_t i = 0;
    while (i < symbols_.size() && fits(symbols_[i], numerals_.at(bytes, i))) ++i;
    return i;
  }

  // The picture ends in an E, a sign and two digits.
  double value_of(const uint8_t* bytes) const {
    const size_t e = symbols_.size() - 4;
    std::array<char, 2 * kMaxDigits> text;
    char* end = text.data();
    for (size_t i = 0; i < e; ++i) {
      if (symbols_[i] == '9') *end++ = numerals_.at(bytes, i);
    }
    const int power = 10 * (numerals_.at(bytes, e + 2) - '0') + numerals_.at(bytes, e + 3) - '0';
    const int exponent = (numerals_.at(bytes, e + 1) == '-' ? -power : power) - scale_;
    *end++ = 'e';
    end = std::to_chars(end, text.data() + text.size(), exponent).ptr;
    double magnitude = 0;
    std::from_chars(text.data(), end, magnitude);
    return numerals_.at(bytes, 0) == '-' ? 0.0 - magnitude : magnitude;
  }

  Numerals numerals_;
  std::string symbols_;
  int scale_;
};

}  // namespace

DecoderPtr read_float(const Field& field, const ValueOptions& options) {
  return std::make_unique<FloatDecoder>(field, options);
}

DecoderPtr print_hex_float(const Field& field, const ValueOptions& options) {
  return std::make_unique<HexFloatPrinter>(field, options.byte_order);
}

DecoderPtr read_external_float(const Field& field, const ValueOptions& options) {
  return std::make_unique<ExternalFloatDecoder>(field, options.encoding.value());
}

}  // namespace cobol_fdw::decode
