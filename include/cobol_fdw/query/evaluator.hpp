#pragma once

#include <memory>

#include "cobol_fdw/query/server.hpp"
#include "cobol_fdw/scan/scan.hpp"

// Evaluates expressions a batch at a time, with the results that PostgreSQL's executor would give.
//
// Each step takes a mask of the rows that the executor would have brought to it, where an empty
// mask stands for all. The server is asked nothing about other rows, whose results mean nothing.
namespace cobol_fdw::query {

using scan::Mask;

// What the parts of some expressions share.
class Evaluation {
 public:
  // `memo_bytes` is the memory that each call may use to remember its results.
  Evaluation(const scan::Scan& of_scan, Server& the_server, size_t memo_bytes)
      : scan(of_scan), server(the_server), memo_limit(memo_bytes) {}

  // The columns have been read for a batch of so many rows.
  void start(size_t rows) {
    row_count = rows;
    undecided_.clear();
  }

  // No step raises an error of its own. Where a value overflows or a divisor is zero, it leaves the
  // row undecided, and the server then evaluates the whole expression for that row.
  void leave_undecided(size_t row) {
    undecided_.resize(row_count);
    undecided_[row] = 1;
  }
  Mask undecided() const { return undecided_; }  // empty if no row is

  bool is_active(Mask active, size_t row) const {
    return (active.empty() || active[row] != 0) && (undecided_.empty() || undecided_[row] == 0);
  }
  bool has_active(Mask active) const;

  const scan::Scan& scan;
  Server& server;
  size_t memo_limit;
  size_t row_count = 0;

 private:
  std::vector<uint8_t> undecided_;
};

// Gives a value for each row. The result lasts until the next call.
class Evaluator {
 public:
  virtual ~Evaluator() = default;
  virtual Result evaluate(Mask active) = 0;
};

// SQL's three truth values, of which AND is the bitwise and, and OR the bitwise or.
enum Truth : uint8_t { kFalse = 0, kUnknown = 1, kTrue = 3 };

// Gives a truth value for each row.
class Tester {
 public:
  virtual ~Tester() = default;
  virtual void test(Mask active, std::span<uint8_t> truths) = 0;
};

using EvaluatorPtr = std::unique_ptr<Evaluator>;
using TesterPtr = std::unique_ptr<Tester>;

// Either takes any expression of a suitable type. The expression must outlive the result.
EvaluatorPtr make_evaluator(const Expression& expression, Evaluation& evaluation);
TesterPtr make_tester(const Expression& expression, Evaluation& evaluation);

// Whether it matters to an expression which rows are active.
bool heeds_active_rows(const Expression& expression, Server& server);

// The kinds of evaluator that have files of their own.
EvaluatorPtr make_arithmetic(const Expression& expression, Evaluation& evaluation);
EvaluatorPtr make_choice(const Expression& expression, Evaluation& evaluation);
EvaluatorPtr make_call(const Expression& expression, Evaluation& evaluation);
EvaluatorPtr make_shortcut(const Expression& expression, Evaluation& evaluation);

}  // namespace cobol_fdw::query
