#include "cobol_fdw/pg/server/text.hpp"

#include <cstring>

#include "cobol_fdw/pg/server/guard.hpp"

namespace cobol_fdw::pg {

std::string to_utf8(const char* text) {
  if (database_takes_utf8()) return text;
  return call_server(
      [&] { return pg_server_to_any(text, static_cast<int>(strlen(text)), PG_UTF8); });
}

char* to_database(std::string_view utf8) {
  char* text = pnstrdup(utf8.data(), utf8.size());
  if (GetDatabaseEncoding() == PG_SQL_ASCII) return text;
  return pg_any_to_server(text, static_cast<int>(strlen(text)), PG_UTF8);
}

char* message_text(std::string_view utf8) {
  char* text = static_cast<char*>(palloc(utf8.size() * MAX_CONVERSION_GROWTH + 1));
  char* end = text;
  while (!utf8.empty()) {
    size_t used = 0;
    if (database_takes_utf8()) {
      used = pg_encoding_verifymbstr(PG_UTF8, utf8.data(), static_cast<int>(utf8.size()));
      end = std::copy_n(utf8.data(), used, end);
    } else {
      used = convert_utf8_prefix(conversion_from_utf8(), utf8, end);
      end += strlen(end);
    }
    utf8.remove_prefix(used);
    if (utf8.empty()) break;
    *end++ = '?';
    const int size = pg_encoding_verifymbchar(PG_UTF8, utf8.data(), static_cast<int>(utf8.size()));
    utf8.remove_prefix(std::max(size, 1));
  }
  *end = '\0';
  return text;
}

Oid conversion_from_utf8() {
  const Oid conversion = FindDefaultConversionProc(PG_UTF8, GetDatabaseEncoding());
  if (!OidIsValid(conversion)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cobol_fdw does not support the database encoding \"%s\"",
                   GetDatabaseEncodingName()));
  }
  return conversion;
}

size_t convert_utf8_prefix(Oid conversion, std::string_view utf8, char* out) {
  const int size = static_cast<int>(utf8.size());
  *out = '\0';
  return pg_do_encoding_conversion_buf(
      conversion, PG_UTF8, GetDatabaseEncoding(),
      reinterpret_cast<unsigned char*>(const_cast<char*>(utf8.data())), size,
      reinterpret_cast<unsigned char*>(out), size * MAX_CONVERSION_GROWTH + 1, true);
}

std::string_view varlena_bytes(Datum value) {
  const varlena* plain = PG_DETOAST_DATUM_PACKED(value);
  return {VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain)};
}

}  // namespace cobol_fdw::pg
