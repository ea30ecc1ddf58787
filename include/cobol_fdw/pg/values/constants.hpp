#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/query/server.hpp"

// From the server's Datums to the values that a scan computes with.
namespace cobol_fdw::pg {

// A value or the elements of an array, in the units of a type that they can be compared with. From
// C++.
std::vector<query::Constant> constants_in(NullableDatum value, Oid type,
                                          const query::ExpressionType& units);

// Server-style.
void set_call_result(NullableDatum value, Oid type, const query::ExpressionType& kept_as,
                     size_t index, query::CallResults& out);

}  // namespace cobol_fdw::pg
