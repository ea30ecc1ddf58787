#pragma once

#include <array>

#include "cobol_fdw/decode/stored_numeric.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/query/accumulator.hpp"

// All of this is server-style, and the results are in the current memory context.
namespace cobol_fdw::pg {

// Of a sum of multiples of 10^-scale.
Datum make_numeric(query::Sum sum, const decode::NumericFormat& format);

// Makes the partial state of a sum, average or variance where its format is the server's secret. It
// is built by that aggregate's own functions, from values that have the same totals.
class OpaqueState {
 public:
  OpaqueState(Oid aggregate, Oid argument_type);

  Datum of_value(Datum value);
  Datum of_sum(query::Sum sum, const decode::NumericFormat& format, uint64_t count);
  Datum of_squares(Int128 sum, Int128 squares, const decode::NumericFormat& format, uint64_t count);

 private:
  Datum call(FmgrInfo& function, Datum state, Datum argument, MemoryContext memory);
  Datum call(FmgrInfo& function, Datum state, Datum argument) {
    return call(function, state, argument, CurrentMemoryContext);
  }
  Datum argument(Int128 number, const decode::NumericFormat& format) const;
  Datum add_copies(Datum state, Datum value, uint64_t count);
  Datum zeros(int power);

  FmgrInfo transition_{};
  FmgrInfo inverse_{};
  FmgrInfo combine_{};
  FmgrInfo serialize_{};
  Oid argument_type_;
  AggState* caller_;  // only tells those functions where to allocate
  MemoryContext lasting_memory_;
  std::array<Datum, 64> zeros_{};  // the states of 1, 2, 4... zeros, made as they are needed
};

}  // namespace cobol_fdw::pg
