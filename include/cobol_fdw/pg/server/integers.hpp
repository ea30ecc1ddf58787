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

// Server-style. The type is integer or bigint.
inline Node* make_integer_constant(int64_t value, Oid type) {
  return reinterpret_cast<Node*>(
      makeConst(type, -1, InvalidOid, get_typlen(type), Int64GetDatum(value), false, true));
}

}  // namespace cobol_fdw::pg
