#include "cobol_fdw/query/evaluator.hpp"

#include <algorithm>

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;
using Kind = Expression::Kind;

class ColumnValues final : public Evaluator {
 public:
  explicit ColumnValues(const scan::ColumnReader& column) : column_(column) {}
  Result evaluate(Mask /*active*/) override { return {&column_.values()}; }

 private:
  const scan::ColumnReader& column_;
};

// An operand's value in every row. It is NULL until a row needs it.
class RepeatedOperand final : public Evaluator {
 public:
  RepeatedOperand(const Expression& operand, Evaluation& evaluation)
      : operand_(operand), evaluation_(evaluation) {}

  Result evaluate(Mask active) override {
    if (!is_known_ && evaluation_.has_active(active)) {
      constant_ = evaluation_.server.evaluate(operand_, operand_.type).front();
      is_known_ = true;
      filled_ = 0;
    }
    if (filled_ < evaluation_.row_count) fill(evaluation_.row_count);
    values_.count = evaluation_.row_count;
    return {&values_};
  }

 private:
  void fill(size_t count) {
    filled_ = count;
    values_.reset(operand_.type.form, count, operand_.type.scale);
    for (size_t row = 0; row < count; ++row) {
      if (const auto* number = std::get_if<Threshold>(&constant_)) {
        if (values_.form == Form::Wide) {
          values_.wides[row] = number->floor;
        } else {
          values_.integers[row] = static_cast<int64_t>(number->floor);
        }
      } else if (const auto* text = std::get_if<std::string>(&constant_)) {
        if (row == 0) values_.set_text(0, *text);
        values_.texts[row] = values_.texts[0];
      } else if (const auto* real = std::get_if<double>(&constant_)) {
        values_.floats[row] = *real;
      } else {
        values_.mark(row, Status::Null);
      }
    }
  }

  const Expression& operand_;
  Evaluation& evaluation_;
  Constant constant_;
  bool is_known_ = false;
  size_t filled_ = 0;
  Values values_;
};

class TruthValues final : public Evaluator {
 public:
  TruthValues(const Expression& condition, Evaluation& evaluation)
      : tester_(make_tester(condition, evaluation)), evaluation_(evaluation) {}

  Result evaluate(Mask active) override {
    truths_.resize(evaluation_.row_count);
    tester_->test(active, truths_);
    values_.reset(Form::Integer, truths_.size());
    std::ranges::transform(truths_, values_.integers.begin(), [](uint8_t t) { return t >> 1; });
    for (size_t row = 0; row < truths_.size(); ++row) {
      if (truths_[row] == kUnknown) values_.mark(row, Status::Null);
    }
    return {&values_};
  }

 private:
  TesterPtr tester_;
  Evaluation& evaluation_;
  std::vector<uint8_t> truths_;
  Values values_;
};

}  // namespace

bool Evaluation::has_active(Mask active) const {
  for (size_t row = 0; row < row_count; ++row) {
    if (is_active(active, row)) return true;
  }
  return false;
}

EvaluatorPtr make_evaluator(const Expression& expression, Evaluation& evaluation) {
  if (expression.kind == Kind::Column) {
    return std::make_unique<ColumnValues>(evaluation.scan.column(expression.index));
  }
  if (expression.kind == Kind::Operand) {
    return std::make_unique<RepeatedOperand>(expression, evaluation);
  }
  if (expression.shortcut) return make_shortcut(expression, evaluation);
  if (expression.is_call()) return make_call(expression, evaluation);
  if (expression.is_arithmetic()) return make_arithmetic(expression, evaluation);
  if (expression.is_condition()) return std::make_unique<TruthValues>(expression, evaluation);
  return make_choice(expression, evaluation);
}

bool heeds_active_rows(const Expression& expression, Server& server) {
  // A pattern that ends in its escape character is an error, but only for some values.
  return expression.contains([&](const Expression& part) {
    return part.is_call() || part.is_arithmetic() || part.kind == Kind::Like ||
           part.kind == Kind::Case || part.kind == Kind::Coalesce ||
           (part.kind == Kind::Operand && !server.is_at_hand(part));
  });
}

}  // namespace cobol_fdw::query
