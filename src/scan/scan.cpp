#include "cobol_fdw/scan/scan.hpp"

#include <algorithm>

namespace cobol_fdw::scan {

Scan::Scan(const table::Table& table, Host& host, decode::Kernels kernels, ScanCounters& counters,
           const std::vector<size_t>& columns)
    : context_(table, host, kernels),
      counters_(counters),
      most_rows_(rows_per_batch(table, columns)),
      producer_(context_, counters_, most_rows_),
      readers_(table.columns().size()),
      is_staged_(table.columns().size()) {
  for (const size_t index : columns) {
    readers_[index] = std::make_unique<ColumnReader>(context_, table.columns()[index]);
  }
}

void Scan::add_filter(const std::vector<size_t>& columns, FilterPtr filter,
                      SqlFilter::Traits traits) {
  const auto is_at_hand = [&](size_t column) {
    return std::ranges::count(steps_.back().columns, column) > 0;
  };
  if (traits.may_fail || steps_.empty() || !std::ranges::all_of(columns, is_at_hand)) {
    auto cache = columns.size() == 1 && traits.is_repeatable
                     ? FilterCache::make(context_.batch, column(columns[0]))
                     : nullptr;
    steps_.push_back({add_stage(columns), columns, {}, std::move(cache)});
  }
  steps_.back().filters.push_back(std::move(filter));
}

Stage Scan::add_stage(const std::vector<size_t>& columns) {
  std::vector<ColumnReader*> new_columns;
  std::vector<ColumnReader*> reread_columns;
  for (const size_t index : columns) {
    (is_staged_[index] ? reread_columns : new_columns).push_back(readers_[index].get());
    is_staged_[index] = true;
  }
  return {context_, counters_, std::move(new_columns), reread_columns};
}

void Scan::open(OpenInput opened) {
  producer_.open(std::move(opened));
  error_.clear();
  batches_read_ = 0;
}

Rows Scan::next() {
  while (const std::optional<Rows> rows = filter_batch()) {
    if (!rows->empty()) return are_sparse(*rows) ? gather_sparse(*rows) : *rows;
  }
  error_.throw_if_held();
  return {};
}

// Decoding a column costs much the same for one row as for dozens, so the few records that pass in
// several batches are copied into one. For the sake of LIMIT, this at most quadruples what is read.
Rows Scan::gather_sparse(Rows rows) {
  constexpr uint64_t kMaxBatches = 256;
  constexpr size_t kMaxBytes = size_t{256} << 10;
  const uint64_t last_batch = batches_read_ + std::min(3 * (batches_read_ - 1), kMaxBatches);
  gathered_.clear();
  for (std::optional<Rows> next = rows; next; next = filter_batch()) {
    for (const uint32_t record : next->records) gathered_.add(context_.batch, record);
    if (batches_read_ >= last_batch || gathered_.size() >= most_rows_ ||
        gathered_.bytes() >= kMaxBytes)
      break;
  }
  gathered_.load_into(context_.batch);
  return context_.batch.rows();
}

// Returns the next batch's rows that pass, or nothing at the end or after an error.
std::optional<Rows> Scan::filter_batch() {
  if (error_) return std::nullopt;
  std::optional<Rows> rows;
  try {
    rows = producer_.next();
  } catch (const Error&) {
    if (!holds_errors_back) throw;
    error_.hold_current();
  }
  if (on_batch) on_batch();
  ++batches_read_;
  for (FilterStep& step : steps_) {
    if (rows && !rows->empty()) rows = apply(step, *rows);
  }
  return rows;
}

// Rows with parents or subscripts cannot leave their batch, reject_limit counts by the records of a
// batch, and the input may be slow to give more.
bool Scan::are_sparse(const Rows& rows) const {
  constexpr size_t kOneIn = 8;
  return rows.size() * kOneIn < context_.batch.size() && context_.parents.empty() &&
         !table().is_unnested() && !context_.reject_limit.is_set() && !producer_.opened().may_stall;
}

Rows Scan::apply(FilterStep& step, const Rows& all_rows) {
  const Rows rows = step.cache ? step.cache->drop_rejected(all_rows) : all_rows;
  counters_.rows_filtered += all_rows.size() - rows.size();
  if (rows.empty() || (step.cache && step.cache->passes_all(rows))) return rows;
  step.stage.read(rows);
  const size_t reached = step.stage.reach_all();
  if (reached < rows.size()) error_.hold(step.stage.error_at(reached));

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
  const OpenInput& opened = producer_.opened();
  if (!steps_.empty() || !opened.is_plain || !has_row_for_each_record(table())) return std::nullopt;
  const uint64_t count = opened.reader->count_remaining();
  counters_.records_read += count;
  return count;
}

}  // namespace cobol_fdw::scan
