#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/field.hpp"
#include "cobol_fdw/options/options.hpp"

namespace cobol_fdw::decode {

// Whether to use the vector kernels, or only the scalar references that they must agree with.
enum class Kernels { Scalar, Vector };

// Why a value is a fault, in the parts of an Error.
struct Explanation {
  ErrorKind kind = ErrorKind::InvalidValue;
  std::string problem;  // "invalid packed decimal", to which the caller adds the field's name
  std::string reason;   // a sentence, which may quote the data; the caller adds the bytes
  std::string hint;
};

// Turns one field into one column, a batch at a time. Text comes out as UTF-8.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Marks bad values, and never throws because of one.
  virtual void decode(const Cells& cells, Values& out) = 0;

  // Says why decode() gave these bytes this fault.
  virtual Explanation explain(Bytes bytes, Status fault) = 0;

  virtual Form form() const = 0;

  // The scale of Integer and Wide values. A numeric column may display more decimal places.
  virtual int scale() const { return 0; }

  // Whether the values are left as text, because only the server can make the column's type of
  // them: Other, Boolean and Jsonb columns, a number from a text field, an exact number from a
  // float, and a date whose format has more than digits and punctuation.
  virtual bool needs_server() const { return false; }
};

// Throws ErrorKind::TypeMismatch or OptionValue where the field, type and options do not go
// together. options.encoding must be set. This is called for every column of every query, so what
// is costly to make, such as a code page's tables, is shared.
std::unique_ptr<Decoder> make_decoder(const layout::Field& field, const layout::ColumnType& type,
                                      const ValueOptions& options, Kernels kernels);

// The column's option `format` or, for a date or time, what the item's FORMAT clause implies.
std::optional<std::string> date_format_of(const layout::Field& field,
                                          const layout::ColumnType& type,
                                          const ValueOptions& options);

// UTF-8 text as a field of this kind would store it, or nothing if a character has no mapping.
// Numbers and raw fields count as text in the file's encoding, and national numbers as national.
std::optional<std::string> encode_text(std::string_view text, const layout::Field& field,
                                       const std::string& encoding);

// The characters that bytes spell in an encoding, for a message: UTF-8, with a period for each that
// does not print, and cut short with "..." after `most` bytes.
std::string spelling_of(Bytes bytes, const std::string& encoding, size_t most = kMaxExcerptBytes);

// IBM's IS NUMERIC for a zoned or packed field: only digits, and the sign C, D or F if the field is
// signed, or F if it is not.
bool is_numeric(Bytes bytes, const layout::Field& field, const ValueOptions& options);

// The byte that holds a zoned field's sign as a plain digit, or unchanged if it has no valid sign.
uint8_t unsigned_digit(uint8_t sign_byte, const layout::Field& field, const ValueOptions& options);

// Throws if the table itself sets an option about values that it cannot use.
void check_own_options(const TableOptions& options);

// The character with which a field is padded, as the field would store it.
std::string encoded_space(const layout::Field& field, const std::string& encoding);

}  // namespace cobol_fdw::decode
