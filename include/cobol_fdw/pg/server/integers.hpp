#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {

// The integer that a Datum of this type holds. Above a narrower one, its bits may be anything.
inline int64_t integer_in(Datum value, Oid type) {
  switch (type) {
    case BOOLOID:
      return DatumGetBool(value);
    case INT2OID:
      return DatumGetInt16(value);
    case INT4OID:
    case DATEOID:
      return DatumGetInt32(value);
    default:
      return DatumGetInt64(value);
  }
}

}  // namespace cobol_fdw::pg
