#include "cobol_fdw/pg/values/exact_values.hpp"

#include "cobol_fdw/decode/date_format.hpp"

namespace cobol_fdw::pg {
namespace {

void refuse_loss(const char* text) {
  ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
          errmsg("the column cannot hold \"%s\" exactly", text));
}

// Whether two spellings agree in the characters that count, but for case and zeros.
bool spell_the_same(const char* a, const char* b, int (*counts)(int)) {
  const auto next = [&](const char*& text) {
    while (*text == '0' || (*text != '\0' && counts(static_cast<unsigned char>(*text)) == 0)) {
      ++text;
    }
    return pg_ascii_tolower(*text);
  };
  for (; next(a) == next(b); ++a, ++b) {
    if (*a == '\0') return true;
  }
  return false;
}

// A time is a timestamp on the day of the epoch.
Datum parse_timestamp(const char* spelling, const char* format, const ValueType& type) {
  Oid parsed_type = InvalidOid;
  int32 modifier = -1;
  int zone = 0;
  const Datum parsed =
      parse_datetime(cstring_to_text(spelling), cstring_to_text(format), C_COLLATION_OID, true,
                     &parsed_type, &modifier, &zone, nullptr);
  const bool has_date = parsed_type == DATEOID || parsed_type == TIMESTAMPOID;
  if ((!has_date && parsed_type != TIMEOID) || has_date == (type.base == TIMEOID)) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("format \"%s\" does not describe a value of type %s", format,
                   format_type_be(type.base)));
  }
  return parsed_type == DATEOID ? DirectFunctionCall1(date_timestamp, parsed) : parsed;
}

char* print_timestamp(Datum stamp, const char* format) {
  return TextDatumGetCString(DirectFunctionCall2Coll(timestamp_to_char, C_COLLATION_OID, stamp,
                                                     CStringGetTextDatum(format)));
}

// As to_timestamp's CC counts: 2000 is the last year of the 20th.
int century_of(const char* spelling, const DatePattern& pattern, const ValueType& type) {
  const char* digits = print_timestamp(parse_timestamp(spelling, pattern.text, type), "YY");
  const std::optional<int> year = decode::full_year(pg_strtoint32(digits), pattern.first_year);
  if (year) return (*year + 99) / 100;
  ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
          errmsg("the year of \"%s\" may be in either of two centuries", spelling),
          errhint("%s", decode::kFirstYearHint));
}

}  // namespace

Datum parse_numeric(const char* text) {
  return DirectFunctionCall3(numeric_in, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
                             Int32GetDatum(-1));
}

Datum parse_exact_number(const char* text, const ValueType& type) {
  const Datum exact = parse_numeric(text);
  const bool is_integer = type.base != NUMERICOID;
  const Datum fitted = is_integer
                           ? DirectFunctionCall2(numeric_trunc, exact, Int32GetDatum(0))
                           : DirectFunctionCall2(numeric, exact, Int32GetDatum(type.modifier));
  if (!DatumGetBool(DirectFunctionCall2(numeric_eq, exact, fitted))) refuse_loss(text);
  if (!is_integer) return fitted;
  char* digits = DatumGetCString(DirectFunctionCall1(numeric_out, fitted));
  return DirectFunctionCall1(type.base == INT2OID   ? int2in
                             : type.base == INT4OID ? int4in
                                                    : int8in,
                             CStringGetDatum(digits));
}

Datum parse_by_format(const char* spelling, const DatePattern& pattern, const ValueType& type) {
  if (type.base == TIMEOID && spelling[strspn(spelling, "0")] == '\0') return Int64GetDatum(0);

  // The century goes into the text, so that the server checks leap days and weekdays against it.
  const char* text = spelling;
  const char* format = pattern.text;
  if (pattern.lacks_century) {
    text = psprintf("%02d %s", century_of(spelling, pattern, type), spelling);
    format = psprintf("CC %s", format);
  }
  const Datum stamp = parse_timestamp(text, format, type);

  // The server takes a day or month of 00 for 01.
  if (!spell_the_same(text, print_timestamp(stamp, format), isalnum)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
            errmsg("\"%s\" is not a date or time in the format \"%s\"", spelling, pattern.text));
  }

  const int64 unit = type.base == DATEOID ? USECS_PER_DAY
                     : type.modifier >= 0 ? static_cast<int64>(kPowersOfTen[6 - type.modifier])
                                          : 1;
  if (DatumGetInt64(stamp) % unit != 0) refuse_loss(spelling);
  return type.base == DATEOID ? DirectFunctionCall1(timestamp_date, stamp) : stamp;
}

void check_century(const char* text, std::optional<int> first_year) {
  if (strpbrk(text, "0123456789") == nullptr) return;
  // A plain timestamp ignores the zone, which could move the time into another year.
  const Datum local = DirectFunctionCall3(timestamp_in, CStringGetDatum(text),
                                          ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
  pg_tm parts{};
  fsec_t fraction = 0;
  if (timestamp2tm(DatumGetTimestamp(local), nullptr, &parts, &fraction, nullptr, nullptr) != 0)
    return;
  constexpr int kServersFirstYear = 1970;
  const int year = parts.tm_year;
  if (year < kServersFirstYear || year >= kServersFirstYear + 100) return;
  if (decode::full_year(year % 100, first_year) == year) return;
  if (strstr(text, psprintf("%d", year)) != nullptr) return;
  ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
          errmsg("the year of \"%s\" may not be %d; read it as a timestamp, with the options "
                 "format and first_year",
                 text, year));
}

void check_nothing_lost(const char* text, Datum value, const ValueType& type, Oid input_function) {
  const auto unrounded = [&](Oid parameter) {
    return OidInputFunctionCall(input_function, pstrdup(text), parameter, -1);
  };
  bool is_lost = false;
  switch (type.base) {
    case CHAROID:
    case NAMEOID:
      if (strlen(text) <= (type.base == NAMEOID ? NAMEDATALEN - 1 : 1)) return;
      ereport(ERROR, errcode(ERRCODE_STRING_DATA_RIGHT_TRUNCATION), errmsg("value too long"));
    case MONEYOID:
      is_lost =
          !spell_the_same(text, DatumGetCString(DirectFunctionCall1(cash_out, value)), isdigit);
      break;
    case INTERVALOID:
    case TIMESTAMPTZOID:
    case TIMETZOID: {
      if (type.modifier < 0) return;
      const Datum exact = unrounded(type.base);
      is_lost = type.is_by_value
                    ? value != exact
                    : memcmp(DatumGetPointer(value), DatumGetPointer(exact), type.length) != 0;
      break;
    }
    default:
      const Oid element = type.modifier >= 0 ? get_element_type(type.base) : InvalidOid;
      is_lost = OidIsValid(element) && !DatumGetBool(OidFunctionCall2Coll(
                                           F_ARRAY_EQ, C_COLLATION_OID, value, unrounded(element)));
  }
  if (is_lost) refuse_loss(text);
}

}  // namespace cobol_fdw::pg
