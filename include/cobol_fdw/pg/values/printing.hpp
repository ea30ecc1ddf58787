#pragma once

#include "cobol_fdw/pg/server/guard.hpp"

namespace cobol_fdw::pg {

// The text value that a type's output function makes of a value. From C++.
inline NullableDatum printed(NullableDatum datum, Oid type) {
  if (datum.isnull) return datum;
  return call_server([&] {
    Oid function = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(type, &function, &is_varlena);
    return NullableDatum{CStringGetTextDatum(OidOutputFunctionCall(function, datum.value)), false};
  });
}

}  // namespace cobol_fdw::pg
