// cobol_copybook_for: a copybook whose fields hold every value of a table's columns.

#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/catalog.hpp"

namespace cobol_fdw::pg {
namespace {

constexpr size_t kLongestName = 30;

// The words that Enterprise COBOL or GnuCOBOL reserves, each between spaces.
constexpr std::string_view kReservedWords =
    " "
    "ABSENT ACCEPT ACCESS ACTIVE-CLASS ADD ADDRESS ADVANCING AFTER ALIGNED ALL ALLOCATE ALPHABET "
    "ALPHABETIC ALPHABETIC-LOWER ALPHABETIC-UPPER ALPHANUMERIC ALPHANUMERIC-EDITED ALSO ALTER "
    "ALTERNATE AND ANY ANYCASE APPLY ARE AREA AREAS ARGUMENT-NUMBER ARGUMENT-VALUE AS ASCENDING "
    "ASSIGN AT AUTHOR AUTO-SKIP AUTOMATIC AUTOTERMINATE B-AND B-NOT B-OR B-XOR BACKGROUND-COLOUR "
    "BACKGROUND-HIGH BACKGROUND-LOW BACKGROUND-STANDARD BASED BASIS BEEP BEFORE BEGINNING BINARY "
    "BINARY-C-LONG BINARY-CHAR BINARY-DOUBLE BINARY-INT BINARY-LONG BINARY-LONG-LONG BINARY-SHORT "
    "BIT BLANK BLOB BLOB-FILE BLOB-LOCATOR BLOCK BOOLEAN BOTTOM BY CALL CANCEL CBL CD CELLS CF CH "
    "CHAIN CHAINING CHAR CHAR-VARYING CHARACTER CHARACTERS CLASS CLASS-ID CLOB CLOB-FILE "
    "CLOB-LOCATOR CLOCK-UNITS CLOSE COBOL CODE CODE-SET COL COLLATING COLOR COLOURS COLS COLUMN "
    "COLUMNS COM-REG COMMA COMMAND-LINE COMMIT COMMON COMMUNICATION COMP COMP-0 COMP-1 COMP-2 "
    "COMP-3 COMP-4 COMP-5 COMP-6 COMP-N COMP-X COMPUTATIONAL COMPUTATIONAL-0 COMPUTATIONAL-1 "
    "COMPUTATIONAL-2 COMPUTATIONAL-3 COMPUTATIONAL-4 COMPUTATIONAL-5 COMPUTATIONAL-6 "
    "COMPUTATIONAL-N COMPUTATIONAL-X COMPUTE CONDITION CONFIGURATION CONSTANT CONTAINS CONTENT "
    "CONTINUE CONTROL CONTROLS CONVERTING COPY CORR CORRESPONDING COUNT CRT CRT-UNDER CURRENCY "
    "CURSOR DATA DATA-POINTER DATE DATE-COMPILED DATE-RECORD DATE-WRITTEN DAY DAY-OF-WEEK DBCLOB "
    "DBCLOB-FILE DBCLOB-LOCATOR DBCS DE DEBUG-ITEM DEBUGGING DECIMAL-POINT DECLARATIVES DEFAULT "
    "DEFAULT-FONT DELETE DELIMITED DELIMITER DEPENDING DESCENDING DESTINATION DESTROY DETAIL "
    "DISABLE DISPLAY DISPLAY-1 DIVIDE DIVISION DOUBLE DOWN DUPLICATES DYNAMIC EC ECHO EGCS EGI "
    "EJECT ELSE EMI EMPTY-CHECK ENABLE END END-ACCEPT END-ADD END-CALL END-CHAIN END-COMPUTE "
    "END-DELETE END-DISPLAY END-DIVIDE END-EVALUATE END-EXEC END-IF END-INVOKE END-JSON "
    "END-MULTIPLY END-OF-PAGE END-PERFORM END-READ END-RECEIVE END-RETURN END-REWRITE END-SEARCH "
    "END-START END-STRING END-SUBTRACT END-UNSTRING END-WRITE END-XML ENDING ENTER ENTRY "
    "ENVIRONMENT ENVIRONMENT-NAME ENVIRONMENT-VALUE EO EOP EQUAL EQUALS ERROR ESCAPE ESI EVALUATE "
    "EVENT EVERY EXCEPTION EXCEPTION-OBJECT EXCLUSIVE EXEC EXECUTE EXHIBIT EXIT EXTEND EXTERNAL "
    "EXTERNAL-FORM FACTORY FALSE FD FILE FILE-CONTROL FILE-ID FILLER FINAL FIRST FIXED FIXED-FONT "
    "FLOAT FLOAT-BINARY-128 FLOAT-BINARY-32 FLOAT-BINARY-64 FLOAT-DECIMAL-16 FLOAT-DECIMAL-34 "
    "FLOAT-EXTENDED FLOAT-INFINITY FLOAT-LONG FLOAT-SHORT FLOATING FONT FOOTING FOR "
    "FOREGROUND-COLOUR FORMAT FREE FROM FUNCTION FUNCTION-ID FUNCTION-POINTER GENERATE GET GIVING "
    "GLOBAL GO GOBACK GREATER GROUP GROUP-USAGE HANDLE HEADING HIGH-VALUE HIGH-VALUES I-O "
    "I-O-CONTROL ID IDENTIFICATION IDENTIFIED IF IGNORE IN INDEX INDEXED INDICATE INHERITS "
    "INITIAL INITIALISE INITIALISED INITIALIZE INITIATE INPUT INPUT-OUTPUT INQUIRE INSERT INSPECT "
    "INSTALLATION INTERFACE INTERFACE-ID INTO INVALID INVOKE IS JNIENVPTR JSON JSON-STATUS JUST "
    "JUSTIFIED KANJI KEPT KEY LABEL LARGE-FONT LAST LAYOUT-MANAGER LEADING LEFT LEFT-JUSTIFY "
    "LEFTLINE LENGTH LENGTH-CHECK LESS LIKE LIMIT LIMITS LINAGE LINAGE-COUNTER LINE LINE-COUNTER "
    "LINES LINKAGE LM-RESIZE LOCAL-STORAGE LOCALE LOCK LONG-VARBINARY LONG-VARCHAR LOW-VALUE "
    "LOW-VALUES MANUAL MEDIUM-FONT MEMORY MENU MERGE MESSAGE METHOD METHOD-ID MINUS MODE MODIFY "
    "MODULES MORE-LABELS MOVE MULTIPLE MULTIPLY NATIONAL NATIONAL-EDITED NATIVE NEGATIVE NESTED "
    "NEW NEXT NO NO-ECHO NOT NOTHING NULL NULLS NUMBER NUMBERS NUMERIC NUMERIC-EDITED OBJECT "
    "OBJECT-COMPUTER OBJECT-REFERENCE OCCURS OF OFF OMITTED ON ONLY OPEN OPTIONAL OPTIONS OR "
    "ORDER ORGANISATION ORGANIZATION OTHER OUTPUT OVERFLOW OVERLINE OVERRIDE PACKED-DECIMAL "
    "PADDING PAGE PAGE-COUNTER PARSE PASSWORD PERFORM PF PH PHYSICAL PIC PICTURE PIXELS PLUS "
    "POINTER POS POSITION POSITIVE PRESENT PRINTING PRIORITY PROCEDURE PROCEDURE-POINTER "
    "PROCEDURES PROCEED PROCESSING PROGRAM PROGRAM-ID PROGRAM-POINTER PROMPT PROPERTY PROTOTYPE "
    "PURGE QUEUE QUOTE QUOTES RAISE RAISING RANDOM RD READ READY RECEIVE RECORD RECORDING RECORDS "
    "REDEFINES REEL REFERENCE REFERENCES RELATIVE RELEASE RELOAD REMAINDER REMOVAL RENAMES "
    "REPLACE REPLACING REPORT REPORTING REPORTS REPOSITORY RERUN RESERVE RESET RESULT-SET-LOCATOR "
    "RESUME RETRY RETURN RETURN-CODE RETURNING REVERSE REVERSED REWIND REWRITE RF RH RIGHT "
    "RIGHT-JUSTIFY ROLLBACK ROUNDED ROWID RUN SAME SCREEN SD SEARCH SECTION SECURITY SEGMENT "
    "SEGMENT-LIMIT SELECT SELF SEND SENTENCE SEPARATE SEQUENCE SEQUENTIAL SERVICE SET SHARING "
    "SHIFT-IN SHIFT-OUT SIGN SIGNED SIGNED-INT SIGNED-LONG SIGNED-SHORT SIZE SKIP1 SKIP2 SKIP3 "
    "SMALL-FONT SORT SORT-CONTROL SORT-CORE-SIZE SORT-FILE-SIZE SORT-MERGE SORT-MESSAGE "
    "SORT-MODE-SIZE SORT-RETURN SOURCE SOURCE-COMPUTER SOURCES SPACE SPACE-FILL SPACES "
    "SPECIAL-NAMES SQL SQLIMS STANDARD STANDARD-1 STANDARD-2 START STATUS STOP STRING SUB-QUEUE-1 "
    "SUB-QUEUE-2 SUB-QUEUE-3 SUBTRACT SUBWINDOW SUM SUPER SUPPRESS SYMBOL SYMBOLIC SYNC "
    "SYNCHRONISED SYNCHRONIZED SYSTEM-DEFAULT SYSTEM-OFFSET TABLE TALLY TALLYING TAPE TERMINAL "
    "TERMINATE TEST TEXT THAN THEN THREAD THREADS THROUGH THRU TIME TIME-RECORD TIMEOUT TIMES "
    "TIMESTAMP TIMESTAMP-OFFSET TIMESTAMP-OFFSET-RECORD TIMESTAMP-RECORD TITLE TO TOP TRACE "
    "TRADITIONAL-FONT TRAILING TRAILING-SIGN TRANSFORM TRUE TYPE TYPEDEF UNIT UNIVERSAL UNLOCK "
    "UNSIGNED UNSIGNED-INT UNSIGNED-LONG UNSIGNED-SHORT UNSTRING UNTIL UP UPDATE UPON USAGE USE "
    "USER-DEFAULT USING VAL-STATUS VALID VALIDATE VALIDATE-STATUS VALUE VALUES VARIANT VARYING "
    "VOLATILE WAIT WHEN WHEN-COMPILED WINDOW WITH WORDS WORKING-STORAGE WRITE WRITE-ONLY XML "
    "XML-EVENT XML-INFORMATION XML-NAMESPACE XML-NAMESPACE-PREFIX XML-NNAMESPACE "
    "XML-NNAMESPACE-PREFIX XML-NTEXT XML-SCHEMA XML-TEXT ZERO ZEROES ZEROS ";

// Makes COBOL names, which differ from each other and from every reserved word.
class Namer {
 public:
  std::string name_for(std::string_view sql_name) {
    std::string stem;
    for (const char c : to_upper(sql_name)) {
      const bool is_kept = is_digit(c) || (c >= 'A' && c <= 'Z');
      if (is_kept || (!stem.empty() && stem.back() != '-')) stem += is_kept ? c : '-';
    }
    if (stem.find_first_not_of("0123456789-") == std::string::npos) stem.insert(0, "FIELD-");
    std::string name = with_ending(stem, "");
    if (kReservedWords.find(concat(' ', name, ' ')) != std::string_view::npos)
      name = with_ending(stem, "-FIELD");
    for (int number = 1; !taken_.insert(name).second; ++number)
      name = with_ending(stem, concat('-', number));
    return name;
  }

 private:
  static std::string with_ending(std::string stem, std::string_view ending) {
    stem.resize(std::min(stem.size(), kLongestName - ending.size()));
    while (stem.ends_with('-')) stem.pop_back();
    return stem.append(ending);
  }

  std::set<std::string> taken_;
};

std::string repeat(char symbol, int count) {
  return count > 0 ? concat(symbol, '(', count, ')') : "";
}

std::optional<std::string> packed_clauses(const layout::ColumnType& type) {
  if (!type.precision) return std::nullopt;
  const int digits = *type.precision;
  const int scale = type.scale;
  if (std::max(digits, scale) - std::min(scale, 0) > kMaxDigits) return std::nullopt;
  const std::string picture =
      scale <= 0 ? repeat('9', digits) + repeat('P', -scale)
                 : concat(repeat('9', digits - scale), 'V', repeat('P', scale - digits),
                          repeat('9', std::min(scale, digits)));
  return concat("PIC S", picture, " COMP-3");
}

// Server-style.
int longest_label(Oid enum_type) {
  Relation catalog = table_open(EnumRelationId, AccessShareLock);
  ScanKeyData key;
  ScanKeyInit(&key, Anum_pg_enum_enumtypid, BTEqualStrategyNumber, F_OIDEQ,
              ObjectIdGetDatum(enum_type));
  SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 1, &key);
  int longest = 1;
  while (HeapTuple row = systable_getnext(scan)) {
    longest = std::max(
        longest, pg_mbstrlen(NameStr(reinterpret_cast<Form_pg_enum>(GETSTRUCT(row))->enumlabel)));
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return longest;
}

// The most characters in a value's text, or a number below 1 if there is no such bound.
int longest_text(const ValueType& type) {
  constexpr int kZoneWidth = 6;
  const int fraction = type.modifier < 0 ? 7 : type.modifier > 0 ? type.modifier + 1 : 0;
  switch (type.base) {
    case BPCHAROID:
    case VARCHAROID:
      return type.modifier - VARHDRSZ;
    case BITOID:
    case VARBITOID:
      return type.modifier;
    case CHAROID:
      return 1;
    case BOOLOID:
      return 5;
    case DATEOID:
      return 10;
    case TIMEOID:
    case TIMETZOID:
      return 8 + fraction + (type.base == TIMETZOID ? kZoneWidth : 0);
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return 19 + fraction + (type.base == TIMESTAMPTZOID ? kZoneWidth : 0);
    case INTERVALOID:
      return 80;
    case MACADDROID:
    case MACADDR8OID:
      return 3 * type.length - 1;
    case UUIDOID:
      return 36;
    case INETOID:
    case CIDROID:
      return 49;
    case NAMEOID:
      return NAMEDATALEN - 1;
    default:
      return call_server([&] { return type_is_enum(type.base) ? longest_label(type.base) : 0; });
  }
}

std::optional<std::string> clauses_for(const ValueType& type) {
  switch (type.base) {
    case INT2OID:
      return "PIC S9(4) COMP-5";
    case INT4OID:
      return "PIC S9(9) COMP-5";
    case INT8OID:
      return "PIC S9(18) COMP-5";
    case OIDOID:
      return "PIC 9(9) COMP-5";
    case NUMERICOID:
      return packed_clauses(numeric_type(type.modifier));
    case MONEYOID:
      return "PIC S9(17)V9(2) COMP-3";
    // A hexadecimal COMP-1 has fewer bits than a real.
    case FLOAT4OID:
    case FLOAT8OID:
      return "COMP-2";
    default:
      const int length = longest_text(type);
      return length > 0 ? std::optional("PIC " + repeat('X', length)) : std::nullopt;
  }
}

std::string copybook_for(Relation relation) {
  constexpr size_t kClausesAt = 46;
  Namer namer;
  std::string fields;
  TupleDesc descriptor = RelationGetDescr(relation);
  for (int i = 0; i < descriptor->natts; ++i) {
    const auto* column = TupleDescAttr(descriptor, i);
    if (column->attisdropped) continue;
    ValueType type{column->atttypid, InvalidOid, column->atttypmod};
    call_server([&] {
      type.base = getBaseTypeAndTypmod(type.declared, &type.modifier);
      type.length = get_typlen(type.base);
    });
    const std::string name = to_utf8(NameStr(column->attname));
    const std::optional<std::string> clauses = clauses_for(type);
    if (!clauses) {
      const char* spelling = call_server(
          [&] { return format_type_with_typemod(column->atttypid, column->atttypmod); });
      throw Error(ErrorKind::OptionValue,
                  concat("no field can hold every value of column ", quote(name)))
          .with_detail(
              concat("Its type ", to_utf8(spelling), " has no bound that a picture can give."))
          .with_hint(concat(
              "Make a view that casts it to a type such as varchar(n), or numeric(p,s) of at most ",
              kMaxDigits, " digits."));
    }
    std::string line = "           05  " + namer.name_for(name);
    line.resize(kClausesAt, ' ');
    fields += concat(line, *clauses, ".\n");
  }
  const std::string table = to_utf8(RelationGetRelationName(relation));
  if (fields.empty())
    throw Error(ErrorKind::OptionValue, concat("relation ", quote(table), " has no columns"));
  return concat("       01  ", namer.name_for(table + "_record"), ".\n", fields);
}

// Server-style.
void check_may_describe(Relation relation) {
  const char kind = relation->rd_rel->relkind;
  if (kind == RELKIND_INDEX || kind == RELKIND_PARTITIONED_INDEX) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
            errmsg("\"%s\" is not a table or view", RelationGetRelationName(relation)));
  }
  const AclResult result = pg_class_aclcheck(RelationGetRelid(relation), GetUserId(), ACL_SELECT);
  if (result != ACLCHECK_OK)
    aclcheck_error(result, OBJECT_TABLE, RelationGetRelationName(relation));
}

}  // namespace
}  // namespace cobol_fdw::pg

using namespace cobol_fdw::pg;

SQL_FUNCTION(cobol_copybook_for) {
  return guard([&] {
    const OpenRelation open(PG_GETARG_OID(0));
    call_server([&] { check_may_describe(open.get()); });
    const std::string copybook = copybook_for(open.get());
    return call_server([&] { return CStringGetTextDatum(copybook.c_str()); });
  });
}
