// COBOL's comparisons: numbers by value, and everything else by its bytes, padded with spaces.

#include "cobol_fdw/scan/rules/comparisons.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::scan {
namespace {

using copybook::Literal;
using copybook::Relation;
using decode::Status;
using decode::Values;

ValueOptions with_hardware_signs(ValueOptions options) {
  options.comp3_validation = Comp3Validation::Hardware;
  options.zoned_validation = ZonedValidation::Hardware;
  return options;
}

// The hardware reads a sign whether or not the picture has an S.
layout::Field with_any_sign(layout::Field field) {
  const bool is_zoned = field.kind == layout::FieldKind::Zoned && !field.national;
  field.is_signed = field.is_signed || is_zoned || field.kind == layout::FieldKind::Packed;
  return field;
}

// Bytes that are followed by their padding, repeated without end.
struct Padded {
  std::string_view bytes;
  std::string_view padding;

  uint8_t operator[](size_t i) const {
    return i < bytes.size() ? bytes[i] : padding[(i - bytes.size()) % padding.size()];
  }
};

int compare_padded(Padded a, Padded b, size_t least_size) {
  for (size_t i = 0; i < std::max({a.bytes.size(), b.bytes.size(), least_size}); ++i) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

// A field as one side of a comparison of bytes.
class ByteOperand {
 public:
  // Against text, a zoned integer counts as its digits without their sign.
  enum class Against { Bytes, Text };

  ByteOperand(const FieldRef& ref, const ConditionScope& scope, Against against = Against::Bytes)
      : locator_(scope.batch, ref),
        field_(ref.field),
        options_(with_hardware_signs(scope.options)),
        drops_sign_(against == Against::Text && field_.kind == layout::FieldKind::Zoned &&
                    field_.scale <= 0),
        space_(decode::encoded_space(ref.field, *scope.options.encoding)) {}

  void locate(const Rows& rows) { locator_.locate(rows, {}); }
  bool is_present(size_t row) const { return locator_.status_of(row) == Status::Ok; }

  // The result lasts until the next call.
  Padded at(size_t row) {
    const std::string_view bytes = as_text(locator_.bytes(row));
    return {drops_sign_ ? without_sign(bytes) : bytes, space_};
  }

  uint32_t size() const { return field_.size - (drops_sign_ ? separate_sign_size() : 0); }
  const std::string& space() const { return space_; }

 private:
  uint32_t separate_sign_size() const {
    return !field_.sign_separate ? 0 : field_.national ? 2 : 1;
  }

  std::string_view without_sign(std::string_view bytes) {
    if (const size_t sign_size = separate_sign_size(); sign_size > 0) {
      return bytes.substr(field_.sign_leading ? sign_size : 0, bytes.size() - sign_size);
    }
    if (field_.national) return bytes;
    digits_ = bytes;
    char& sign = field_.sign_leading ? digits_.front() : digits_.back();
    sign = static_cast<char>(decode::unsigned_digit(sign, with_any_sign(field_), options_));
    return digits_;
  }

  Locator locator_;
  layout::Field field_;
  ValueOptions options_;
  bool drops_sign_;
  std::string space_;
  std::string digits_;
};

class BytesAgainstLiteral {
 public:
  BytesAgainstLiteral(const FieldRef& subject, Relation relation, std::string bytes, bool repeated,
                      ByteOperand::Against against, const ConditionScope& scope)
      : subject_(subject, scope, against), relation_(relation), bytes_(std::move(bytes)) {
    literal_ = repeated && !bytes_.empty() ? Padded{{}, bytes_} : Padded{bytes_, subject_.space()};
  }

  void prepare(const Rows& rows) { subject_.locate(rows); }
  bool holds_at(size_t row) {
    return subject_.is_present(row) &&
           holds(relation_, compare_padded(subject_.at(row), literal_, subject_.size()));
  }

 private:
  ByteOperand subject_;
  Relation relation_;
  std::string bytes_;
  Padded literal_;
};

// Makes a condition of a comparison, whose `prepare` reads the operands and `holds_at` judges a
// row.
template <typename Operands>
class RowByRow final : public CobolCondition {
 public:
  template <typename... Arguments>
  explicit RowByRow(Arguments&&... arguments) : operands_(std::forward<Arguments>(arguments)...) {}

  Mask test(const Rows& rows) override {
    operands_.prepare(rows);
    result_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) result_[i] = operands_.holds_at(i);
    return result_;
  }

 private:
  Operands operands_;
  std::vector<uint8_t> result_;
};

struct TwoByteFields {
  TwoByteFields(const FieldRef& a, Relation how, const FieldRef& b, const ConditionScope& scope)
      : subject(a, scope, against(b)), object(b, scope, against(a)), relation(how) {}

  static ByteOperand::Against against(const FieldRef& other) {
    return other.field.is_text() ? ByteOperand::Against::Text : ByteOperand::Against::Bytes;
  }

  void prepare(const Rows& rows) {
    subject.locate(rows);
    object.locate(rows);
  }
  bool holds_at(size_t row) {
    return subject.is_present(row) && object.is_present(row) &&
           holds(relation, compare_padded(subject.at(row), object.at(row), 0));
  }

  ByteOperand subject;
  ByteOperand object;
  Relation relation;
};

struct OnlyDigits {
  OnlyDigits(const FieldRef& ref, const ConditionScope& scope)
      : subject(ref, scope),
        zero(decode::encode_text("0", ref.field, *scope.options.encoding).value_or("0")) {}

  void prepare(const Rows& rows) { subject.locate(rows); }
  bool holds_at(size_t row) {
    if (!subject.is_present(row)) return false;
    const Padded text = subject.at(row);
    for (size_t i = 0; i < subject.size(); ++i) {
      // A digit differs from zero only in its last byte.
      const int above_zero = text[i] - static_cast<uint8_t>(zero[i % zero.size()]);
      if (above_zero < 0 || above_zero > ((i + 1) % zero.size() == 0 ? 9 : 0)) return false;
    }
    return true;
  }

  ByteOperand subject;
  std::string zero;
};

struct ValidDecimal {
  ValidDecimal(const FieldRef& ref, const ConditionScope& scope)
      : subject(scope.batch, ref), field(ref.field), options(scope.options) {}

  void prepare(const Rows& rows) { subject.locate(rows, {}); }
  bool holds_at(size_t row) const {
    return subject.status_of(row) == Status::Ok &&
           decode::is_numeric(subject.bytes(row), field, options);
  }

  Locator subject;
  layout::Field field;
  ValueOptions options;
};

double to_double(Decimal number) {
  return static_cast<double>(number.unscaled) / static_cast<double>(kPowersOfTen[number.scale]);
}

double float_at(const Values& values, size_t row) {
  return values.form == decode::Form::Float ? values.floats[row] : to_double(values.decimal(row));
}

// Without a relation, any valid number passes.
struct NumberAgainstLiteral {
  NumberAgainstLiteral(const FieldRef& ref, std::optional<Relation> how, Decimal number,
                       const ConditionScope& scope)
      : subject(number_reader(scope.batch, ref, scope.options)), relation(how), object(number) {}

  void prepare(const Rows& rows) { subject.read(rows, {}); }
  bool holds_at(size_t row) const {
    const Values& values = subject.values();
    if (values.status[row] != Status::Ok || !relation) return values.status[row] == Status::Ok;
    return holds(*relation, values.form == decode::Form::Float
                                ? compare_floats(values.floats[row], to_double(object))
                                : compare(values.decimal(row), object));
  }

  FieldReader subject;
  std::optional<Relation> relation;
  Decimal object;
};

struct TwoNumbers {
  TwoNumbers(const FieldRef& a, Relation how, const FieldRef& b, const ConditionScope& scope)
      : subject(number_reader(scope.batch, a, scope.options)),
        object(number_reader(scope.batch, b, scope.options)),
        relation(how) {}

  void prepare(const Rows& rows) {
    subject.read(rows, {});
    object.read(rows, {});
  }
  bool holds_at(size_t row) const {
    const Values& a = subject.values();
    const Values& b = object.values();
    if (a.status[row] != Status::Ok || b.status[row] != Status::Ok) return false;
    const bool are_exact = a.form != decode::Form::Float && b.form != decode::Form::Float;
    return holds(relation, are_exact ? compare(a.decimal(row), b.decimal(row))
                                     : compare_floats(float_at(a, row), float_at(b, row)));
  }

  FieldReader subject;
  FieldReader object;
  Relation relation;
};

bool is_characters(const layout::Field& field) {
  using layout::FieldKind;
  return field.kind != FieldKind::Packed && field.kind != FieldKind::UnsignedPacked &&
         field.kind != FieldKind::Binary && field.kind != FieldKind::Float;
}

std::string encode(const Literal& literal, const FieldRef& subject, const ConditionScope& scope) {
  if (literal.kind == Literal::Kind::Bytes) return literal.text;
  const std::string field = quote(subject.address.item->name());
  if (!literal.repeated && !is_characters(subject.field)) {
    throw Error(ErrorKind::OptionValue, concat(scope.asker, " compares ", field, " with text"))
        .with_hint("The field is not stored as characters. Write a number without quotes.");
  }
  const std::string& encoding = *scope.options.encoding;
  if (auto bytes = decode::encode_text(literal.text, subject.field, encoding)) return *bytes;
  throw Error(ErrorKind::OptionValue,
              concat(scope.asker, " compares ", field, " with ", quote(literal.text),
                     ", which encoding ", quote(encoding), " cannot hold"));
}

}  // namespace

FieldReader number_reader(RecordBatch& batch, const FieldRef& ref, const ValueOptions& options) {
  const layout::ColumnType type{ref.field.is_float() ? layout::TypeKind::Double
                                                     : layout::TypeKind::Numeric};
  return {batch, ref,
          decode::make_decoder(with_any_sign(ref.field), type, with_hardware_signs(options),
                               batch.kernels())};
}

std::unique_ptr<CobolCondition> make_comparison(const FieldRef& subject, Relation relation,
                                                const Literal& object,
                                                const ConditionScope& scope) {
  if (object.kind == Literal::Kind::Number && subject.field.is_number()) {
    return std::make_unique<RowByRow<NumberAgainstLiteral>>(subject, relation, object.number,
                                                            scope);
  }
  // SPACES asks whether the field is blank, sign and all.
  const bool is_text =
      object.kind == Literal::Kind::Text && !(object.repeated && object.text == " ");
  return std::make_unique<RowByRow<BytesAgainstLiteral>>(
      subject, relation, encode(object, subject, scope), object.repeated,
      is_text ? ByteOperand::Against::Text : ByteOperand::Against::Bytes, scope);
}

std::unique_ptr<CobolCondition> make_comparison(const FieldRef& subject, Relation relation,
                                                const FieldRef& object,
                                                const ConditionScope& scope) {
  if (subject.field.is_number() && object.field.is_number()) {
    return std::make_unique<RowByRow<TwoNumbers>>(subject, relation, object, scope);
  }
  return std::make_unique<RowByRow<TwoByteFields>>(subject, relation, object, scope);
}

std::unique_ptr<CobolCondition> make_numeric_test(const FieldRef& subject,
                                                  const ConditionScope& scope) {
  using layout::FieldKind;
  const FieldKind kind = subject.field.kind;
  if (kind == FieldKind::Zoned || kind == FieldKind::Packed || kind == FieldKind::UnsignedPacked) {
    return std::make_unique<RowByRow<ValidDecimal>>(subject, scope);
  }
  if (!subject.field.is_number() || kind == FieldKind::Edited) {
    return std::make_unique<RowByRow<OnlyDigits>>(subject, scope);
  }
  return std::make_unique<RowByRow<NumberAgainstLiteral>>(subject, std::nullopt, Decimal{}, scope);
}

}  // namespace cobol_fdw::scan
