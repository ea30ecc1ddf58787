#include "cobol_fdw/query/typing.hpp"

#include <algorithm>

namespace cobol_fdw::query {

using decode::Form;
using layout::TypeKind;
using Kind = Expression::Kind;

Family family_of(TypeKind kind) {
  switch (kind) {
    case TypeKind::Smallint:
    case TypeKind::Integer:
    case TypeKind::Bigint:
    case TypeKind::Numeric:
      return Family::Exact;
    case TypeKind::Real:
    case TypeKind::Double:
      return Family::Float;
    case TypeKind::Text:
      return Family::Text;
    case TypeKind::Date:
    case TypeKind::Timestamp:
      return Family::Moment;
    case TypeKind::Time:
      return Family::Time;
    case TypeKind::Boolean:
      return Family::Boolean;
    default:
      return Family::None;
  }
}

ExpressionType plain_type(TypeKind kind) {
  const Family family = family_of(kind);
  if (family == Family::Float) return {kind, Form::Float};
  if (family == Family::Text) return {kind, Form::Text};
  if (kind == TypeKind::Numeric) return {kind, Form::Wide};
  const int digits = kind == TypeKind::Smallint  ? 5
                     : kind == TypeKind::Integer ? 10
                                                 : kIntegerDigits;
  return {.kind = kind, .digits = digits};
}

std::optional<Expression> typed_arithmetic(Kind kind, TypeKind result,
                                           std::vector<Expression> arguments) {
  const ExpressionType& a = arguments.front().type;
  const ExpressionType& b = arguments.back().type;
  if (kind == Kind::Divide && result == TypeKind::Numeric) {
    // Each side must fit 64 bits, with zeros up to a whole digit in base 10000.
    const auto fits = [](const ExpressionType& side) {
      return side.digits + (-side.scale & 3) <= kIntegerDigits;
    };
    if (!fits(a) || !fits(b)) return std::nullopt;
    return Expression{.kind = kind, .type = kVaryingNumeric, .arguments = std::move(arguments)};
  }
  ExpressionType type = plain_type(result);
  type.scale = kind == Kind::Multiply ? a.scale + b.scale : std::max(a.scale, b.scale);
  type.display_scale = kind == Kind::Multiply ? a.display_scale + b.display_scale
                                              : std::max(a.display_scale, b.display_scale);
  type.display_varies = a.display_varies || b.display_varies;
  if (result == TypeKind::Numeric) {
    type.digits = kind == Kind::Multiply
                      ? a.digits + b.digits
                      : std::max(a.digits - a.scale, b.digits - b.scale) + type.scale + 1;
  }
  if (type.scale > kMaxDigits || type.display_scale > UINT8_MAX) return std::nullopt;
  return Expression{.kind = kind, .type = type, .arguments = std::move(arguments)};
}

std::optional<Expression> typed_rounding(Expression number, TypeKind result, int scale, int digits,
                                         Kind kind) {
  if (scale < 0 || scale > kMaxDigits || digits > kMaxDigits) return std::nullopt;
  ExpressionType type = plain_type(result);
  type.scale = type.display_scale = scale;
  if (result == TypeKind::Numeric) {
    type.digits =
        digits > 0 ? digits : std::max(number.type.digits - number.type.scale, 0) + scale + 1;
  }
  return Expression{.kind = kind, .type = type, .index = digits, .arguments = {std::move(number)}};
}

Expression typed_choice(Kind kind, TypeKind result, std::vector<Expression> arguments) {
  std::vector<Expression*> branches;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (kind == Kind::Coalesce || i % 2 == 1 || i + 1 == arguments.size()) {
      branches.push_back(&arguments[i]);
    }
  }
  ExpressionType type = plain_type(result);
  for (const Expression* branch : branches) {
    type.scale = std::max(type.scale, branch->type.scale);
    type.display_scale = std::max(type.display_scale, branch->type.display_scale);
  }
  type.digits = 0;
  for (Expression* branch : branches) {
    type.display_varies |=
        branch->type.display_varies || branch->type.display_scale != type.display_scale;
    *branch = at_scale(std::move(*branch), type.scale);
    type.digits = std::max(type.digits, branch->type.digits);
  }
  return {.kind = kind, .type = type, .arguments = std::move(arguments)};
}

Expression at_scale(Expression number, int scale) {
  if (number.type.scale == scale) return number;
  ExpressionType type = number.type;
  type.kind = TypeKind::Numeric;
  type.form = Form::Wide;
  type.digits += scale - type.scale;
  type.scale = scale;
  return {.kind = Kind::Convert, .type = type, .arguments = {std::move(number)}};
}

}  // namespace cobol_fdw::query
