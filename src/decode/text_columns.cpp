// Fits text to a varchar, or to a type that only the server can make of it.

#include <algorithm>
#include <charconv>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::ColumnType;
using layout::TypeKind;

size_t count_characters(std::string_view utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

// The decimal places that a number needs: 1 for "2.50", and -2 for "1200" or "12e2". Nothing for
// zero, and for text that is not a decimal number.
std::optional<int64_t> decimal_places(std::string_view number) {
  number = strip(number);
  const size_t e = std::min(number.find_first_of("eE"), number.size());
  const std::string_view mantissa = number.substr(0, e);
  const size_t last = mantissa.find_last_of("123456789");
  if (last == mantissa.npos || mantissa.find_first_not_of("+-.0123456789") != mantissa.npos) {
    return std::nullopt;
  }
  int exponent = 0;
  const size_t digits = std::min(number.find_first_not_of("eE+ ", e), number.size());
  std::from_chars(number.data() + digits, number.data() + number.size(), exponent);
  const size_t point = std::min(mantissa.find('.'), mantissa.size());
  return static_cast<int64_t>(last - point) + (last < point ? 1 : 0) - exponent;
}

class LimitLength final : public Adapter {
 public:
  LimitLength(DecoderPtr inner, size_t limit) : Adapter(std::move(inner)), limit_(limit) {}

  void decode(const Cells& cells, Values& out) override {
    check_each(cells, out, [&](size_t row) {
      const std::string_view text = out.text(row);
      const bool fits = text.size() <= limit_ || count_characters(text) <= limit_;
      return fits ? Status::Ok : Status::TooLong;
    });
  }

  Explanation explain(Bytes bytes, Status fault) override {
    if (fault != Status::TooLong) return Adapter::explain(bytes, fault);
    const size_t length = count_characters(input_for(bytes).text(0));
    return {ErrorKind::TextTooLong,
            concat("value too long for type character varying(", limit_, ")"),
            concat("The text has ", count_of(length, "character"), "."),
            "Declare the column as text, or as a longer varchar."};
  }

 private:
  size_t limit_;
};

class LeaveToServer final : public Adapter {
 public:
  LeaveToServer(DecoderPtr inner, const ColumnType& type)
      : Adapter(std::move(inner)), type_(type) {}

  void decode(const Cells& cells, Values& out) override {
    // These input functions would round without a word.
    const auto check = [&](auto fits) {
      check_each(cells, out,
                 [&](size_t row) { return fits(out.text(row)) ? Status::Ok : Status::Inexact; });
    };
    if (type_.kind == TypeKind::Numeric && type_.precision) {
      check([&](auto text) { return decimal_places(text).value_or(type_.scale) <= type_.scale; });
    } else if (type_.kind == TypeKind::Real) {
      check([](auto text) { return fits_float(text, Precision::Single); });
    } else if (type_.kind == TypeKind::Double) {
      check([](auto text) { return fits_float(text, Precision::Double); });
    } else {
      Adapter::decode(cells, out);
    }
  }

  Explanation explain(Bytes bytes, Status fault) override {
    if (fault != Status::Inexact) return Adapter::explain(bytes, fault);
    return would_round(input_for(bytes).text(0), layout::sql_type(type_));
  }

  bool needs_server() const override { return true; }

 private:
  ColumnType type_;
};

}  // namespace

DecoderPtr limit_length(DecoderPtr inner, size_t characters) {
  return std::make_unique<LimitLength>(std::move(inner), characters);
}

DecoderPtr leave_to_server(DecoderPtr inner, const ColumnType& type) {
  return std::make_unique<LeaveToServer>(std::move(inner), type);
}

}  // namespace cobol_fdw::decode
