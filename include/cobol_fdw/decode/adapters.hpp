#pragma once

// The parts from which make_decoder() builds a decoder. The innermost reads a field as what it is,
// and each adapter around it brings the values nearer to the column's type.

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cobol_fdw/decode/decoder.hpp"
#include "cobol_fdw/decode/number_text.hpp"

namespace cobol_fdw::decode {

using DecoderPtr = std::unique_ptr<Decoder>;

// A batch of one row, made of bytes that may have no margins around them.
class LoneCell {
 public:
  explicit LoneCell(Bytes bytes) : buffer_(bytes.size() + 2 * kBufferMargin), size_(bytes.size()) {
    std::copy(bytes.begin(), bytes.end(), buffer_.begin() + offset_);
  }

  Cells cells() const { return {buffer_.data(), {&offset_, 1}, {&size_, 1}}; }

 private:
  std::vector<uint8_t> buffer_;
  uint32_t offset_ = kBufferMargin;
  uint32_t size_;
};

// Passes everything on to the inner decoder, except what a subclass overrides.
class Adapter : public Decoder {
 public:
  explicit Adapter(DecoderPtr inner) : inner_(std::move(inner)) {}

  void decode(const Cells& cells, Values& out) override { inner_->decode(cells, out); }
  Explanation explain(Bytes bytes, Status fault) override { return inner_->explain(bytes, fault); }
  Form form() const override { return inner_->form(); }
  int scale() const override { return inner_->scale(); }
  bool needs_server() const override { return inner_->needs_server(); }

 protected:
  // For an adapter that changes values in place: `check` gives the status of each row that is Ok.
  template <typename Check>
  void check_each(const Cells& cells, Values& out, Check check) {
    inner_->decode(cells, out);
    for (size_t row = 0; row < out.count; ++row) {
      if (out.status[row] != Status::Ok) continue;
      if (const Status status = check(row); status != Status::Ok) out.mark(row, status);
    }
  }

  // For an adapter that makes new values: `convert` is given the inner ones, and sets a row of
  // `out`.
  template <typename Convert>
  void convert_each(const Cells& cells, Values& out, Convert convert) {
    inner_->decode(cells, inputs_);
    out.reset(form(), cells.count(), scale());
    for (size_t row = 0; row < out.count; ++row) {
      Status status = inputs_.status[row];
      if (status == Status::Ok) status = convert(std::as_const(inputs_), row);
      if (status != Status::Ok) out.mark(row, status);
    }
  }

  // What the inner decoder makes of one cell, as row 0.
  const Values& input_for(Bytes bytes) {
    inner_->decode(LoneCell(bytes).cells(), inputs_);
    return inputs_;
  }

 private:
  DecoderPtr inner_;
  Values inputs_;
};

// Explains that a type could only hold a number rounded.
Explanation would_round(std::string_view number, std::string_view type);

// Whether a decimal number in text is, or prints as, the nearest float. Other text passes.
bool fits_float(std::string_view number, Precision precision);

// The decoders that read a field as what it is.
DecoderPtr read_text(const layout::Field& field, const ValueOptions& options, Kernels kernels);
DecoderPtr read_float(const layout::Field& field, const ValueOptions& options);
DecoderPtr print_hex_float(const layout::Field& field, const ValueOptions& options);
DecoderPtr read_external_float(const layout::Field& field, const ValueOptions& options);

// The type is one of the integers, or numeric.
DecoderPtr read_decimal(const layout::Field& field, const layout::ColumnType& type,
                        const ValueOptions& options, Kernels kernels);

// Adapters that take exact numbers or floats.
DecoderPtr decimal_to_float(DecoderPtr inner, Precision precision);
DecoderPtr double_to_real(DecoderPtr inner);
DecoderPtr print_decimal(DecoderPtr inner);
DecoderPtr print_float(DecoderPtr inner, Precision precision, bool may_use_exponent);

// The digits alone, without a decimal point, and with zeros before them up to the width.
DecoderPtr print_digits(DecoderPtr inner, size_t width);

// Adapters that take text.
DecoderPtr limit_length(DecoderPtr inner, size_t characters);
DecoderPtr leave_to_server(DecoderPtr inner, const layout::ColumnType& type);

inline bool is_datetime(layout::TypeKind kind) {
  return kind >= layout::TypeKind::Date && kind <= layout::TypeKind::Timestamp;
}

inline std::string_view datetime_name(layout::TypeKind kind) {
  using layout::TypeKind;
  return kind == TypeKind::Date ? "date" : kind == TypeKind::Time ? "time" : "timestamp";
}

// For date, time and timestamp columns. The inner decoder gives text, or the field's exact number.
DecoderPtr to_datetime(DecoderPtr inner, const layout::Field& field, const layout::ColumnType& type,
                       const ValueOptions& options, Kernels kernels);

// Whether a column shows a field's bytes, rather than what they mean.
inline bool is_verbatim(const layout::ColumnType& type, const ValueOptions& options) {
  return type.kind == layout::TypeKind::Bytea || options.as_hex;
}

// Any bytes are a value of such a column, so a table's null_if would take real values away.
inline bool needs_column_option(const layout::Field& field, const layout::ColumnType& type,
                                const ValueOptions& options) {
  return is_verbatim(type, options) || field.kind == layout::FieldKind::Binary ||
         field.kind == layout::FieldKind::Float;
}

// The outermost adapter, which gives NULL for a field of spaces, low-values or high-values.
DecoderPtr null_if_blank(DecoderPtr inner, const layout::Field& field,
                         const layout::ColumnType& type, const ValueOptions& options);

}  // namespace cobol_fdw::decode
