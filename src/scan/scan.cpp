#include "cobol_fdw/scan/scan.hpp"

#include <algorithm>

namespace cobol_fdw::scan {

Scan::Scan(const table::Table& table, Host& host, decode::Kernels kernels, ScanCounters& counters,
           const std::vector<size_t>& columns)
    : context_(table, host, kernels),
      counters_(counters),
      most_rows_(rows_per_batch(table, columns)),
      source_(context_, counters_, most_rows_),
      readers_(table.columns().size()),
      is_staged_(table.columns().size()) {
  for (const size_t index : columns) {
    readers_[index] = std::make_unique<ColumnReader>(context_, table.columns()[index]);
  }
}

void Scan::add_filter(const std::vector<size_t>& columns, FilterPtr filter,
                      SqlFilter::Traits traits) {
  const auto is_at_hand = [&](size_t column) {
    const std::vector<size_t>& last = steps_.back().columns;
    return std::find(last.begin(), last.end(), column) != last.end();
  };
  if (traits.may_fail || steps_.empty() ||
      !std::all_of(columns.begin(), columns.end(), is_at_hand)) {
    auto cache = columns.size() == 1 && traits.is_repeatable
                     ? FilterCache::make(context_.frame, column(columns[0]))
                     : nullptr;
    steps_.push_back({add_stage(columns), columns, {}, std::move(cache)});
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
  return {context_.frame, counters_, std::move(own), again};
}

void Scan::open(OpenInput opened) {
  source_.open(std::move(opened));
  pending_ = nullptr;
  batches_read_ = 0;
}

// Decoding a column costs much the same for one row as for dozens, so where few records pass they
// are held until there are enough. For the sake of LIMIT, that at most quadruples what is read.
Rows Scan::next() {
  constexpr uint64_t kMaxBatchesHeld = 256;
  constexpr size_t kMaxBytesHeld = size_t{256} << 10;
  held_.clear();
  uint64_t deadline = 0;
  while (const std::optional<Rows> rows = filter_batch()) {
    if (held_.size() == 0) {
      if (rows->empty()) continue;
      if (!are_few(*rows)) return *rows;
      deadline = batches_read_ + std::min(3 * (batches_read_ - 1), kMaxBatchesHeld);
    }
    for (const uint32_t record : rows->records) held_.add(context_.frame, record);
    if (batches_read_ >= deadline || held_.size() >= most_rows_ || held_.bytes() >= kMaxBytesHeld) {
      break;
    }
  }
  if (held_.size() > 0) {
    held_.load_into(context_.frame);
    return context_.frame.rows();
  }
  if (pending_) std::rethrow_exception(pending_);
  return {};
}

// Nothing at the end, or at an error.
std::optional<Rows> Scan::filter_batch() {
  if (pending_) return std::nullopt;
  std::optional<Rows> rows;
  try {
    rows = source_.next();
  } catch (const Error&) {
    if (!holds_errors_back) throw;
    pending_ = std::current_exception();
  }
  if (on_batch) on_batch();
  ++batches_read_;
  for (FilterStep& step : steps_) {
    if (rows && !rows->empty()) rows = apply(step, *rows);
  }
  return rows;
}

// Parents and elements are tied to the batch that they came in, and a program may be slow to give
// more.
bool Scan::are_few(const Rows& rows) const {
  constexpr size_t kOneIn = 8;
  return rows.size() * kOneIn < context_.frame.batch().size() && context_.parents.empty() &&
         !table().is_unnested() && !table().options().input.program;
}

Rows Scan::apply(FilterStep& step, const Rows& all_rows) {
  const Rows rows = step.cache ? step.cache->sift(all_rows) : all_rows;
  counters_.rows_filtered += all_rows.size() - rows.size();
  if (rows.empty() || (step.cache && step.cache->passes_all(rows))) return rows;
  step.stage.read(rows);
  const size_t reached = step.stage.reach_all();
  if (reached < rows.size()) pending_ = std::make_exception_ptr(step.stage.error_at(reached));

  mask_.resize(reached);
  step.filters.front()->test(mask_);
  for (const FilterPtr& filter : std::span(step.filters).subspan(1)) {
    next_mask_.resize(reached);
    filter->test(next_mask_);
    std::transform(mask_.begin(), mask_.end(), next_mask_.begin(), mask_.begin(), std::bit_and());
  }
  if (step.cache) step.cache->learn(rows.part(0, reached), mask_);
  const Rows passed = passed_.keep(rows.part(0, reached), mask_);
  counters_.rows_filtered += reached - passed.size();
  return passed;
}

std::optional<uint64_t> Scan::count_unread() {
  const OpenInput& opened = source_.opened();
  if (!steps_.empty() || !opened.is_plain || !table().has_row_for_each_record())
    return std::nullopt;
  const uint64_t count = opened.reader->count_remaining();
  counters_.records_read += count;
  return count;
}

}  // namespace cobol_fdw::scan
