// Exact arithmetic. A batch is tried in 64 bits, and done again in 128 if any row overflows.

#include <algorithm>
#include <limits>

#include "cobol_fdw/query/evaluator.hpp"

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;
using layout::TypeKind;
using Kind = Expression::Kind;

struct Range {
  Int128 least;
  Int128 greatest;
};

template <typename Number>
constexpr Range kRangeOf{std::numeric_limits<Number>::min(), std::numeric_limits<Number>::max()};

Range range_of(const Expression& expression) {
  switch (expression.type.kind) {
    case TypeKind::Smallint:
      return kRangeOf<int16_t>;
    case TypeKind::Integer:
      return kRangeOf<int32_t>;
    case TypeKind::Bigint:
      return kRangeOf<int64_t>;
    default:
      const bool has_precision = expression.kind == Kind::Convert && expression.index > 0;
      const Int128 limit = kPowersOfTen[has_precision ? expression.index : kMaxDigits] - 1;
      return {-limit, limit};
  }
}

// One operation on numbers of either width. It returns false where there is no such result.
template <Kind Operation, typename Number>
[[gnu::always_inline]] inline bool apply(Number a, Number b, Number a_factor, Number b_factor,
                                         Number& out) {
  if constexpr (Operation == Kind::Multiply) {
    return !__builtin_mul_overflow(a, b, &out);
  } else if constexpr (Operation == Kind::Divide || Operation == Kind::Modulo) {
    if (b == 0 || (b == -1 && a == std::numeric_limits<Number>::min())) return false;
    out = Operation == Kind::Divide ? a / b : a % b;
    return true;
  } else if constexpr (Operation == Kind::Negate || Operation == Kind::Absolute) {
    out = a;
    return (Operation == Kind::Absolute && a >= 0) || !__builtin_sub_overflow(0, a, &out);
  } else if constexpr (Operation == Kind::Period || Expression::rounds(Operation)) {
    if (b_factor == 1) return !__builtin_mul_overflow(a, a_factor, &out);
    const Number rest = a % b_factor;
    out = a / b_factor;
    if (Operation == Kind::Period || Operation == Kind::Floor) out -= rest < 0;
    if (Operation == Kind::Ceiling) out += rest > 0;
    // PostgreSQL rounds a half away from zero.
    if (Operation == Kind::Convert) out += (rest >= b_factor / 2) - (rest <= -b_factor / 2);
    return true;
  } else {
    const bool overflows =
        int{__builtin_mul_overflow(a, a_factor, &a)} | int{__builtin_mul_overflow(b, b_factor, &b)};
    return !(int{overflows} | int{Operation == Kind::Add ? __builtin_add_overflow(a, b, &out)
                                                         : __builtin_sub_overflow(a, b, &out)});
  }
}

// NULLs come at random, so this has no branch on them.
void copy_nulls(const Values& from, Values& to) {
  if (from.all_ok) return;
  to.all_ok = false;
  const auto clear = [count = to.count, given = from.status.data(),
                      status = to.status.data()](auto* numbers) {
    for (size_t row = 0; row < count; ++row) {
      const int is_null = given[row] != Status::Ok;
      status[row] = static_cast<Status>(static_cast<int>(status[row]) | is_null);
      numbers[row] &= is_null - 1;
    }
  };
  static_assert(static_cast<int>(Status::Null) == 1);
  to.form == Form::Wide ? clear(to.wides.data()) : clear(to.integers.data());
}

int shown_scale(const Result& result, const Expression& expression, size_t row) {
  return result.display_scales.empty() ? expression.type.display_scale : result.display_scales[row];
}

template <Kind Operation>
class Arithmetic final : public Evaluator {
 public:
  Arithmetic(const Expression& expression, Evaluation& evaluation)
      : expression_(expression), evaluation_(evaluation), range_(range_of(expression)) {
    for (const Expression& argument : expression.arguments) {
      arguments_.push_back(make_evaluator(argument, evaluation));
    }
    // For a conversion, these multiply and divide its one argument.
    const auto factor = [](int from, int to) { return kPowersOfTen[std::max(to - from, 0)]; };
    const int scale = expression.type.scale;
    a_factor_ = factor(expression.arguments.front().type.scale, scale);
    b_factor_ = Expression::rounds(Operation)
                    ? factor(scale, expression.arguments.front().type.scale)
                    : factor(expression.arguments.back().type.scale, scale);
    if (Operation == Kind::Period) b_factor_ = Int128{expression.index} * 1'000'000;
  }

  Result evaluate(Mask active) override {
    const Result a = arguments_.front()->evaluate(active);
    const Result b = arguments_.size() > 1 ? arguments_.back()->evaluate(active) : a;
    if (!try_narrow(*a.values, *b.values)) compute_wide(*a.values, *b.values, active);
    copy_nulls(*a.values, values_);
    if (b.values != a.values) copy_nulls(*b.values, values_);
    return {&values_, expression_.type.display_varies ? display_scales(a, b) : Mask()};
  }

 private:
  bool try_narrow(const Values& a, const Values& b) {
    constexpr Range kNarrow = kRangeOf<int64_t>;
    if (a.form != Form::Integer || b.form != Form::Integer ||
        std::max(a_factor_, b_factor_) > kNarrow.greatest) {
      return false;
    }
    const size_t count = evaluation_.row_count;
    values_.reset(Form::Integer, count, expression_.type.scale);
    const int64_t* const as = a.integers.data();
    const int64_t* const bs = b.integers.data();
    int64_t* const out = values_.integers.data();
    const auto a_factor = static_cast<int64_t>(a_factor_);
    const auto b_factor = static_cast<int64_t>(b_factor_);
    bool fits = true;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; ++row) {
      fits &= apply<Operation>(as[row], bs[row], a_factor, b_factor, out[row]);
    }
    if (range_.greatest >= kNarrow.greatest) return fits;

    const auto least = static_cast<uint64_t>(range_.least);
    const auto width = static_cast<uint64_t>(range_.greatest - range_.least);
    for (size_t row = 0; row < count; ++row)
      fits &= static_cast<uint64_t>(out[row]) - least <= width;
    return fits;
  }

  void compute_wide(const Values& a, const Values& b, Mask active) {
    const bool is_narrow = range_.greatest <= kRangeOf<int64_t>.greatest;
    values_.reset(is_narrow ? Form::Integer : Form::Wide, evaluation_.row_count,
                  expression_.type.scale);
    for (size_t row = 0; row < values_.count; ++row) {
      Int128 number = 0;
      const bool fits = apply<Operation>(a.decimal(row).unscaled, b.decimal(row).unscaled,
                                         a_factor_, b_factor_, number) &&
                        number >= range_.least && number <= range_.greatest;
      if (!fits) {
        number = 0;
        const bool is_null = a.status[row] != Status::Ok || b.status[row] != Status::Ok;
        if (!is_null && evaluation_.is_active(active, row)) evaluation_.leave_undecided(row);
      }
      if (is_narrow) {
        values_.integers[row] = static_cast<int64_t>(number);
      } else {
        values_.wides[row] = number;
      }
    }
  }

  std::span<const uint8_t> display_scales(const Result& a, const Result& b) {
    display_scales_.resize(values_.count);
    for (size_t row = 0; row < values_.count; ++row) {
      const int of_a = shown_scale(a, expression_.arguments.front(), row);
      const int of_b = shown_scale(b, expression_.arguments.back(), row);
      display_scales_[row] = Operation == Kind::Multiply ? of_a + of_b : std::max(of_a, of_b);
    }
    return display_scales_;
  }

  const Expression& expression_;
  Evaluation& evaluation_;
  Range range_;
  std::vector<EvaluatorPtr> arguments_;
  Int128 a_factor_ = 1;
  Int128 b_factor_ = 1;
  Values values_;
  std::vector<uint8_t> display_scales_;
};

// The quotient of two numerics, which PostgreSQL gives at least 16 significant digits.
class Quotient final : public Evaluator {
 public:
  Quotient(const Expression& expression, Evaluation& evaluation)
      : expression_(expression),
        evaluation_(evaluation),
        dividend_(make_evaluator(expression.arguments.front(), evaluation)),
        divisor_(make_evaluator(expression.arguments.back(), evaluation)) {}

  Result evaluate(Mask active) override {
    const Result a = dividend_->evaluate(active);
    const Result b = divisor_->evaluate(active);
    values_.reset(Form::Wide, evaluation_.row_count, expression_.type.scale);
    display_scales_.resize(values_.count);
    for (size_t row = 0; row < values_.count; ++row) {
      const bool is_wanted = a.values->status[row] == Status::Ok &&
                             b.values->status[row] == Status::Ok &&
                             evaluation_.is_active(active, row);
      const int shown = std::max(shown_scale(a, expression_.arguments.front(), row),
                                 shown_scale(b, expression_.arguments.back(), row));
      if (is_wanted && divide(a.values->decimal(row), b.values->decimal(row), shown, row)) continue;
      values_.mark(row, Status::Null);
      if (is_wanted) evaluation_.leave_undecided(row);
    }
    return {&values_, display_scales_};
  }

 private:
  // A number's first digit in base 10000, and the power of 10000 that it stands for.
  static std::pair<uint64_t, int> first_digit(uint64_t magnitude, int scale) {
    if (magnitude == 0) return {0, 0};
    int weight = -((scale + 3) / 4);
    magnitude *= static_cast<uint64_t>(kPowersOfTen[-4 * weight - scale]);
    for (; magnitude >= 10'000; magnitude /= 10'000) ++weight;
    return {magnitude, weight};
  }

  bool divide(Decimal a, Decimal b, int least_scale, size_t row) {
    const auto dividend = static_cast<uint64_t>(a.unscaled < 0 ? -a.unscaled : a.unscaled);
    const auto divisor = static_cast<uint64_t>(b.unscaled < 0 ? -b.unscaled : b.unscaled);
    const auto [a_digit, a_weight] = first_digit(dividend, a.scale);
    const auto [b_digit, b_weight] = first_digit(divisor, b.scale);
    const int scale = std::max(16 - 4 * (a_weight - b_weight - (a_digit <= b_digit)), least_scale);
    const int shift = scale - a.scale + b.scale;
    Int128 number = 0;
    if (divisor == 0 || scale > values_.scale || shift < 0 || shift > kMaxDigits ||
        __builtin_mul_overflow(dividend, kPowersOfTen[shift], &number)) {
      return false;
    }
    number = static_cast<Int128>((static_cast<UInt128>(number) + divisor / 2) / divisor);
    if (number >= kPowersOfTen[kMaxDigits - values_.scale + scale]) return false;
    number *= kPowersOfTen[values_.scale - scale];
    values_.wides[row] = (a.unscaled < 0) != (b.unscaled < 0) ? -number : number;
    display_scales_[row] = scale;
    return true;
  }

  const Expression& expression_;
  Evaluation& evaluation_;
  EvaluatorPtr dividend_;
  EvaluatorPtr divisor_;
  Values values_;
  std::vector<uint8_t> display_scales_;
};

template <Kind Operation, Kind... Others>
EvaluatorPtr make_one_of(const Expression& expression, Evaluation& evaluation) {
  if constexpr (sizeof...(Others) > 0) {
    if (expression.kind != Operation) return make_one_of<Others...>(expression, evaluation);
  }
  return std::make_unique<Arithmetic<Operation>>(expression, evaluation);
}

}  // namespace

EvaluatorPtr make_arithmetic(const Expression& expression, Evaluation& evaluation) {
  if (expression.kind == Kind::Divide && expression.type.kind == TypeKind::Numeric) {
    return std::make_unique<Quotient>(expression, evaluation);
  }
  return make_one_of<Kind::Add, Kind::Subtract, Kind::Multiply, Kind::Divide, Kind::Modulo,
                     Kind::Negate, Kind::Absolute, Kind::Period, Kind::Floor, Kind::Ceiling,
                     Kind::Truncate, Kind::Convert>(expression, evaluation);
}

}  // namespace cobol_fdw::query
