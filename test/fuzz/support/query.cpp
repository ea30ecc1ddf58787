#include "query.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <set>

#include "case.hpp"
#include "cobol_fdw/query/aggregator.hpp"
#include "cobol_fdw/query/filters.hpp"
#include "test/unit/query/stand_in_server.hpp"

namespace cobol_fdw::fuzz {
namespace {

using decode::Form;
using query::Aggregate;
using query::Expression;
using Kind = Expression::Kind;

// In this order, AND is the least of its operands and OR the greatest.
enum class Truth { False, Unknown, True };

// A filter, and what it should say of a row.
struct Test {
  Expression filter;
  std::function<Truth(const Row&)> model;
};

bool is_null(const Cell& cell) {
  return cell.index() == 0;
}

query::Constant constant_of(const Cell& cell) {
  if (const auto* number = std::get_if<Int128>(&cell)) return query::Threshold{*number};
  if (const auto* number = std::get_if<Float>(&cell)) return number->value;
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  return {};
}

// A test that is unknown where its column is NULL.
Test on_column(Expression filter, size_t column, const std::function<Truth(const Cell&)>& model) {
  return {std::move(filter), [=](const Row& row) {
            return is_null(row[column]) ? Truth::Unknown : model(row[column]);
          }};
}

Truth truth(bool holds) {
  return holds ? Truth::True : Truth::False;
}

// Makes the parts of a query. Its constants are values of the table, so that some rows match.
class Chooser {
 public:
  Chooser(size_t seed, const table::Table& table, const std::vector<size_t>& columns,
          const Result& whole)
      : random_(seed), table_(table), columns_(columns), rows_(whole.rows) {}

  query::StandInServer& server() { return server_; }

  size_t below(size_t limit) { return random_() % limit; }

  Expression column() {
    return query::column_expression(table_.columns()[columns_[below(columns_.size())]],
                                    stand_in_host());
  }

  Test test(int depth = 0) {
    const size_t kind = depth < 3 ? below(6) : 0;
    if (kind < 3) return leaf(column());
    const Test a = test(depth + 1);
    if (kind == 3) {
      return {{.kind = Kind::Not, .arguments = {a.filter}}, [model = a.model](const Row& row) {
                return static_cast<Truth>(2 - static_cast<int>(model(row)));
              }};
    }
    const Test b = test(depth + 1);
    return {{.kind = kind == 4 ? Kind::And : Kind::Or, .arguments = {a.filter, b.filter}},
            [kind, a = a.model, b = b.model](const Row& row) {
              return kind == 4 ? std::min(a(row), b(row)) : std::max(a(row), b(row));
            }};
  }

 private:
  Cell value(size_t column) { return rows_[below(rows_.size())][column]; }

  Expression against(Kind kind, const Expression& subject, std::vector<query::Constant> constants) {
    return {.kind = kind,
            .arguments = {subject, server_.operand(std::move(constants), subject.type)}};
  }

  Test leaf(const Expression& subject) {
    const size_t column = subject.index;
    const size_t kind = below(8);
    const Cell operand = value(column);
    if (is_null(operand)) {
      return {{.kind = Kind::IsNull, .arguments = {subject}},
              [=](const Row& row) { return truth(is_null(row[column])); }};
    }
    if (kind == 6) return membership(subject);
    if (const auto* text = std::get_if<std::string>(&operand); text != nullptr && kind == 7) {
      const std::string prefix = text->substr(0, std::min(below(20), text->find_first_of("%_\\")));
      return on_column(against(Kind::Like, subject, {prefix + "%"}), column, [=](const Cell& cell) {
        return truth(std::get<std::string>(cell).starts_with(prefix));
      });
    }
    const auto relation = static_cast<copybook::Relation>(kind % 6);
    Expression comparison = against(Kind::Compare, subject, {constant_of(operand)});
    comparison.relation = relation;
    return on_column(std::move(comparison), column, [=](const Cell& cell) {
      const int order = int{operand < cell} - int{cell < operand};
      return truth(copybook::holds(relation, order));
    });
  }

  Test membership(const Expression& subject) {
    const size_t column = subject.index;
    std::set<Cell> members;
    std::vector<query::Constant> constants;
    for (size_t left = 1 + below(40); left > 0; --left) {
      constants.push_back(constant_of(*members.insert(value(column)).first));
    }
    return on_column(against(Kind::In, subject, constants), column, [=](const Cell& cell) {
      if (members.contains(cell)) return Truth::True;
      return members.contains({}) ? Truth::Unknown : Truth::False;
    });
  }

  std::mt19937 random_;
  query::StandInServer server_;
  const table::Table& table_;
  const std::vector<size_t>& columns_;
  const std::vector<Row>& rows_;
};

// One aggregate over one group. A sum wraps round, so that its carries play no part.
struct Total {
  uint64_t count = 0;
  UInt128 sum = 0;
  Cell extreme;

  bool operator==(const Total&) const = default;

  void add(Aggregate::Kind kind, const Total& part) {
    count += part.count;
    if (kind == Aggregate::Kind::Sum) sum += part.sum;
    if (kind < Aggregate::Kind::Min || is_null(part.extreme)) return;
    if (is_null(extreme) || (part.extreme < extreme) == (kind == Aggregate::Kind::Min)) {
      extreme = part.extreme;
    }
  }
};
using Totals = std::map<Row, Total>;

Totals totals_of(const std::vector<Row>& rows, const std::vector<Expression>& keys,
                 const Aggregate& aggregate) {
  Totals totals;
  for (const Row& row : rows) {
    Row key;
    for (const Expression& column : keys) key.push_back(row[column.index]);
    const Cell cell =
        aggregate.argument != nullptr ? row[aggregate.argument->index] : Cell(Int128{1});
    const auto* number = std::get_if<Int128>(&cell);
    totals[key].add(aggregate.kind, {!is_null(cell), UInt128(number ? *number : 0), cell});
  }
  return totals;
}

Totals totals_of(query::Aggregator& aggregator, size_t key_count, Aggregate::Kind kind) {
  Totals totals;
  for (bool has_more = true; has_more;) {
    has_more = aggregator.fill();
    decode::Values extremes;
    if (kind >= Aggregate::Kind::Min) aggregator.result(0).extremes(extremes);
    for (size_t group = 0; group < aggregator.size(); ++group) {
      Row key;
      for (size_t i = 0; i < key_count; ++i) key.push_back(cell_of(aggregator.key(i), group));
      Total part{aggregator.count(0, group)};
      if (kind == Aggregate::Kind::Sum) part.sum = aggregator.result(0).exact_sum(group).low;
      if (kind >= Aggregate::Kind::Min) part.extreme = cell_of(extremes, group);
      totals[key].add(kind, part);
    }
  }
  return totals;
}

void check_aggregate(Chooser& chooser, scan::Scan& scan, const std::vector<Row>* rows) {
  std::vector<Expression> keys(chooser.below(4));
  for (Expression& key : keys) key = chooser.column();
  std::erase_if(keys, [&](const Expression& key) { return key.type.form == Form::Float; });
  std::vector<const Expression*> key_pointers;
  key_pointers.reserve(keys.size());
  for (const Expression& key : keys) key_pointers.push_back(&key);

  const Expression argument = chooser.column();
  const bool is_exact = argument.type.form == Form::Integer || argument.type.form == Form::Wide;
  Aggregate aggregate{static_cast<Aggregate::Kind>(chooser.below(4)), &argument};
  if (aggregate.kind == Aggregate::Kind::Sum && !is_exact) aggregate = {};

  query::Evaluation evaluation(scan, chooser.server(), 0);
  query::Aggregator aggregator(scan, evaluation, key_pointers, {&aggregate, 1},
                               static_cast<query::Aggregator::Groups>(chooser.below(2)),
                               chooser.below(2) << 20, chooser.server(), {});
  const Totals totals = totals_of(aggregator, keys.size(), aggregate.kind);
  require(rows == nullptr || totals == totals_of(*rows, keys, aggregate),
          "aggregates are those of the rows");
}

}  // namespace

void check_query(size_t seed, const table::Table& table, const std::string& file,
                 const Result& whole) {
  std::vector<size_t> columns = all_columns(table);
  std::erase_if(columns, [&](size_t column) { return table.columns()[column].is_array; });
  if (columns.empty() || whole.rows.empty()) return;

  Chooser chooser(seed, table, columns, whole);
  std::deque<Test> tests;
  scan::ScanCounters counters;
  scan::Scan scan(table, stand_in_host(), decode::Kernels::Vector, counters, all_columns(table));
  query::Evaluation evaluation(scan, chooser.server(), 0);
  std::vector<Row> passing = whole.rows;
  for (size_t left = chooser.below(3); left > 0; --left) {
    const Test& test = tests.emplace_back(chooser.test());
    std::erase_if(passing, [&](const Row& row) { return test.model(row) != Truth::True; });
    query::add_condition(scan, evaluation, test.filter, {});
  }

  // After an error the rest of the table's rows are unknown.
  if (chooser.below(2) == 0) {
    require(read_rows(scan, input_of(table, file)) == Result{passing} || whole.error,
            "a filter keeps the rows for which it is true");
  } else {
    scan.open(input_of(table, file));
    check_aggregate(chooser, scan, whole.error ? nullptr : &passing);
  }
}

}  // namespace cobol_fdw::fuzz
