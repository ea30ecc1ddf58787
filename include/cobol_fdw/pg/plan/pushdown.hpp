#pragma once

#include "cobol_fdw/pg/plan/matcher.hpp"
#include "cobol_fdw/query/filters.hpp"

// All of this is called from C++.
namespace cobol_fdw::pg {

// A column that a scan gives for each group.
struct GroupColumn {
  enum class Kind { Key, Count, CountDistinct, Sum, Average, Min, Max, Variance };

  Kind kind = Kind::Key;
  // None for count(*). For a variance, the argument and its square. An argument is NULL in the rows
  // that a FILTER rejects.
  std::vector<query::Expression> expressions = {};
};

// What a scan does itself. The planner works it out, and the plan carries it to the executor.
struct Pushdown {
  std::vector<query::Expression> filters;           // of the first conditions
  std::vector<query::Expression> join_filters;      // after all the conditions; see join_keys.hpp
  std::vector<query::Expression> distinct_columns;  // if a row that repeats them may be dropped
  bool makes_groups = false;
  bool makes_whole_groups = false;         // which need no step above the scan
  std::vector<GroupColumn> group_columns;  // in the order of the scan's target list
  std::vector<query::SortKey> sort_keys;
  int top_count = 0;                              // how many rows are wanted in that order
  std::vector<query::Expression> top_conditions;  // which rows count towards that number

  // Whether it drops rows that pass the conditions, since the rest of the query has no use for
  // them.
  bool spares_rows() const {
    return !join_filters.empty() || !distinct_columns.empty() || !sort_keys.empty();
  }

  // Calls a function with each whole expression.
  void for_each(const std::function<void(query::Expression&)>& function);

  // Puts columns in the place of attribute numbers. False if the copybook has changed so that the
  // values of some column no longer come as they did for the planner.
  bool bind(const BoundTable& table);
};

// To and from a list of integers.
List* pack_pushdown(const Pushdown& pushdown);
Pushdown unpack_pushdown(const List* packed);

// The filters for the first conditions. Unless the scan is sure to be read to its end, it leaves
// those that may raise an error to the executor, which sees no row before its time.
std::vector<query::Expression> match_filters(Matcher& matcher, const List* conditions,
                                             bool reads_all_rows);

// Those of some join key conditions that need no call of the server.
std::vector<query::Expression> match_join_filters(Matcher& matcher, const List* conditions);

// The columns of a target, or none if the scan cannot tell when they all repeat.
std::vector<query::Expression> match_distinct_columns(Matcher& matcher, const PathTarget* target);

// Of a group key or an Aggref. Beneath a join, it must raise no error for a row that may be
// dropped.
std::optional<GroupColumn> match_group_column(Matcher& matcher, Expr* expression, bool is_joined);

}  // namespace cobol_fdw::pg
