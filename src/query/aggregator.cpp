#include "cobol_fdw/query/aggregator.hpp"

#include <algorithm>
#include <set>

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Values;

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

// Arithmetic is narrow in the batches where it can be, but a key must always look the same.
const Values& in_form(const Values& values, Form form, size_t count, Values& spare) {
  if (values.form == form) return values;
  spare.reset(Form::Wide, count, values.scale);
  spare.all_ok = values.all_ok;
  std::copy_n(values.status.begin(), count, spare.status.begin());
  std::copy_n(values.integers.begin(), count, spare.wides.begin());
  return spare;
}

}  // namespace

Aggregator::Aggregator(scan::Scan& scan, Evaluation& evaluation,
                       std::span<const Expression* const> keys,
                       std::span<const Aggregate> aggregates, size_t memory_limit,
                       TakeUndecided take_undecided)
    : scan_(scan),
      evaluation_(evaluation),
      columns_(columns_of(keys, aggregates)),
      stage_(scan.add_stage(columns_)),
      // Texts are found by 32-bit offsets.
      memory_limit_(std::min<size_t>(memory_limit, UINT32_MAX / 4)),
      take_undecided_(std::move(take_undecided)) {
  for (const Expression* key : keys) {
    const bool is_constant =
        key->kind == Expression::Kind::Column && scan.column(key->index).column().is_constant();
    keys_.push_back({input_for(*key), is_constant});
  }
  totals_.reserve(aggregates.size());
  for (const Aggregate& aggregate : aggregates) add_total(aggregate);
}

double Aggregator::bytes_per_group(size_t key_count, size_t aggregate_count) {
  constexpr double kHashSlots = 48;
  constexpr double kValue = sizeof(Int128);
  return kHashSlots + kValue * static_cast<double>(1 + key_count + aggregate_count);
}

size_t Aggregator::input_for(const Expression& expression) {
  const auto found = std::ranges::find_if(
      inputs_, [&](const Input& input) { return *input.expression == expression; });
  if (found != inputs_.end()) return found - inputs_.begin();
  inputs_.push_back({&expression, make_evaluator(expression, evaluation_)});
  return inputs_.size() - 1;
}

void Aggregator::add_total(const Aggregate& aggregate) {
  std::optional<size_t> input;
  if (aggregate.argument != nullptr) input = input_for(*aggregate.argument);
  auto total = std::ranges::find_if(totals_, [&](const Total& other) {
    // Every accumulator counts its values.
    return other.input == input && (aggregate.kind == Aggregate::Kind::Count ||
                                    (other.aggregate.kind == aggregate.kind &&
                                     other.aggregate.collation == aggregate.collation));
  });
  if (total == totals_.end()) {
    const ExpressionType type = input ? aggregate.argument->type : ExpressionType{};
    total = totals_.insert(
        total, {aggregate,
                input,
                {aggregate.kind, type, evaluation_.server.collation(aggregate.collation)}});
  }
  results_.push_back(&total->accumulator);
}

bool Aggregator::fill() {
  row_counts_.clear();
  for (Total& total : totals_) total.accumulator.clear();
  for (Key& key : keys_) {
    const ExpressionType& type = inputs_[key.input].expression->type;
    key.of_groups.reset(type.form, 0, type.scale);
  }
  const auto varying = std::ranges::count(keys_, false, &Key::is_constant);
  if (varying > 0) numbers_.emplace(varying);

  if (const auto count = inputs_.empty() ? scan_.count_unread() : std::nullopt) {
    resize(*count > 0 ? 1 : 0);
    if (*count > 0) row_counts_[0] = *count;
    return false;
  }
  for (;;) {
    const scan::Rows rows = scan_.next();
    if (rows.empty()) return false;
    if (!add(rows) || (numbers_ && memory() >= memory_limit_)) return true;
  }
}

void Aggregator::resize(size_t group_count) {
  if (group_count == size()) return;
  row_counts_.resize(group_count);
  for (Total& total : totals_) total.accumulator.resize(group_count);
}

// Returns whether there is room for more undecided rows.
bool Aggregator::add(scan::Rows rows) {
  stage_.read(rows);
  if (const size_t reached = stage_.reach_all(); reached < rows.size()) {
    throw stage_.error_at(reached);
  }
  evaluate(rows.size());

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

  const std::span<const uint32_t> groups = find_groups(rows.size());
  uint64_t* const counts = row_counts_.data();
  for (const uint32_t group : groups) ++counts[group];
  if (groups.empty()) counts[0] += rows.size();
  for (Total& total : totals_) {
    if (total.input) total.accumulator.add(inputs_[*total.input].result, rows.size(), groups);
  }
  return has_room;
}

void Aggregator::evaluate(size_t row_count) {
  evaluation_.start(row_count);
  for (Input& input : inputs_) input.result = input.evaluator->evaluate({});
}

// Empty if no key varies, since all rows are then in the first group.
std::span<const uint32_t> Aggregator::find_groups(size_t row_count) {
  std::vector<const Values*> all;
  std::vector<const Values*> varying;
  for (Key& key : keys_) {
    const Values& values = *inputs_[key.input].result.values;
    all.push_back(&in_form(values, key.of_groups.form, row_count, key.widened));
    if (!key.is_constant) varying.push_back(all.back());
  }
  const auto groups = numbers_ ? numbers_->number(varying, row_count) : std::span<const uint32_t>();
  const size_t group_count = numbers_ ? numbers_->size() : 1;

  // New groups are numbered in the order of their first rows.
  for (size_t row = 0, next = size(); next < group_count; ++row) {
    if (!groups.empty() && groups[row] != next) continue;
    for (size_t i = 0; i < keys_.size(); ++i) {
      copy_value(*all[i], row, keys_[i].of_groups, append_value(keys_[i].of_groups));
    }
    ++next;
  }
  resize(group_count);
  return groups;
}

size_t Aggregator::memory() const {
  size_t bytes = numbers_.value().memory() + size() * sizeof(uint64_t);
  for (const Key& key : keys_) bytes += key.of_groups.heap_used + size() * sizeof(Int128);
  for (const Total& total : totals_) bytes += total.accumulator.memory();
  return bytes;
}

}  // namespace cobol_fdw::query
