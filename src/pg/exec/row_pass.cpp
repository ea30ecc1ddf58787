#include "cobol_fdw/pg/exec/row_pass.hpp"

#include "cobol_fdw/pg/server/guard.hpp"

namespace cobol_fdw::pg {
namespace {

std::set<size_t> columns_of(std::span<const Condition> conditions) {
  std::set<size_t> columns;
  for (const Condition& condition : conditions) {
    columns.insert(condition.columns.begin(), condition.columns.end());
  }
  return columns;
}

std::vector<size_t> without(const std::set<size_t>& unwanted, std::vector<size_t> columns) {
  std::erase_if(columns, [&](size_t column) { return unwanted.contains(column); });
  return columns;
}

}  // namespace

RowPass::RowPass(scan::Scan& scan, scan::ScanCounters& counters, const std::vector<size_t>& columns,
                 const ResidualConditions& residual, const Destination& destination)
    : scan_(scan),
      counters_(counters),
      residual_(residual),
      tested_columns_(columns_of(residual.conditions)),
      tests_(make_tests(scan, residual, destination)),
      output_(scan, without(tested_columns_, columns), destination) {}

std::vector<RowPass::Test> RowPass::make_tests(scan::Scan& scan, const ResidualConditions& residual,
                                               const Destination& destination) {
  std::vector<Test> tests;
  for (const Condition& condition : residual.conditions) {
    const auto is_special = [&](size_t column) {
      return destination.table.has_domain(column) || destination.table.column(column).is_array;
    };
    const bool remembers =
        condition.is_repeatable && std::ranges::none_of(condition.columns, is_special);
    tests.push_back({{scan, condition.columns, destination},
                     condition.state,
                     condition.level,
                     remembers ? condition.columns : std::vector<size_t>(),
                     query::Repeats(residual.memo_limit)});
  }
  return tests;
}

bool RowPass::read_batch() {
  rows_ = scan_.next();
  row_ = window_start_ = window_end_ = 0;
  if (rows_.empty()) return false;
  // Decoding a column again would free the values that an earlier test holds.
  for (const size_t column : tested_columns_) scan_.column(column).read(rows_);
  for (Test& test : tests_) {
    test.columns.take(rows_);
    std::vector<const decode::Values*> inputs;
    inputs.reserve(test.inputs.size());
    for (const size_t column : test.inputs) inputs.push_back(&scan_.column(column).values());
    const query::Repeats::Numbers numbers =
        test.repeats.number(inputs, rows_.size(), test.verdicts.size());
    if (numbers.are_new) test.verdicts.clear();
    test.verdicts.resize(numbers.count);
    test.numbers = numbers.of_rows;
  }
  return true;
}

bool RowPass::find_passing_row(TupleTableSlot* slot) {
  const size_t first = row_;
  call_server([&] {
    residual_.context->ecxt_scantuple = ExecStoreVirtualTuple(slot);
    slot->tts_tableOid = residual_.relation;
    Test& first_test = tests_.front();
    for (; row_ < rows_.size(); ++row_) {
      if (first_test.verdict(row_) == Test::Verdict::Fails && first_test.columns.is_clean())
        continue;
      if (passes(slot)) break;
      CHECK_FOR_INTERRUPTS();
      ResetExprContext(residual_.context);
    }
    ExecClearTuple(slot);
  });
  const bool is_found = row_ < rows_.size();
  counters_.rows_filtered += row_ - first;
  rows_tested_ += row_ - first + is_found;
  rows_passed_ += is_found;
  return is_found;
}

// Server-style.
bool RowPass::passes(TupleTableSlot* slot) {
  Test* deferred = nullptr;
  for (Test& test : tests_) {
    if (deferred != nullptr && test.level != deferred->level) break;
    if (residual_.defers_errors && test.columns.is_fatal(row_)) {
      if (deferred == nullptr) deferred = &test;
      continue;
    }
    test.columns.store(row_, slot);
    Test::Verdict verdict = test.verdict(row_);
    if (verdict == Test::Verdict::Unknown) {
      verdict =
          ExecQual(test.state, residual_.context) ? Test::Verdict::Passes : Test::Verdict::Fails;
      if (!test.numbers.empty()) test.verdicts[test.numbers[row_]] = verdict;
    }
    if (verdict == Test::Verdict::Fails) return false;
  }
  if (deferred != nullptr) deferred->columns.store(row_, slot);  // throws
  return true;
}

// Decoding one row costs about as much as decoding this many more with it, so where fewer of them
// pass, each is decoded alone.
void RowPass::read_window() {
  constexpr uint64_t kRowsForOne = 8;
  const bool is_sparse = rows_passed_ * kRowsForOne < rows_tested_;
  window_start_ = row_;
  window_end_ = is_sparse ? row_ + 1 : rows_.size();
  output_.read(rows_.part(window_start_, window_end_ - window_start_));
}

}  // namespace cobol_fdw::pg
