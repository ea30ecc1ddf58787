#pragma once

#include <array>

#include "cobol_fdw/decode/stored_numeric.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/scan/aggregator.hpp"

namespace cobol_fdw::pg {

// Makes the partial state of sum or avg over bigint or numeric. Its format is the server's secret,
// so it is built by that aggregate's own functions from values with the same sum and count. This is
// all server-style.
class OpaqueState {
 public:
  OpaqueState(Oid aggregate, bool takes_bigint);

  // The sum is of multiples of 10^-scale. The result is in the current memory context.
  Datum make(scan::Sum sum, const decode::NumericFormat& format, uint64_t count);

 private:
  Datum call(FmgrInfo& function, Datum state, Datum argument, MemoryContext memory);
  Datum zeros(int power);

  FmgrInfo transition_{};
  FmgrInfo combine_{};
  FmgrInfo serialize_{};
  bool takes_bigint_;
  AggState* caller_;  // only tells those functions where to allocate
  MemoryContext lasting_memory_;
  std::array<Datum, 64> zeros_{};  // the states of 1, 2, 4... zeros, made as they are needed
};

}  // namespace cobol_fdw::pg
