#pragma once

#include <optional>

#include "cobol_fdw/pg/plan/pushdown.hpp"
#include "cobol_fdw/pg/values/partial_state.hpp"

namespace cobol_fdw::pg {

// Makes what the plan above a scan expects of a sum, average or variance: its partial state or, for
// an aggregate that is not partial, its result. This is all server-style.
class AggregateState {
 public:
  AggregateState(const Aggref* aggregate, GroupColumn::Kind kind);

  // Of a group that has values. `squares` are those of a variance.
  Datum of_group(const query::Accumulator& sums, const query::Accumulator* squares, size_t group,
                 uint64_t count);

  Datum of_value(Datum value);

 private:
  Datum of_integers(Int128 sum, uint64_t count) const;
  Datum of_floats(double sum, uint64_t count) const;

  Oid type_;
  Oid argument_type_;
  GroupColumn::Kind kind_;
  std::optional<OpaqueState> opaque_;
};

}  // namespace cobol_fdw::pg
