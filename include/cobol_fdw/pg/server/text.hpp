#pragma once

#include <string>
#include <string_view>

#include "cobol_fdw/pg/server/postgres.hpp"

// The layers below speak UTF-8, and the server speaks the database's encoding.
namespace cobol_fdw::pg {

// Whether UTF-8 needs no conversion. SQL_ASCII takes any bytes.
inline bool database_takes_utf8() {
  return GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII;
}

// From C++.
std::string to_utf8(const char* text);

// The rest is server-style, and the results are palloc'd.

// Raises an error for what the database's encoding lacks.
char* to_database(std::string_view utf8);

// Puts question marks there instead.
char* message_text(std::string_view utf8);

// The function that converts UTF-8 for a database that does not take it.
Oid conversion_from_utf8();

// Converts as much as can be, and returns the number of bytes used. `out` needs room for
// MAX_CONVERSION_GROWTH times as many, and a terminator.
size_t convert_utf8_prefix(Oid conversion, std::string_view utf8, char* out);

// The bytes of a text or bytea value.
std::string_view varlena_bytes(Datum value);

}  // namespace cobol_fdw::pg
