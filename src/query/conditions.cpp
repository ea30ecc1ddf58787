// Conditions: comparisons, and AND, OR and NOT.

#include <algorithm>
#include <limits>

#include "cobol_fdw/query/evaluator.hpp"
#include "cobol_fdw/query/key_numbers.hpp"
#include "cobol_fdw/query/order.hpp"
#include "cobol_fdw/query/pattern.hpp"

namespace cobol_fdw::query {
namespace {

using copybook::Relation;
using decode::Form;
using decode::Status;
using decode::Values;
using Kind = Expression::Kind;
using Truths = std::span<uint8_t>;

// Sets each row's byte to 1 or 0. It may take a NULL for any value.
using Match = std::function<void(const Values&, Mask active, Truths)>;

// Turns those bytes into truth values.
void settle(const Values& values, bool is_negated, Truths truths) {
  const uint8_t flip = is_negated ? kTrue : kFalse;
  for (uint8_t& truth : truths) truth = truth * kTrue ^ flip;
  if (values.all_ok) return;
  const Status* status = values.status.data();
  for (size_t row = 0; row < truths.size(); ++row) {
    truths[row] = status[row] == Status::Ok ? truths[row] : uint8_t{kUnknown};
  }
}

template <typename Value, typename Holds>
void match_each(const std::vector<Value>& values, Truths rows, Holds holds) {
  const Value* data = values.data();
  const size_t count = rows.size();
#pragma GCC unroll 8
  for (size_t row = 0; row < count; ++row) rows[row] = holds(data[row]);
}

template <typename Holds>
Match match_floats(Holds holds) {
  return [holds](const Values& values, Mask, Truths rows) {
    match_each(values.floats, rows, std::cref(holds));
  };
}

template <typename Holds>
Match match_texts(Holds holds) {
  return [holds](const Values& values, Mask, Truths rows) {
    const char* heap = values.heap.data();
    match_each(values.texts, rows, [&holds, heap](decode::TextSpan text) {
      return holds(std::string_view(heap + text.offset, text.size));
    });
  };
}

Match match_range(Int128 low, Int128 high) {
  using Limits = std::numeric_limits<int64_t>;
  return [low, high](const Values& values, Mask, Truths rows) {
    if (values.form == Form::Wide) {
      match_each(values.wides, rows, [=](Int128 v) { return (v >= low) & (v <= high); });
    } else if (low > high || low > Limits::max() || high < Limits::min()) {
      std::ranges::fill(rows, 0);
    } else {
      const auto first = static_cast<uint64_t>(std::max<Int128>(low, Limits::min()));
      const auto width = static_cast<uint64_t>(std::min<Int128>(high, Limits::max())) - first;
      match_each(values.integers, rows,
                 [=](int64_t v) { return static_cast<uint64_t>(v) - first <= width; });
    }
  };
}

// For =, <= and >=, of which the other relations are the negations.
Match match_constant(Relation relation, const Constant& constant, const Collation& collation) {
  using Limits = std::numeric_limits<Int128>;
  if (const auto* number = std::get_if<Threshold>(&constant)) {
    const Int128 ceiling = number->is_exact ? number->floor : number->floor + 1;
    return match_range(relation == Relation::LessOrEqual ? Limits::min() : ceiling,
                       relation == Relation::GreaterOrEqual ? Limits::max() : number->floor);
  }
  if (const auto* number = std::get_if<double>(&constant)) {
    return match_floats([relation, other = *number](double value) {
      return holds(relation, compare_floats(value, other));
    });
  }
  const auto& text = std::get<std::string>(constant);
  if (relation == Relation::Equal) {
    return match_texts(
        [whole = Prefix(text)](std::string_view value) { return whole.equals(value); });
  }
  return match_texts([=](std::string_view value) {
    return holds(relation, collation ? collation(value, text) : value.compare(text));
  });
}

Match search_floats(const std::vector<Constant>& constants) {
  const auto less = [](double a, double b) { return compare_floats(a, b) < 0; };
  std::vector<double> set;
  set.reserve(constants.size());
  for (const Constant& constant : constants) set.push_back(std::get<double>(constant));
  std::ranges::sort(set, less);
  return match_floats([set = std::move(set), less](double value) {
    return std::ranges::binary_search(set, value, less);
  });
}

Match search_set(const std::vector<Constant>& constants) {
  if (std::holds_alternative<double>(constants.front())) return search_floats(constants);
  Dictionary hashed;
  std::vector<Int128> wides;
  for (const Constant& constant : constants) {
    if (const auto* text = std::get_if<std::string>(&constant)) {
      const std::string padded = *text + std::string(kBufferMargin, ' ');
      hashed.insert(std::string_view(padded.data(), text->size()));
    } else if (const auto [number, is_exact] = std::get<Threshold>(constant); is_exact) {
      if (number == static_cast<int64_t>(number)) hashed.insert(static_cast<int64_t>(number));
      wides.push_back(number);
    }
  }
  std::ranges::sort(wides);
  return [hashed = std::move(hashed), wides = std::move(wides)](const Values& values, Mask,
                                                                Truths rows) mutable {
    if (values.form != Form::Wide) return hashed.find_each(values, rows);
    match_each(values.wides, rows,
               [&](Int128 value) { return std::ranges::binary_search(wides, value); });
  };
}

Match match_any(const std::vector<Constant>& constants) {
  // A few passes without branches beat a search.
  constexpr size_t kFewConstants = 8;
  if (constants.size() > kFewConstants) return search_set(constants);
  std::vector<Match> matches;
  matches.reserve(constants.size());
  for (const Constant& constant : constants) {
    matches.push_back(match_constant(Relation::Equal, constant, {}));
  }
  return
      [matches, found = std::vector<uint8_t>()](const Values& values, Mask, Truths rows) mutable {
        std::ranges::fill(rows, 0);
        found.resize(rows.size());
        for (const Match& match : matches) {
          match(values, {}, found);
          std::transform(rows.begin(), rows.end(), found.begin(), rows.begin(), std::bit_or());
        }
      };
}

// A value against an operand, which is evaluated when the first row gets to it.
class OperandTest final : public Tester {
 public:
  OperandTest(const Expression& condition, Evaluation& evaluation)
      : condition_(condition),
        evaluation_(evaluation),
        subject_(make_evaluator(condition.arguments.front(), evaluation)) {}

  void test(Mask active, Truths truths) override {
    const Values& values = *subject_->evaluate(active).values;
    if (!is_prepared_ && evaluation_.has_active(active)) prepare();
    if (!match_) return std::fill(truths.begin(), truths.end(), kUnknown);
    // Not even NULL is in an empty list.
    if (is_empty_list_) return std::fill(truths.begin(), truths.end(), kFalse);
    match_(values, active, truths);
    settle(values, is_negated_, truths);
    // A list that holds NULL leaves it unknown whether the other values are in it.
    for (size_t row = 0; has_null_ && row < truths.size(); ++row) truths[row] |= kUnknown;
  }

 private:
  void prepare() {
    Server& server = evaluation_.server;
    std::vector<Constant> constants =
        server.evaluate(condition_.arguments.back(), condition_.arguments.front().type);
    is_prepared_ = true;
    has_null_ = std::erase_if(constants, [](const Constant& constant) {
                  return std::holds_alternative<std::monostate>(constant);
                }) > 0;
    if (constants.empty() && has_null_) return;
    is_empty_list_ = constants.empty();
    if (condition_.kind == Kind::In) {
      match_ = match_any(constants);
    } else if (condition_.kind == Kind::Like) {
      match_ = match_pattern(std::get<std::string>(constants.front()));
    } else {
      match_ = match_constant(positive_relation(), constants.front(),
                              server.collation(condition_.collation));
    }
  }

  Relation positive_relation() {
    const Relation relation = condition_.relation;
    const Relation positive = relation == Relation::NotEqual  ? Relation::Equal
                              : relation == Relation::Less    ? Relation::GreaterOrEqual
                              : relation == Relation::Greater ? Relation::LessOrEqual
                                                              : relation;
    is_negated_ = positive != relation;
    return positive;
  }

  Match match_pattern(std::string_view pattern) {
    if (const std::optional<Pattern> plain = Pattern::of(pattern)) {
      return
          [plain = *plain](const Values& values, Mask, Truths rows) { plain.match(values, rows); };
    }
    return [this, matches = evaluation_.server.like(pattern, condition_.collation)](
               const Values& values, Mask active, Truths rows) {
      for (size_t row = 0; row < rows.size(); ++row) {
        rows[row] = values.status[row] == Status::Ok && evaluation_.is_active(active, row) &&
                    matches(values.text(row));
      }
    };
  }

  const Expression& condition_;
  Evaluation& evaluation_;
  EvaluatorPtr subject_;
  bool is_prepared_ = false;
  Match match_;  // none while the operand is NULL
  bool is_negated_ = false;
  bool has_null_ = false;
  bool is_empty_list_ = false;
};

class Comparison final : public Tester {
 public:
  Comparison(const Expression& condition, Evaluation& evaluation)
      : relation_(condition.relation),
        left_(make_evaluator(condition.arguments.front(), evaluation)),
        right_(make_evaluator(condition.arguments.back(), evaluation)),
        collation_(evaluation.server.collation(condition.collation)) {}

  void test(Mask active, Truths truths) override {
    const Values& a = *left_->evaluate(active).values;
    const Values& b = *right_->evaluate(active).values;
    const size_t count = truths.size();
    if (a.form == Form::Integer && b.form == Form::Integer && a.scale == b.scale) {
      const uint8_t if_less = holds(relation_, -1);
      const uint8_t if_equal = holds(relation_, 0);
      const uint8_t if_greater = holds(relation_, 1);
      const int64_t* const as = a.integers.data();
      const int64_t* const bs = b.integers.data();
      for (size_t row = 0; row < count; ++row) {
        truths[row] = (if_less & (as[row] < bs[row])) | (if_equal & (as[row] == bs[row])) |
                      (if_greater & (as[row] > bs[row]));
      }
    } else {
      for (size_t row = 0; row < count; ++row) {
        truths[row] = holds(relation_, compare_values(a, row, b, row, collation_));
      }
    }
    settle(a, false, truths);
    for (size_t row = 0; !b.all_ok && row < count; ++row) {
      if (b.status[row] != Status::Ok) truths[row] = kUnknown;
    }
  }

 private:
  Relation relation_;
  EvaluatorPtr left_;
  EvaluatorPtr right_;
  Collation collation_;
};

// A boolean value as a condition, or IS NULL.
class ValueTest final : public Tester {
 public:
  ValueTest(const Expression& value, bool is_null_test, Evaluation& evaluation)
      : value_(make_evaluator(value, evaluation)), is_null_test_(is_null_test) {}

  void test(Mask active, Truths truths) override {
    const Values& values = *value_->evaluate(active).values;
    if (is_null_test_) {
      return match_each(values.status, truths, [](Status s) { return (s != Status::Ok) * kTrue; });
    }
    match_each(values.integers, truths, [](int64_t value) { return value != 0; });
    settle(values, false, truths);
  }

 private:
  EvaluatorPtr value_;
  bool is_null_test_;
};

class Negation final : public Tester {
 public:
  explicit Negation(TesterPtr operand) : operand_(std::move(operand)) {}

  void test(Mask active, Truths truths) override {
    operand_->test(active, truths);
    for (uint8_t& truth : truths) truth = truth == kUnknown ? truth : truth ^ kTrue;
  }

 private:
  TesterPtr operand_;
};

// As in the executor, a row gets to an operand only if those before it have not decided the row.
class Junction final : public Tester {
 public:
  Junction(const Expression& junction, Evaluation& evaluation)
      : is_and_(junction.kind == Kind::And),
        heeds_active_(heeds_active_rows(junction, evaluation.server)) {
    for (const Expression& operand : junction.arguments) {
      operands_.push_back(make_tester(operand, evaluation));
    }
  }

  void test(Mask active, Truths truths) override {
    const size_t count = truths.size();
    const bool is_and = is_and_;
    const uint8_t decisive = is_and ? kFalse : kTrue;
    operands_.front()->test(active, truths);
    next_.resize(count);
    open_.resize(heeds_active_ ? count : 0);
    const uint8_t* const next = next_.data();
    for (const TesterPtr& operand : std::span(operands_).subspan(1)) {
      std::transform(truths.begin(), truths.begin() + open_.size(), open_.begin(),
                     [decisive](uint8_t truth) { return truth != decisive; });
      if (heeds_active_ && !active.empty()) {
        std::transform(open_.begin(), open_.end(), active.begin(), open_.begin(), std::bit_and());
      }
      operand->test(open_, next_);
      for (size_t row = 0; row < count; ++row) {
        truths[row] = is_and ? truths[row] & next[row] : truths[row] | next[row];
      }
    }
  }

 private:
  bool is_and_;
  bool heeds_active_;
  std::vector<TesterPtr> operands_;
  std::vector<uint8_t> next_;
  std::vector<uint8_t> open_;
};

}  // namespace

TesterPtr make_tester(const Expression& expression, Evaluation& evaluation) {
  switch (expression.kind) {
    case Kind::And:
    case Kind::Or:
      return std::make_unique<Junction>(expression, evaluation);
    case Kind::Not:
      return std::make_unique<Negation>(make_tester(expression.arguments.front(), evaluation));
    case Kind::IsNull:
      return std::make_unique<ValueTest>(expression.arguments.front(), true, evaluation);
    case Kind::Compare:
      if (expression.arguments.back().kind != Kind::Operand) {
        return std::make_unique<Comparison>(expression, evaluation);
      }
      [[fallthrough]];
    case Kind::In:
    case Kind::Like:
      return std::make_unique<OperandTest>(expression, evaluation);
    default:
      return std::make_unique<ValueTest>(expression, false, evaluation);
  }
}

}  // namespace cobol_fdw::query
