#include "cobol_fdw/query/filters.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "cobol_fdw/query/copying.hpp"
#include "cobol_fdw/query/order.hpp"
#include "cobol_fdw/query/repeats.hpp"

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;

class ConditionFilter final : public scan::SqlFilter {
 public:
  ConditionFilter(const Expression& condition, Evaluation& evaluation, Decide decide)
      : evaluation_(evaluation),
        tester_(make_tester(condition, evaluation)),
        decide_(std::move(decide)) {}

  void test(std::span<uint8_t> passes) override {
    evaluation_.start(passes.size());
    tester_->test({}, passes);
    for (uint8_t& truth : passes) truth >>= 1;

    const Mask undecided = evaluation_.undecided();
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < undecided.size(); ++row) {
      if (undecided[row] != 0) rows.push_back(row);
    }
    if (!rows.empty()) decide_(rows, passes);
  }

 private:
  Evaluation& evaluation_;
  TesterPtr tester_;
  Decide decide_;
};

class RepeatFilter final : public scan::SqlFilter {
 public:
  RepeatFilter(const scan::Scan& scan, std::vector<size_t> columns, size_t memory_limit)
      : scan_(scan),
        columns_(std::move(columns)),
        values_(columns_.size()),
        repeats_(memory_limit) {}

  void test(std::span<uint8_t> passes) override {
    for (size_t i = 0; i < columns_.size(); ++i) values_[i] = &scan_.column(columns_[i]).values();
    const Repeats::Numbers numbers = repeats_.number(values_, passes.size(), 0);
    std::ranges::fill(passes, numbers.of_rows.empty());
    if (numbers.are_new) seen_ = 0;
    // New values are numbered in the order of their first rows.
    for (size_t row = 0; seen_ < numbers.count; ++row) {
      passes[row] = numbers.of_rows[row] == seen_;
      seen_ += passes[row];
    }
  }

 private:
  const scan::Scan& scan_;
  std::vector<size_t> columns_;
  std::vector<const Values*> values_;
  Repeats repeats_;
  size_t seen_ = 0;
};

// It keeps the keys of up to twice as many rows as are wanted. It then cuts them down to the best,
// of which the last is the bound that later rows must reach.
class TopRows final : public scan::SqlFilter {
 public:
  TopRows(std::span<const SortKey> keys, size_t count, std::span<const Expression> conditions,
          Evaluation& evaluation)
      : keys_(keys), wanted_(count), evaluation_(evaluation), kept_(keys.size()) {
    for (size_t i = 0; i < keys.size(); ++i) {
      evaluators_.push_back(make_evaluator(keys[i].expression, evaluation));
      collations_.push_back(evaluation.server.collation(keys[i].collation));
      kept_[i].reset(keys[i].expression.type.form, 0, keys[i].expression.type.scale);
    }
    for (const Expression& condition : conditions) {
      testers_.push_back(make_tester(condition, evaluation));
    }
  }

  void test(std::span<uint8_t> passes) override {
    evaluation_.start(passes.size());
    std::vector<const Values*> batch;
    for (const EvaluatorPtr& key : evaluators_) batch.push_back(key->evaluate({}).values);

    rule_out_by_first_key(*batch.front(), passes);
    truths_.clear();
    const Mask undecided = evaluation_.undecided();
    for (size_t row = 0; row < passes.size(); ++row) {
      if (!undecided.empty() && undecided[row] != 0) {
        passes[row] = 1;
      } else if (passes[row] != 0) {
        passes[row] = admit(batch, row);
      }
    }
  }

 private:
  // This quick test settles nearly every row.
  void rule_out_by_first_key(const Values& values, std::span<uint8_t> passes) const {
    std::ranges::fill(passes, 1);
    const Values& kept = kept_.front();
    if (!has_bound_ || values.form != Form::Integer || kept.status[wanted_ - 1] != Status::Ok)
      return;
    const Int128 exact = kept.decimal(wanted_ - 1).unscaled;
    const auto bound = static_cast<int64_t>(std::clamp<Int128>(exact, INT64_MIN, INT64_MAX));
    const bool is_descending = keys_.front().is_descending;
    const int64_t* const integers = values.integers.data();
    const Status* const status = values.status.data();
    for (size_t row = 0; row < passes.size(); ++row) {
      passes[row] = (is_descending ? integers[row] >= bound : integers[row] <= bound) |
                    (status[row] != Status::Ok);
    }
  }

  // Negative if a row comes before one of the kept ones.
  template <typename ValuesOf>
  int order(ValuesOf values_of, size_t row, size_t kept_row) const {
    for (size_t i = 0; i < keys_.size(); ++i) {
      const Values& a = values_of(i);
      const Values& b = kept_[i];
      const int nulls = int{a.status[row] != Status::Ok} - int{b.status[kept_row] != Status::Ok};
      if (nulls != 0) return keys_[i].nulls_first ? -nulls : nulls;
      if (a.status[row] != Status::Ok) continue;
      const int found = compare_values(a, row, b, kept_row, collations_[i]);
      if (found != 0) return (found < 0) == keys_[i].is_descending ? 1 : -1;
    }
    return 0;
  }

  // Few batches have a row that gets this far, so a batch is tested only when one does.
  bool meets_conditions(size_t row) {
    const size_t count = evaluation_.row_count;
    if (truths_.empty()) {
      truths_.resize(testers_.size() * count);
      for (size_t i = 0; i < testers_.size(); ++i) {
        testers_[i]->test({}, std::span(truths_).subspan(i * count, count));
      }
    }
    for (size_t at = row; at < truths_.size(); at += count) {
      if (truths_[at] != kTrue) return false;
    }
    return true;
  }

  // A row that fails the conditions may win, but takes no place from another.
  bool admit(const std::vector<const Values*>& batch, uint32_t row) {
    const auto of_batch = [&](size_t i) -> const Values& { return *batch[i]; };
    const int place = has_bound_ ? order(of_batch, row, wanted_ - 1) : -1;
    if (place >= 0 || !meets_conditions(row)) return place <= 0;
    for (size_t i = 0; i < keys_.size(); ++i) append_rows(*batch[i], {&row, 1}, kept_[i]);
    if (kept_.front().count >= 2 * wanted_) keep_best();
    return true;
  }

  void keep_best() {
    std::vector<uint32_t> rows(kept_.front().count);
    std::iota(rows.begin(), rows.end(), 0);
    const auto of_kept = [this](size_t i) -> const Values& { return kept_[i]; };
    std::nth_element(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(wanted_ - 1), rows.end(),
                     [&](uint32_t a, uint32_t b) { return order(of_kept, a, b) < 0; });
    for (Values& kept : kept_) {
      spare_.reset(kept.form, 0, kept.scale);
      append_rows(kept, std::span(rows).first(wanted_), spare_);
      std::swap(kept, spare_);
    }
    has_bound_ = true;
  }

  std::span<const SortKey> keys_;
  size_t wanted_;
  Evaluation& evaluation_;
  std::vector<EvaluatorPtr> evaluators_;
  std::vector<Collation> collations_;
  std::vector<TesterPtr> testers_;
  std::vector<uint8_t> truths_;  // by tester and row; empty until a row of the batch needs them
  std::vector<Values> kept_;     // by key
  Values spare_;
  bool has_bound_ = false;
};

void add_columns(const Expression& expression, std::set<size_t>& columns) {
  for (const size_t column : expression.columns()) columns.insert(column);
}

}  // namespace

void add_condition(scan::Scan& scan, Evaluation& evaluation, const Expression& condition,
                   Decide decide) {
  const auto is_volatile = [](const Expression& part) {
    return part.kind == Expression::Kind::VolatileCall;
  };
  scan.add_filter(condition.columns(),
                  std::make_unique<ConditionFilter>(condition, evaluation, std::move(decide)),
                  {.may_fail = heeds_active_rows(condition, evaluation.server),
                   .is_repeatable = !condition.contains(is_volatile)});
}

void add_join_filters(scan::Scan& scan, Evaluation& evaluation,
                      std::span<const Expression> conditions,
                      const std::vector<size_t>& checked_columns) {
  std::set<size_t> columns(checked_columns.begin(), checked_columns.end());
  for (const Expression& condition : conditions) add_columns(condition, columns);
  for (const Expression& condition : conditions) {
    scan.add_filter({columns.begin(), columns.end()},
                    std::make_unique<ConditionFilter>(condition, evaluation, Decide()),
                    {.may_fail = &condition == &conditions.front(), .is_repeatable = true});
  }
}

void add_repeat_filter(scan::Scan& scan, const std::vector<size_t>& columns, size_t memory_limit) {
  scan.add_filter(columns, std::make_unique<RepeatFilter>(scan, columns, memory_limit),
                  {.may_fail = true, .is_repeatable = false});
}

void add_top_rows(scan::Scan& scan, Evaluation& evaluation, std::span<const SortKey> keys,
                  size_t count, std::span<const Expression> conditions,
                  const std::vector<size_t>& checked_columns) {
  std::set<size_t> columns(checked_columns.begin(), checked_columns.end());
  for (const SortKey& key : keys) add_columns(key.expression, columns);
  for (const Expression& condition : conditions) add_columns(condition, columns);
  scan.add_filter({columns.begin(), columns.end()},
                  std::make_unique<TopRows>(keys, count, conditions, evaluation),
                  {.may_fail = true, .is_repeatable = false});
}

}  // namespace cobol_fdw::query
