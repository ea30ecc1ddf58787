#pragma once

#include <optional>

#include "cobol_fdw/query/expression.hpp"

// The types and scales that PostgreSQL gives to the results of arithmetic and of CASE. Each builder
// gives nothing where the scan's 38 digits cannot have that scale.
namespace cobol_fdw::query {

// Types whose values can be compared with each other.
enum class Family { None, Exact, Float, Text, Moment, Time, Boolean };
Family family_of(layout::TypeKind kind);

// Of any number of the form Integer.
inline constexpr int kIntegerDigits = 19;

// For numerics whose scale is not known beforehand. A quotient has 16 to 24 decimal places, unless
// it is tiny. Keeping 24 leaves 14 digits before the point; other rows go to the server.
inline constexpr ExpressionType kVaryingNumeric{.kind = layout::TypeKind::Numeric,
                                                .form = decode::Form::Wide,
                                                .scale = 24,
                                                .display_scale = 24,
                                                .display_varies = true};

// The form in which any value of a type fits.
ExpressionType plain_type(layout::TypeKind kind);

std::optional<Expression> typed_arithmetic(Expression::Kind kind, layout::TypeKind result,
                                           std::vector<Expression> arguments);

// A cast, or round() and its like. `digits` is the precision of a numeric result, or 0 if it has
// none.
std::optional<Expression> typed_rounding(Expression number, layout::TypeKind result, int scale,
                                         int digits,
                                         Expression::Kind kind = Expression::Kind::Convert);

// Case or Coalesce.
Expression typed_choice(Expression::Kind kind, layout::TypeKind result,
                        std::vector<Expression> arguments);

// The same number in smaller units, which shows as it did.
Expression at_scale(Expression number, int scale);

}  // namespace cobol_fdw::query
