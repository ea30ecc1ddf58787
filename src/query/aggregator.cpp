#include "cobol_fdw/query/aggregator.hpp"

#include <algorithm>
#include <set>

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;
using Kind = Aggregate::Kind;

std::vector<size_t> columns_of(std::span<const Expression* const> keys,
                               std::span<const Aggregate> aggregates) {
  std::set<size_t> columns;
  const auto add = [&](const Expression* expression) {
    if (expression == nullptr) return;
    for (const size_t column : expression->columns()) columns.insert(column);
  };
  for (const Expression* key : keys) add(key);
  for (const Aggregate& aggregate : aggregates) add(aggregate.argument);
  return {columns.begin(), columns.end()};
}

std::vector<ExpressionType> types_of(std::span<const Expression* const> keys) {
  std::vector<ExpressionType> types(keys.size());
  std::ranges::transform(keys, types.begin(), &Expression::type);
  return types;
}

std::vector<bool> constants_among(std::span<const Expression* const> keys, const scan::Scan& scan) {
  std::vector<bool> are_constant;
  for (const Expression* key : keys) {
    are_constant.push_back(key->kind == Expression::Kind::Column &&
                           scan.column(key->index).column().is_constant());
  }
  return are_constant;
}

}  // namespace

Aggregator::Aggregator(scan::Scan& scan, Evaluation& evaluation,
                       std::span<const Expression* const> keys,
                       std::span<const Aggregate> aggregates, Groups groups, size_t memory_limit,
                       SpillFile& file, TakeUndecided take_undecided)
    : scan_(scan),
      evaluation_(evaluation),
      stage_(scan.add_stage(columns_of(keys, aggregates))),
      groups_(groups),
      memory_limit_(memory_limit),
      take_undecided_(std::move(take_undecided)),
      keys_(types_of(keys), constants_among(keys, scan)) {
  for (const Expression* key : keys) key_inputs_.push_back(input_for(*key));
  const size_t key_input_count = inputs_.size();
  // Distinct arguments come next, since an input skips the rows that an earlier one left undecided.
  size_t distinct_count = 0;
  for (const Aggregate& aggregate : aggregates) {
    if (aggregate.kind != Kind::CountDistinct) continue;
    input_for(*aggregate.argument);
    ++distinct_count;
  }
  totals_.reserve(aggregates.size());
  for (const Aggregate& aggregate : aggregates) results_.push_back(total_for(aggregate));

  if (distinct_count > 0) memory_limit_ = keys.empty() ? 0 : memory_limit / 3;
  for (Total& total : totals_) {
    if (total.aggregate.kind != Kind::CountDistinct) continue;
    std::vector<ExpressionType> types = types_of(keys);
    types.push_back(total.aggregate.argument->type);
    total.distinct_rows = std::make_unique<DistinctRows>(
        types, file, (memory_limit - memory_limit_) / distinct_count);
  }

  std::vector<ExpressionType> spilled;
  for (const Input& input : inputs_) {
    spilled.push_back(input.expression->type);
    if (input.expression->type.display_varies) spilled.emplace_back();
  }
  spill_.emplace(file, std::move(spilled), key_input_count, share_of_spill(memory_limit_));
}

size_t Aggregator::input_for(const Expression& expression) {
  const auto found = std::ranges::find_if(
      inputs_, [&](const Input& input) { return *input.expression == expression; });
  if (found != inputs_.end()) return found - inputs_.begin();
  inputs_.push_back({&expression, make_evaluator(expression, evaluation_)});
  return inputs_.size() - 1;
}

const Aggregator::Total* Aggregator::total_for(const Aggregate& aggregate) {
  std::optional<size_t> input;
  if (aggregate.argument != nullptr) input = input_for(*aggregate.argument);
  const auto total = std::ranges::find_if(totals_, [&](const Total& other) {
    // Every accumulator counts its values.
    const bool is_count =
        aggregate.kind == Kind::Count && other.aggregate.kind != Kind::CountDistinct;
    return other.input == input && (is_count || (other.aggregate.kind == aggregate.kind &&
                                                 other.aggregate.collation == aggregate.collation));
  });
  if (total != totals_.end()) return &*total;
  const ExpressionType type = input ? aggregate.argument->type : ExpressionType{};
  const Kind kind = aggregate.kind == Kind::CountDistinct ? Kind::Count : aggregate.kind;
  totals_.push_back(
      {aggregate, input, {kind, type, evaluation_.server.collation(aggregate.collation)}});
  return &totals_.back();
}

bool Aggregator::fill() {
  keys_.clear();
  resize();
  for (Total& total : totals_) total.accumulator.clear();
  if (const auto count = inputs_.empty() ? scan_.count_unread() : std::nullopt) {
    if (*count > 0) add_inputs(*count);
    return false;
  }

  for (;;) {
    if (!keys_.is_closed() && is_full()) {
      if (source_ == Source::DistinctRows || (groups_ == Groups::Partial && keys_.repeat()))
        return true;
      keys_.close();
    }
    if (source_ == Source::Scan) {
      const scan::Rows rows = scan_.next();
      if (rows.empty()) {
        source_ = Source::Spill;
      } else if (!add(rows)) {
        return true;
      }
    } else if (source_ == Source::DistinctRows) {
      if (!count_distinct()) return false;
    } else if (spill_->has_rows()) {
      add_inputs(read_spilled_inputs());
    } else if (keys_.is_closed() || (size() > 0 && spill_->has_partitions())) {
      return true;
    } else if (!spill_->open_partition()) {
      source_ = Source::DistinctRows;
    }
  }
}

// The rows that go to the spill are also added to one more group, which is never given.
void Aggregator::resize() {
  const size_t count = size() + (keys_.is_closed() ? 1 : 0);
  if (count == row_counts_.size()) return;
  row_counts_.resize(count);
  for (Total& total : totals_) {
    total.accumulator.resize(count);
    if (total.distinct_rows) total.distinct_counts.resize(count);
  }
}

std::vector<const Values*> Aggregator::key_values() const {
  std::vector<const Values*> values(key_inputs_.size());
  std::ranges::transform(key_inputs_, values.begin(),
                         [&](size_t input) { return inputs_[input].result.values; });
  return values;
}

// Returns whether there is room for more undecided rows.
bool Aggregator::add(scan::Rows rows) {
  stage_.read(rows);
  if (const size_t reached = stage_.reach_all(); reached < rows.size()) {
    throw stage_.error_at(reached);
  }
  evaluate(rows.size());
  for (const Total& total : totals_) {
    if (!total.distinct_rows) continue;
    std::vector<const Values*> columns = key_values();
    columns.push_back(inputs_[total.input.value()].result.values);
    total.distinct_rows->add(columns, rows.size());
  }

  bool has_room = true;
  while (!evaluation_.undecided().empty()) {
    std::vector<uint32_t> undecided;
    std::vector<uint8_t> is_decided(rows.size(), 1);
    for (uint32_t row = 0; row < rows.size(); ++row) {
      if (evaluation_.undecided()[row] == 0) continue;
      undecided.push_back(row);
      is_decided[row] = 0;
    }
    has_room = take_undecided_(undecided);
    rows = decided_.keep(rows, is_decided);
    if (rows.empty()) return has_room;
    stage_.read(rows);
    evaluate(rows.size());
  }
  // Where only distinct values are counted, counting them makes the groups.
  const auto is_distinct = [](const Total& total) { return total.distinct_rows != nullptr; };
  if (totals_.empty() || !std::ranges::all_of(totals_, is_distinct)) add_inputs(rows.size());
  return has_room;
}

void Aggregator::evaluate(size_t row_count) {
  evaluation_.start(row_count);
  for (Input& input : inputs_) input.result = input.evaluator->evaluate({});
}

void Aggregator::add_inputs(size_t row_count) {
  std::span<const uint32_t> groups = keys_.find(key_values(), row_count);
  if (keys_.is_closed()) groups = spill_inputs(groups);
  resize();
  uint64_t* const counts = row_counts_.data();
  for (const uint32_t group : groups) ++counts[group];
  if (groups.empty()) counts[0] += row_count;
  for (Total& total : totals_) {
    if (!total.input || total.distinct_rows) continue;
    total.accumulator.add(inputs_[*total.input].result, row_count, groups);
  }
}

// Takes the rows that have no group, and returns a group for every row.
std::span<const uint32_t> Aggregator::spill_inputs(std::span<const uint32_t> groups) {
  const size_t row_count = groups.size();
  std::vector<const Values*> columns;
  for (Input& input : inputs_) {
    columns.push_back(input.result.values);
    if (!input.expression->type.display_varies) continue;
    input.scales_out.reset(Form::Integer, row_count);
    std::copy_n(input.result.display_scales.begin(), row_count, input.scales_out.integers.begin());
    columns.push_back(&input.scales_out);
  }
  spill_->add(columns, groups);
  kept_groups_.resize(row_count);
  std::ranges::transform(groups, kept_groups_.begin(), [extra = size()](uint32_t group) {
    return std::min<size_t>(group, extra);
  });
  return kept_groups_;
}

// Returns how many rows there are.
size_t Aggregator::read_spilled_inputs() {
  const ValueColumns columns = spill_->read();
  const size_t row_count = columns.front()->count;
  auto column = columns.begin();
  for (Input& input : inputs_) {
    input.result = {*column++};
    if (!input.expression->type.display_varies) continue;
    const int64_t* const scales = (*column++)->integers.data();
    input.scales_in.assign(scales, scales + row_count);
    input.result.display_scales = input.scales_in;
  }
  return row_count;
}

// Adds some distinct rows to their groups, unless there are no more.
bool Aggregator::count_distinct() {
  for (Total& total : totals_) {
    const ValueColumns columns = total.distinct_rows ? total.distinct_rows->next() : ValueColumns();
    if (columns.empty()) continue;
    const Values& counted = *columns.back();
    const std::span<const uint32_t> groups = keys_.find(columns, counted.count);
    resize();
    for (size_t row = 0; row < counted.count; ++row) {
      total.distinct_counts[groups.empty() ? 0 : groups[row]] += counted.status[row] == Status::Ok;
    }
    return true;
  }
  return false;
}

bool Aggregator::is_full() const {
  size_t bytes = size() * sizeof(uint64_t);
  for (const Total& total : totals_) {
    bytes += total.accumulator.memory() + total.distinct_counts.size() * sizeof(uint64_t);
  }
  return keys_.fills(memory_limit_, bytes);
}

}  // namespace cobol_fdw::query
