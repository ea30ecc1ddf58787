#include "cobol_fdw/scan/scan.hpp"

#include <algorithm>

namespace cobol_fdw::scan {

Scan::Scan(const Table& table, Host& host, decode::Kernels kernels, Tally& tally,
           const std::vector<size_t>& columns)
    : workspace_(table, host, kernels),
      tally_(tally),
      source_(workspace_, tally_, rows_per_batch(table, columns)),
      readers_(table.columns().size()),
      is_staged_(table.columns().size()) {
  for (const size_t index : columns) {
    readers_[index] = std::make_unique<ColumnReader>(workspace_, table.columns()[index]);
  }
}

void Scan::add_filter(const std::vector<size_t>& columns, FilterPtr filter) {
  const auto is_at_hand = [&](size_t column) {
    const std::vector<size_t>& last = steps_.back().columns;
    return std::find(last.begin(), last.end(), column) != last.end();
  };
  if (steps_.empty() || !std::all_of(columns.begin(), columns.end(), is_at_hand)) {
    steps_.push_back({add_stage(columns), columns, {}});
  }
  steps_.back().filters.push_back(std::move(filter));
}

Stage Scan::add_stage(const std::vector<size_t>& columns) {
  std::vector<ColumnReader*> own;
  std::vector<ColumnReader*> again;
  for (const size_t index : columns) {
    (is_staged_[index] ? again : own).push_back(readers_[index].get());
    is_staged_[index] = true;
  }
  return {workspace_.frame, tally_, std::move(own), again};
}

void Scan::open(Feed feed) {
  source_.open(std::move(feed));
  pending_.reset();
}

Rows Scan::next() {
  while (!pending_) {
    const std::optional<Rows> batch = source_.next();
    if (on_batch) on_batch();
    if (!batch) return {};
    Rows rows = *batch;
    for (FilterStep& step : steps_) {
      if (!rows.empty()) rows = apply(step, rows);
    }
    if (!rows.empty()) return rows;
  }
  throw ValueError(*pending_);
}

Rows Scan::apply(FilterStep& step, const Rows& rows) {
  step.stage.read(rows);
  const size_t reached = step.stage.reach_all();
  if (reached < rows.size()) pending_ = step.stage.error_at(reached);

  mask_.resize(reached);
  step.filters.front()->test(true, mask_);
  for (const FilterPtr& filter : std::span(step.filters).subspan(1)) {
    next_mask_.resize(reached);
    filter->test(true, next_mask_);
    std::transform(mask_.begin(), mask_.end(), next_mask_.begin(), mask_.begin(), std::bit_and());
  }
  const Rows passed = passed_.keep(rows.part(0, reached), mask_);
  tally_.rows_filtered += reached - passed.size();
  return passed;
}

std::optional<uint64_t> Scan::count_unread() {
  const Feed& feed = source_.feed();
  if (!steps_.empty() || !feed.is_plain || !table().has_row_for_each_record()) return std::nullopt;
  const uint64_t count = feed.reader->count_remaining();
  tally_.records_read += count;
  return count;
}

}  // namespace cobol_fdw::scan
