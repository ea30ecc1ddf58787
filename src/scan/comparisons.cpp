// COBOL's comparisons: numbers by value, and everything else by its bytes, padded with spaces.

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/field_reader.hpp"
#include "cobol_fdw/scan/filter.hpp"
#include "cobol_fdw/scan/predicate.hpp"

namespace cobol_fdw::scan {
namespace {

using copybook::Literal;
using copybook::Relation;
using decode::Status;
using decode::Values;

bool is_number(const layout::Field& field) {
  return field.is_decimal() || field.is_float();
}

// Bytes, followed by a pattern without end.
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
  ByteOperand(const Place& place, const ConditionScope& scope)
      : locator_(scope.frame, place),
        size_(place.field.size),
        space_(decode::encoded_space(place.field, *scope.options.encoding)) {}

  void locate(const Rows& rows) { locator_.locate(rows, {}); }
  bool is_present(size_t row) const {
    return locator_.is_everywhere() || locator_.status()[row] == Status::Ok;
  }
  Padded at(size_t row) const { return {as_text(locator_.bytes(row)), space_}; }

  uint32_t size() const { return size_; }
  const std::string& space() const { return space_; }

 private:
  Locator locator_;
  uint32_t size_;
  std::string space_;
};

class BytesAgainstLiteral final : public Predicate {
 public:
  BytesAgainstLiteral(const Place& subject, Relation relation, std::string bytes, bool repeated,
                      const ConditionScope& scope)
      : subject_(subject, scope), relation_(relation), bytes_(std::move(bytes)) {
    literal_ = repeated && !bytes_.empty() ? Padded{{}, bytes_} : Padded{bytes_, subject_.space()};
  }

  Mask test(const Rows& rows) override {
    subject_.locate(rows);
    result_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      result_[i] = subject_.is_present(i) &&
                   holds(relation_, compare_padded(subject_.at(i), literal_, subject_.size()));
    }
    return result_;
  }

 private:
  ByteOperand subject_;
  Relation relation_;
  std::string bytes_;
  Padded literal_;
  std::vector<uint8_t> result_;
};

// The rarer comparisons: `prepare` reads the operands, and `holds_at` judges a row.
template <typename Operands>
class RowByRow final : public Predicate {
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
  TwoByteFields(const Place& a, Relation how, const Place& b, const ConditionScope& scope)
      : subject(a, scope), object(b, scope), relation(how) {}

  void prepare(const Rows& rows) {
    subject.locate(rows);
    object.locate(rows);
  }
  bool holds_at(size_t row) const {
    return subject.is_present(row) && object.is_present(row) &&
           holds(relation, compare_padded(subject.at(row), object.at(row), 0));
  }

  ByteOperand subject;
  ByteOperand object;
  Relation relation;
};

struct OnlyDigits {
  OnlyDigits(const Place& place, const ConditionScope& scope)
      : subject(place, scope),
        zero(decode::encode_text("0", place.field, *scope.options.encoding).value_or("0")) {}

  void prepare(const Rows& rows) { subject.locate(rows); }
  bool holds_at(size_t row) const {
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

FieldReader number_reader(const Place& place, const ConditionScope& scope) {
  const layout::ColumnType type{place.field.is_float() ? layout::TypeKind::Double
                                                       : layout::TypeKind::Numeric};
  return {scope.frame, place,
          decode::make_decoder(place.field, type, scope.options, scope.frame.kernels())};
}

double to_double(Decimal number) {
  return static_cast<double>(number.unscaled) / static_cast<double>(kPowersOfTen[number.scale]);
}

double float_at(const Values& values, size_t row) {
  return values.form == decode::Form::Float ? values.floats[row] : to_double(values.decimal(row));
}

// Without a relation, any valid number passes.
struct NumberAgainstLiteral {
  NumberAgainstLiteral(const Place& place, std::optional<Relation> how, Decimal number,
                       const ConditionScope& scope)
      : subject(number_reader(place, scope)), relation(how), object(number) {}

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
  TwoNumbers(const Place& a, Relation how, const Place& b, const ConditionScope& scope)
      : subject(number_reader(a, scope)), object(number_reader(b, scope)), relation(how) {}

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

std::string encode(const Literal& literal, const Place& subject, const ConditionScope& scope) {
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

std::unique_ptr<Predicate> make_comparison(const Place& subject, Relation relation,
                                           const Literal& object, const ConditionScope& scope) {
  if (object.kind == Literal::Kind::Number && is_number(subject.field)) {
    return std::make_unique<RowByRow<NumberAgainstLiteral>>(subject, relation, object.number,
                                                            scope);
  }
  return std::make_unique<BytesAgainstLiteral>(subject, relation, encode(object, subject, scope),
                                               object.repeated, scope);
}

std::unique_ptr<Predicate> make_comparison(const Place& subject, Relation relation,
                                           const Place& object, const ConditionScope& scope) {
  if (is_number(subject.field) && is_number(object.field)) {
    return std::make_unique<RowByRow<TwoNumbers>>(subject, relation, object, scope);
  }
  return std::make_unique<RowByRow<TwoByteFields>>(subject, relation, object, scope);
}

std::unique_ptr<Predicate> make_numeric_test(const Place& subject, const ConditionScope& scope) {
  if (!is_number(subject.field)) return std::make_unique<RowByRow<OnlyDigits>>(subject, scope);
  return std::make_unique<RowByRow<NumberAgainstLiteral>>(subject, std::nullopt, Decimal{}, scope);
}

}  // namespace cobol_fdw::scan
