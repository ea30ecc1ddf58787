// Exact numbers: puts the decimal point into a field's digits, and fits them to the column.

#include <algorithm>
#include <limits>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/digit_reader.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::ColumnType;
using layout::Field;
using layout::FieldKind;
using layout::TypeKind;

struct Range {
  Int128 least = -kLargestWide;
  Int128 most = kLargestWide;

  template <typename Number>
  static Range of() {
    return {std::numeric_limits<Number>::min(), std::numeric_limits<Number>::max()};
  }

  bool holds(Int128 number) const { return number >= least && number <= most; }
};

// The multiples of 10^-scale that a column holds.
Range range_of(const ColumnType& type, int scale) {
  if (type.kind == TypeKind::Smallint) return Range::of<int16_t>();
  if (type.kind == TypeKind::Integer) return Range::of<int32_t>();
  if (type.kind == TypeKind::Bigint) return Range::of<int64_t>();
  const int digits = type.precision ? *type.precision - type.scale + scale : kMaxDigits + 1;
  if (digits > kMaxDigits) return {};
  const Int128 most = kPowersOfTen[std::max(digits, 0)] - 1;
  return {-most, most};
}

// The decimal places that a column keeps of a field's; negative if it keeps only tens, say.
int places_kept(const Field& field, const ColumnType& type) {
  const int own = std::max(field.scale, 0);
  if (type.kind != TypeKind::Numeric) return 0;
  return type.precision ? std::min(own, type.scale) : own;
}

Int128 power_of_ten(int exponent) {
  return exponent > kMaxDigits ? kLargestWide : kPowersOfTen[std::max(exponent, 0)];
}

Form form_for(Int128 largest) {
  return fits_word(largest) ? Form::Integer : Form::Wide;
}

DigitReaderPtr reader_for(const Field& field, const ValueOptions& options, Kernels kernels) {
  switch (field.kind) {
    case FieldKind::Zoned:
      return zoned_reader(field, options, kernels);
    case FieldKind::Binary:
      return binary_reader(field, options, kernels);
    case FieldKind::Edited:
      return edited_reader(field, options, kernels);
    default:
      return packed_reader(field, options, kernels);
  }
}

class DecimalDecoder final : public Decoder {
 public:
  DecimalDecoder(const Field& field, const ColumnType& type, DigitReaderPtr reader)
      : reader_(std::move(reader)),
        type_(type),
        field_scale_(field.scale),
        pictured_(power_of_ten(field.digits)),
        is_binary_(field.kind == FieldKind::Binary),
        is_full_range_(field.full_range),
        scale_(std::max(places_kept(field, type), 0)),
        multiplier_(power_of_ten(-field.scale)),
        divisor_(power_of_ten(field.scale - scale_)),
        step_(power_of_ten(field.scale - places_kept(field, type))),
        range_(range_of(type, scale_)) {
    Int128 largest = 0;
    if (__builtin_mul_overflow(reader_->largest() / divisor_, multiplier_, &largest)) {
      largest = kLargestWide;
    }
    form_ = form_for(std::min(largest, range_.most));
    may_overflow_ = largest > range_.most;
  }

  void decode(const Cells& cells, Values& out) override {
    out.reset(form_, cells.count(), scale_);
    if (multiplier_ != 1 || step_ != 1) return rescale(cells, out);
    reader_->read(cells, out);
    if (!may_overflow_) return;
    if (form_ == Form::Integer) {
      check_range<int64_t, uint64_t>(out.integers.data(), out);
    } else {
      check_range<Int128, UInt128>(out.wides.data(), out);
    }
  }

  Explanation explain(Bytes bytes, Status fault) override {
    if (fault == Status::Malformed) return reader_->explain(bytes);
    const std::string type =
        type_.kind == TypeKind::Numeric && !type_.precision ? "numeric" : layout::sql_type(type_);
    const std::optional<Int128> digits = digits_of(bytes);
    if (fault == Status::Inexact) return would_round(print(digits.value()), type);
    return {ErrorKind::OutOfRange, concat("value out of range for type ", type),
            digits ? concat("The value is ", print(*digits), ".")
                   : concat("The value has more than ", kMaxDigits, " digits."),
            range_hint(bytes, !digits || *digits >= pictured_ || *digits <= -pictured_)};
  }

  Form form() const override { return form_; }
  int scale() const override { return scale_; }

 private:
  template <typename Number, typename Unsigned>
  void check_range(const Number* numbers, Values& out) const {
    const auto least = static_cast<Unsigned>(range_.least);
    const Unsigned span = static_cast<Unsigned>(range_.most) - least;
#pragma GCC unroll 4
    for (size_t row = 0, count = out.count; row < count; ++row) {
      if (static_cast<Unsigned>(numbers[row]) - least > span) [[unlikely]] {
        out.mark(row, Status::OutOfRange);
      }
    }
  }

  void rescale(const Cells& cells, Values& out) {
    digits_.reset(form_for(reader_->largest()), cells.count());
    reader_->read(cells, digits_);
    for (size_t row = 0; row < out.count; ++row) {
      const Status status = digits_.status[row];
      (status == Status::Ok ? fit(digits_.decimal(row).unscaled) : ScannedNumber{status})
          .store(row, out);
    }
  }

  ScannedNumber fit(Int128 number) const {
    if (step_ != 1 && number % step_ != 0) return {Status::Inexact};
    if (divisor_ != 1) number /= divisor_;
    if (__builtin_mul_overflow(number, multiplier_, &number) || !range_.holds(number)) {
      return {Status::OutOfRange};
    }
    return {Status::Ok, number};
  }

  std::optional<Int128> digits_of(Bytes bytes) {
    const LoneCell cell(bytes);
    digits_.reset(Form::Wide, 1);
    reader_->read(cell.cells(), digits_);
    return digits_.all_ok ? std::optional(digits_.wides[0]) : std::nullopt;
  }

  std::string print(Int128 digits) const {
    return to_string({digits, std::max(field_scale_, 0)}) +
           std::string(std::max(-field_scale_, 0), '0');
  }

  std::string range_hint(Bytes bytes, bool exceeds_picture) const {
    if (!exceeds_picture || is_full_range_) return "Declare the column with a wider type.";
    if (reader_->spells_text(bytes)) {
      return "The field holds text, not a number. Check that the copybook matches the file; if it "
             "does, null_when or on_error can make the value NULL.";
    }
    if (!is_binary_) {
      return "The field holds more digits than its picture, which comp3_validation 'strict' would "
             "refuse. If that is right, declare the column with a wider type.";
    }
    return "The field holds more digits than its picture. If that is right, create the table with "
           "trunc 'bin' or declare the column with a wider type; if not, check byte_order.";
  }

  DigitReaderPtr reader_;
  ColumnType type_;
  int field_scale_;
  Int128 pictured_;  // the least number that has more digits than the picture
  bool is_binary_;
  bool is_full_range_;

  // The column's value is digits * multiplier / divisor, where the digits are a multiple of step.
  int scale_;
  Int128 multiplier_;
  Int128 divisor_;
  Int128 step_;
  Range range_;
  Form form_ = Form::Integer;
  bool may_overflow_ = false;
  Values digits_;
};

}  // namespace

Explanation would_round(std::string_view number, std::string_view type) {
  return {ErrorKind::OutOfRange, concat("value too precise for type ", type),
          concat("The value ", number, " would be rounded."),
          "Declare the column as numeric, with no precision or with more decimal places."};
}

DecoderPtr read_decimal(const Field& field, const ColumnType& type, const ValueOptions& options,
                        Kernels kernels) {
  return std::make_unique<DecimalDecoder>(field, type, reader_for(field, options, kernels));
}

}  // namespace cobol_fdw::decode
