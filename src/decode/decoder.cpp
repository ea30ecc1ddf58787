// Chooses the decoder and the adapters that lead from a field to a column's type.

#include "cobol_fdw/decode/decoder.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::ColumnType;
using layout::Field;
using layout::FieldKind;
using layout::TypeKind;

// Gives a field's bytes as they are, or in hexadecimal.
class VerbatimDecoder final : public Decoder {
 public:
  VerbatimDecoder(size_t size, bool as_hex) : size_(size), as_hex_(as_hex) {}

  void decode(const Cells& cells, Values& out) override {
    out.reset(Form::Text, cells.count());
    out.all_ascii = as_hex_;
    for (size_t row = 0; row < out.count; ++row) {
      const Bytes bytes = cells.at(row, size_);
      if (as_hex_) {
        write_hex(bytes, out.begin_text(2 * bytes.size()));
        out.end_text(row, 2 * bytes.size());
      } else {
        out.set_text(row, as_text(bytes));
      }
    }
  }

  // Any bytes will do, so there is never a fault to explain.
  Explanation explain(Bytes, Status) override { return {}; }

  Form form() const override { return Form::Text; }

 private:
  static void write_hex(Bytes bytes, char* out) {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    for (const uint8_t byte : bytes) {
      *out++ = kDigits[byte >> 4];
      *out++ = kDigits[byte & 0xF];
    }
  }

  size_t size_;
  bool as_hex_;
};

bool is_exact(TypeKind kind) {
  return kind <= TypeKind::Numeric;
}

bool is_float(TypeKind kind) {
  return kind == TypeKind::Real || kind == TypeKind::Double;
}

Precision precision_of(TypeKind kind) {
  return kind == TypeKind::Real ? Precision::Single : Precision::Double;
}

void check_options(const ColumnType& type, const ValueOptions& options) {
  if (options.as_hex && (is_exact(type.kind) || is_float(type.kind) ||
                         type.kind == TypeKind::Bytea || type.kind == TypeKind::Boolean)) {
    throw Error(ErrorKind::TypeMismatch, "conversion \"hex\" does not suit the column's type")
        .with_hint("Declare the column as text.");
  }
  if (options.date_format && !is_datetime(type.kind)) {
    throw Error(ErrorKind::TypeMismatch, "option \"format\" does not suit the column's type")
        .with_hint("Declare the column as date, time or timestamp.");
  }
}

// A file in ASCII comes from some other machine than z/OS, so the defaults would be a guess.
void check_machine(const Field& field, const ValueOptions& options) {
  const bool is_float = field.kind == FieldKind::Float;
  if (!is_float && !(field.native_order && field.size > 1)) return;
  if (options.byte_order_is_set && (!is_float || options.float_format_is_set)) return;
  if (CodePage::named(options.encoding.value()).ebcdic) return;
  throw Error(ErrorKind::OptionValue,
              concat("cannot tell how a ", is_float ? "floating-point" : "COMP-5",
                     " field is stored in a file that is not EBCDIC"))
      .with_detail("That depends on the machine that wrote the file.")
      .with_hint(concat("Set the option dialect, or else ",
                        is_float ? "byte_order and float_format ('mixed' and 'ieee' for x86)."
                                 : "byte_order ('mixed' for x86)."));
}

DecoderPtr from_text(DecoderPtr text, const Field& field, const ColumnType& type,
                     const ValueOptions& options, Kernels kernels = Kernels::Scalar) {
  if (is_datetime(type.kind)) return to_datetime(std::move(text), field, type, options, kernels);
  if (type.kind != TypeKind::Text) return leave_to_server(std::move(text), type);
  if (!type.precision) return text;
  return limit_length(std::move(text), *type.precision);
}

DecoderPtr from_decimal(const Field& field, const ColumnType& type, const ValueOptions& options,
                        Kernels kernels) {
  if (is_exact(type.kind)) return read_decimal(field, type, options, kernels);
  DecoderPtr number = read_decimal(field, {TypeKind::Numeric}, options, kernels);
  if (is_float(type.kind)) return decimal_to_float(std::move(number), precision_of(type.kind));
  if (is_datetime(type.kind)) return to_datetime(std::move(number), field, type, options, kernels);
  return from_text(print_decimal(std::move(number)), field, type, options);
}

DecoderPtr from_float(const Field& field, const ColumnType& type, const ValueOptions& options) {
  if (field.kind == FieldKind::Float && options.float_format == FloatFormat::Hex &&
      is_exact(type.kind)) {
    return leave_to_server(print_hex_float(field, options), type);
  }
  DecoderPtr number = field.kind == FieldKind::Float ? read_float(field, options)
                                                     : read_external_float(field, options);
  const TypeKind own = layout::natural_type(field, options.float_format).kind;
  if (type.kind == TypeKind::Double || type.kind == own) return number;
  if (type.kind == TypeKind::Real) return double_to_real(std::move(number));
  const bool may_use_exponent = type.kind >= TypeKind::Numeric && !is_datetime(type.kind);
  return from_text(print_float(std::move(number), precision_of(own), may_use_exponent), field, type,
                   options);
}

DecoderPtr convert(const Field& field, const ColumnType& type, ValueOptions options,
                   Kernels kernels) {
  if (type.kind == TypeKind::Bytea) return std::make_unique<VerbatimDecoder>(field.size, false);
  if (options.as_hex) {
    return from_text(std::make_unique<VerbatimDecoder>(field.size, true), field, type, options);
  }
  check_machine(field, options);
  check_nsymbol(field, options.encoding.value());
  options.date_format = date_format_of(field, type, options);
  if (field.is_decimal()) return from_decimal(field, type, options, kernels);
  if (field.is_float()) return from_float(field, type, options);
  if (is_datetime(type.kind)) options.trim = Trim::Both;
  return from_text(read_text(field, options, kernels), field, type, options, kernels);
}

}  // namespace

std::optional<std::string> date_format_of(const Field& field, const ColumnType& type,
                                          const ValueOptions& options) {
  const bool is_implied = is_datetime(type.kind) && !options.as_hex && !field.date_format.empty();
  return options.date_format || !is_implied ? options.date_format : field.date_format;
}

std::unique_ptr<Decoder> make_decoder(const Field& field, const ColumnType& type,
                                      const ValueOptions& options, Kernels kernels) {
  check_options(type, options);

  return null_if_blank(convert(field, type, options, kernels), field, type, options);
}

}  // namespace cobol_fdw::decode
