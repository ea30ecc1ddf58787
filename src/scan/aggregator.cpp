#include "cobol_fdw/scan/aggregator.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace cobol_fdw::scan {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;
using Kind = Aggregate::Kind;

std::vector<size_t> columns_of(const std::vector<size_t>& keys,
                               const std::vector<Aggregate>& aggregates) {
  std::set<size_t> columns(keys.begin(), keys.end());
  for (const Aggregate& aggregate : aggregates) {
    if (aggregate.column) columns.insert(*aggregate.column);
  }
  return {columns.begin(), columns.end()};
}

std::vector<Groups::Key> kinds_of(const std::vector<const ColumnReader*>& keys) {
  std::vector<Groups::Key> kinds;
  kinds.reserve(keys.size());
  for (const ColumnReader* key : keys) {
    kinds.push_back(key->column().is_constant() ? Groups::Key::Constant : Groups::Key::Varying);
  }
  return kinds;
}

}  // namespace

void Accumulator::clear() {
  resize(0);
  text_bytes_ = 0;
}

void Accumulator::resize(size_t group_count) {
  nulls_.resize(group_count);
  if (aggregate_.kind == Kind::Count) return;
  exact_.resize(group_count);
  floats_.resize(group_count);
  if (aggregate_.kind == Kind::Sum) {
    carries_.resize(group_count);
  } else {
    texts_.resize(group_count);
    has_extreme_.resize(group_count);
  }
}

size_t Accumulator::memory() const {
  const auto bytes_of = [](const auto&... vectors) {
    return (... + (vectors.size() * sizeof(vectors[0])));
  };
  return bytes_of(nulls_, exact_, carries_, floats_, texts_, has_extreme_) + text_bytes_;
}

void Accumulator::add(size_t row_count, std::span<const uint32_t> groups) {
  if (column_ == nullptr) return;
  if (groups.empty()) {
    add_rows(row_count, [](size_t) { return 0; });
  } else {
    add_rows(row_count, [groups](size_t row) { return groups[row]; });
  }
}

template <typename GroupOf>
void Accumulator::add_rows(size_t row_count, GroupOf group_of) {
  const Values& values = column_->values();
  form_ = values.form;
  scale_ = values.scale;
  for (size_t row = 0; !values.all_ok && row < row_count; ++row) {
    nulls_[group_of(row)] += values.status[row] != Status::Ok;
  }
  if (aggregate_.kind == Kind::Count) return;
  if (aggregate_.kind == Kind::Sum) return add_to_sums(values, group_of);
  for (size_t row = 0; row < row_count; ++row) {
    if (values.status[row] == Status::Ok) add_to_extreme(values, row, group_of(row));
  }
}

// A NULL is held as zero, so it needs no test.
template <typename GroupOf>
void Accumulator::add_to_sums(const Values& values, GroupOf group_of) {
  const size_t count = values.count;
  Int128* sums = exact_.data();
  if (values.form == Form::Integer) {
    const int64_t* integers = values.integers.data();
#pragma GCC unroll 4
    for (size_t row = 0; row < count; ++row) sums[group_of(row)] += integers[row];
  } else if (values.form == Form::Wide) {
    for (size_t row = 0; row < count; ++row) {
      const size_t group = group_of(row);
      if (__builtin_add_overflow(sums[group], values.wides[row], &sums[group])) {
        carries_[group] += values.wides[row] > 0 ? 1 : -1;
      }
    }
  } else {
    for (size_t row = 0; row < count; ++row) {
      double& sum = floats_[group_of(row)];
      const double before = std::exchange(sum, sum + values.floats[row]);
      if (std::isinf(sum) && !std::isinf(before) && !std::isinf(values.floats[row])) {
        throw Error(ErrorKind::OutOfRange, "value out of range: overflow");
      }
    }
  }
}

inline void Accumulator::add_to_extreme(const Values& values, size_t row, size_t group) {
  const bool is_first = std::exchange(has_extreme_[group], 1) == 0;
  const bool wants_least = aggregate_.kind == Kind::Min;
  const auto wins = [&](int order) { return is_first || (wants_least ? order < 0 : order > 0); };

  if (values.form == Form::Float) {
    if (wins(compare_floats(values.floats[row], floats_[group])))
      floats_[group] = values.floats[row];
  } else if (values.form == Form::Text) {
    const std::string_view text = values.text(row);
    std::string& best = texts_[group];
    if (!wins(aggregate_.collation ? aggregate_.collation(text, best) : text.compare(best))) return;
    text_bytes_ += text.size() - best.size();
    best = text;
  } else {
    const Int128 number = values.decimal(row).unscaled;
    if (wins(int{number > exact_[group]} - int{number < exact_[group]})) exact_[group] = number;
  }
}

void Accumulator::extremes(Values& out) const {
  out.reset(form_, nulls_.size(), scale_);
  for (size_t group = 0; group < out.count; ++group) {
    if (has_extreme_[group] == 0) {
      out.mark(group, Status::Null);
    } else if (form_ == Form::Float) {
      out.floats[group] = floats_[group];
    } else if (form_ == Form::Text) {
      out.set_text(group, texts_[group]);
    } else if (form_ == Form::Wide) {
      out.wides[group] = exact_[group];
    } else {
      out.integers[group] = static_cast<int64_t>(exact_[group]);
    }
  }
}

Aggregator::Aggregator(Scan& scan, const std::vector<size_t>& keys,
                       const std::vector<Aggregate>& aggregates, size_t memory_limit)
    : scan_(scan),
      stage_(scan.add_stage(columns_of(keys, aggregates))),
      reads_columns_(!columns_of(keys, aggregates).empty()),
      // Vectors double as they grow, and texts are found by 32-bit offsets.
      memory_limit_(std::min<size_t>(memory_limit / 2, UINT32_MAX / 4)) {
  for (const size_t key : keys) key_columns_.push_back(&scan.column(key));
  for (const Aggregate& aggregate : aggregates) {
    accumulators_.emplace_back(aggregate,
                               aggregate.column ? &scan.column(*aggregate.column) : nullptr);
  }
}

bool Aggregator::fill() {
  row_counts_.clear();
  for (Accumulator& accumulator : accumulators_) accumulator.clear();
  if (!key_columns_.empty()) groups_.emplace(kinds_of(key_columns_));

  if (const auto count = reads_columns_ ? std::nullopt : scan_.count_unread()) {
    if (*count > 0) add_ungrouped(*count);
    return false;
  }
  do {
    const Rows rows = scan_.next();
    if (rows.empty()) return false;
    add(rows);
  } while (!groups_ || memory() < memory_limit_);
  return true;
}

void Aggregator::resize(size_t group_count) {
  if (group_count == size()) return;
  row_counts_.resize(group_count);
  for (Accumulator& accumulator : accumulators_) accumulator.resize(group_count);
}

void Aggregator::add_ungrouped(uint64_t row_count) {
  resize(1);
  row_counts_[0] += row_count;
}

void Aggregator::add(const Rows& rows) {
  stage_.read(rows);
  if (const size_t reached = stage_.reach_all(); reached < rows.size()) {
    throw stage_.error_at(reached);
  }

  std::span<const uint32_t> groups;
  if (groups_) {
    key_values_.clear();
    for (const ColumnReader* column : key_columns_) key_values_.push_back(&column->values());
    groups = groups_->assign(key_values_);
    resize(groups_->size());
    uint64_t* counts = row_counts_.data();
    for (const uint32_t group : groups) ++counts[group];
  }
  if (groups.empty()) add_ungrouped(rows.size());
  for (Accumulator& accumulator : accumulators_) accumulator.add(rows.size(), groups);
}

size_t Aggregator::memory() const {
  size_t bytes = groups_.value().memory() + size() * sizeof(uint64_t);
  for (const Accumulator& accumulator : accumulators_) bytes += accumulator.memory();
  return bytes;
}

}  // namespace cobol_fdw::scan
