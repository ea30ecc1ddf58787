// CASE and COALESCE, whose results all have the scale of the whole.

#include <algorithm>
#include <cstring>

#include "cobol_fdw/query/copying.hpp"
#include "cobol_fdw/query/evaluator.hpp"

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;

class Choice final : public Evaluator {
 public:
  Choice(const Expression& expression, Evaluation& evaluation)
      : type_(expression.type),
        evaluation_(evaluation),
        skips_nulls_(expression.kind == Expression::Kind::Coalesce) {
    const std::vector<Expression>& arguments = expression.arguments;
    for (size_t i = 0; i < arguments.size(); ++i) {
      Branch& branch = branches_.emplace_back();
      if (!skips_nulls_ && i + 1 < arguments.size()) {
        branch.condition = make_tester(arguments[i++], evaluation);
      }
      branch.value = make_evaluator(arguments[i], evaluation);
      branch.display_scale = arguments[i].type.display_scale;
    }
  }

  Result evaluate(Mask active) override {
    const size_t count = evaluation_.row_count;
    if (active.empty()) {
      open_.assign(count, 1);
    } else {
      open_.assign(active.begin(), active.end());
    }
    Form form = type_.form == Form::Wide ? Form::Integer : type_.form;
    for (Branch& branch : branches_) {
      choose(branch);
      if (branch.result.values->form == Form::Wide) form = Form::Wide;
    }

    values_.reset(form, count, type_.scale);
    merge_statuses();
    if (form == Form::Integer) {
      merge_integers();
    } else {
      merge_others();
    }
    if (type_.display_varies) merge_display_scales();
    return {&values_, display_scales_};
  }

 private:
  struct Branch {
    TesterPtr condition;
    EvaluatorPtr value;
    int display_scale = 0;
    std::vector<uint8_t> rows;  // that take its value
    Result result;
  };

  void choose(Branch& branch) {
    const size_t count = open_.size();
    branch.rows = open_;
    uint8_t* const rows = branch.rows.data();
    uint8_t* const open = open_.data();
    if (branch.condition) {
      branch.condition->test(open_, branch.rows);
      for (size_t row = 0; row < count; ++row) rows[row] = open[row] & (rows[row] >> 1);
    }
    branch.result = branch.value->evaluate(branch.rows);
    if (!skips_nulls_) {
      for (size_t row = 0; row < count; ++row) open[row] &= rows[row] ^ 1;
    }
    const Status* const status = branch.result.values->status.data();
    for (size_t row = 0; row < count; ++row) rows[row] &= status[row] == Status::Ok;
    for (size_t row = 0; skips_nulls_ && row < count; ++row) open[row] &= rows[row] ^ 1;
  }

  void merge_statuses() {
    static_assert(static_cast<int>(Status::Null) == 1);
    const size_t count = values_.count;
    auto* const is_null = reinterpret_cast<uint8_t*>(values_.status.data());
    std::fill_n(is_null, count, 1);
    for (const Branch& branch : branches_) {
      const uint8_t* const rows = branch.rows.data();
      for (size_t row = 0; row < count; ++row) is_null[row] ^= rows[row];
    }
    values_.all_ok = std::memchr(is_null, 1, count) == nullptr;
  }

  // Masks spare a branch that the processor could not predict.
  void merge_integers() {
    const size_t count = values_.count;
    int64_t* const out = values_.integers.data();
    std::fill_n(out, count, 0);
    for (const Branch& branch : branches_) {
      const uint8_t* const rows = branch.rows.data();
      const int64_t* const from = branch.result.values->integers.data();
      for (size_t row = 0; row < count; ++row) out[row] |= from[row] & -int64_t{rows[row]};
    }
  }

  void merge_others() {
    const size_t count = values_.count;
    sources_.assign(count, 0);
    uint32_t* const sources = sources_.data();
    for (uint32_t i = 0; i < branches_.size(); ++i) {
      const uint8_t* const rows = branches_[i].rows.data();
      for (size_t row = 0; row < count; ++row) sources[row] |= i & -uint32_t{rows[row]};
      values_.all_ascii &= branches_[i].result.values->all_ascii;
    }
    const auto source = [&](size_t row) { return branches_[sources[row]].result.values; };
    if (values_.form == Form::Text) {
      copy_texts(values_, 0, [&](size_t row) { return source(row)->text(row); });
    } else if (values_.form == Form::Wide) {
      for (size_t row = 0; row < count; ++row)
        values_.wides[row] = source(row)->decimal(row).unscaled;
    } else {
      for (size_t row = 0; row < count; ++row) values_.floats[row] = source(row)->floats[row];
    }
    for (size_t row = 0; !values_.all_ok && row < count; ++row) {
      if (values_.status[row] != Status::Ok) values_.mark(row, Status::Null);
    }
  }

  void merge_display_scales() {
    const size_t count = values_.count;
    display_scales_.assign(count, 0);
    uint8_t* const out = display_scales_.data();
    for (const Branch& branch : branches_) {
      const uint8_t* const rows = branch.rows.data();
      if (const std::span<const uint8_t> own = branch.result.display_scales; !own.empty()) {
        for (size_t row = 0; row < count; ++row) out[row] |= rows[row] * own[row];
      } else {
        const auto shown = static_cast<uint8_t>(branch.display_scale);
        for (size_t row = 0; row < count; ++row) out[row] |= rows[row] * shown;
      }
    }
  }

  ExpressionType type_;
  Evaluation& evaluation_;
  bool skips_nulls_;
  std::vector<Branch> branches_;
  std::vector<uint8_t> open_;      // the rows that no branch has taken yet
  std::vector<uint32_t> sources_;  // the branch that each row has taken
  Values values_;
  std::vector<uint8_t> display_scales_;
};

}  // namespace

EvaluatorPtr make_choice(const Expression& expression, Evaluation& evaluation) {
  return std::make_unique<Choice>(expression, evaluation);
}

}  // namespace cobol_fdw::query
