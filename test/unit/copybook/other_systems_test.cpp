// What Db2, source libraries and other compilers put into copybooks.

#include <gtest/gtest.h>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/copybook/declarations.hpp"
#include "cobol_fdw/layout/layout.hpp"
#include "test/unit/copybook/outline.hpp"

namespace cobol_fdw::copybook {
namespace {

const std::string kDclgen = R"(
      * DCLGEN TABLE(SHOP.STAFF)
           EXEC SQL DECLARE SHOP."MY STAFF" TABLE
           ( STAFF_NO                       INTEGER NOT NULL,
             NAME                           VARCHAR(20), -- it's, NOT NULL
             "NOT NULL, TOO"                DECIMAL(7, 2),
             HIRED                          DATE NOT NULL WITH DEFAULT,
             PHOTO                          BLOB(1K)
           ) END-EXEC.
       01  DCLSTAFF.
           10 STAFF-NO             PIC S9(9) USAGE COMP.
           10 NAME.
              49 NAME-LEN          PIC S9(4) USAGE COMP.
              49 NAME-TEXT         PIC X(20).
           10 BONUS                PIC S9(5)V9(2) USAGE COMP-3.
           10 HIRED                PIC X(10).
           10 PHOTO                USAGE SQL TYPE IS BLOB(1K).
       01  ISTAFF.
           10 INDSTRUC           PIC S9(4) USAGE COMP OCCURS 5 TIMES.
)";

std::string nullables(const std::vector<Entry>& entries) {
  std::string names;
  for (const Entry& entry : entries) {
    if (entry.is_nullable) names += (entry.name.empty() ? entry.children.back() : entry).name + " ";
    names += nullables(entry.children);
  }
  return names;
}

std::string unloaded(const std::string& text) {
  return outcome([&] {
    std::vector<Entry> entries = parse(text);
    LayoutOptions options;
    options.null_indicators = NullIndicators::Before;
    prepare_unload(entries, options);
    return concat(entries.size(), ": ", nullables(entries));
  });
}

std::string declaration(std::string_view columns) {
  return concat("EXEC SQL DECLARE T TABLE (", columns, ") END-EXEC.\n");
}

// Each named elementary item as NAME@offset+size.
std::string places(const std::string& text, const LayoutOptions& options = {}) {
  return outcome([&] {
    const layout::Layout layout(parse(text), options);
    std::vector<std::string> parts;
    for (const layout::Item& item : layout.items()) {
      if (item.role != layout::Role::Elementary || item.entry->is_implicit) continue;
      parts.push_back(concat(item.name(), '@', item.offset, '+', item.field.size));
    }
    return join(parts, " ");
  });
}

TEST(Declarations, SayWhichItemsAreNullable) {
  EXPECT_EQ(unloaded(kDclgen), "1: NAME BONUS PHOTO ");
  EXPECT_EQ(parse(kDclgen).size(), 2U);
  EXPECT_EQ(unloaded(declaration("A INT, B INT NOT NULL") + "05 A PIC X. 05 B PIC X."), "2: A ");
  EXPECT_EQ(unloaded(declaration("A INT NOT NULL, B INT, C INT") +
                     "01 R. 05 FILLER PIC X. 05 G. 10 A PIC X. 10 B PIC X.\n"
                     "05 C PIC X. 88 YES VALUE 'Y'. 05 D REDEFINES C PIC 9."),
            "1: B C ");
}

TEST(Declarations, FindTheirRecords) {
  const std::string first = declaration("A INT, B INT NOT NULL");
  const std::string second = declaration("C INT NOT NULL, D INT");
  const std::string r = "01 R. 05 A PIC X. 05 B PIC X.\n";
  const std::string s = "01 S. 05 C PIC X. 05 D PIC X.\n";
  EXPECT_EQ(unloaded(first + r + second + s), "2: A D ");
  EXPECT_EQ(unloaded(first + second + r + s), "2: A D ");
  EXPECT_EQ(unloaded(r + first + s + second), "2: A D ");
  EXPECT_EQ(unloaded(r + second + s), "2: D ");
}

TEST(Declarations, MustMatchForNullIndicators) {
  EXPECT_HAS(unloaded("01 A PIC X."), "option: ", "null_indicators", "DECLARE TABLE");
  EXPECT_HAS(
      unloaded("EXEC SQL DECLARE C CURSOR FOR SELECT * FROM TABLE (F) END-EXEC. 01 A PIC X."),
      "needs an EXEC SQL DECLARE TABLE");
  const std::string text = declaration("A INT, B INT") + "01 R. 05 A PIC X.";
  EXPECT_HAS(unloaded(text), "has 2 columns, and the record has 1 item", "line 2");
  EXPECT_EQ(read(text), "R{A=X}");
}

TEST(Includes, CopyTheirMembers) {
  for (const char* line :
       {"           EXEC SQL INCLUDE ADDR END-EXEC.",
        "           exec sql include\n           'ADDR' end-exec", "       ++INCLUDE ADDR",
        "000200 ++INCLUDE ADDR   THE ADDRESS", "-INC ADDR"}) {
    EXPECT_EQ(read(concat("       01 R.\n", line, "\n           05 Z PIC X.\n"), {},
                   {{"ADDR.cpy", "           05 TOWN PIC X(6).\n"}}),
              "R{TOWN=X(6) Z=X}")
        << line;
  }
  EXPECT_EQ(read("EXEC SQL INCLUDE SQLCA END-EXEC. EXEC SQL INCLUDE sqlda END-EXEC. 01 A PIC X."),
            "A=X");
  EXPECT_EQ(read("      *++INCLUDE ADDR\n* note ++INCLUDE ADDR\n       01 A PIC X."), "A=X");
  EXPECT_HAS(read("01 R. EXEC SQL INCLUDE GONE END-EXEC."), "could not find", "GONE");
}

TEST(CompilerOptions, ApplyUnlessTheTableSetsThem) {
  const auto fields = [](const std::string& line, const LayoutOptions& options = {}) {
    const layout::Layout layout(parse(line + "\n       01 R. 05 A PIC 9 COMP. 05 B PIC N."),
                                options);
    return concat(layout.items()[2].field.full_range ? "bin" : "std",
                  layout.items()[3].field.kind == layout::FieldKind::Dbcs ? " dbcs" : " national");
  };
  EXPECT_EQ(fields("       CBL APOST,TRUNC(BIN) NSYMBOL(DBCS)"), "bin dbcs");
  EXPECT_EQ(fields("CBL    TRUNC(BIN)\n000100 CBL NS(DBCS)"), "bin dbcs");
  EXPECT_EQ(fields("PROCESS NS(DBCS),TRUNC(OPT)"), "std dbcs");
  EXPECT_EQ(fields("       CBL TRUNC(BIN)\n       CBL TRUNC(STD),DBCS"), "std national");
  LayoutOptions options;
  options.trunc = Trunc::Std;
  options.nsymbol = Nsymbol::National;
  EXPECT_EQ(fields("       CBL TRUNC(BIN),NS(DBCS)", options), "std national");
}

TEST(SqlTypes, TakeThePrecompilersStorage) {
  EXPECT_EQ(places("01 R. 05 A SQL TYPE IS BINARY(3). 05 B USAGE IS SQL TYPE IS VARBINARY (5).\n"
                   "05 C USAGE SQL TYPE IS CLOB(1K). 05 D SQL TYPE IS DBCLOB( 4 ).\n"
                   "05 E SQL TYPE IS ROWID. 05 F SQL TYPE IS BLOB-LOCATOR.\n"
                   "05 G SQL TYPE IS XML AS BINARY LARGE OBJECT(2). 05 H REDEFINES G PIC X(6)."),
            "A@0+3 B@5+5 C@14+1024 D@1042+8 E@1052+40 F@1092+4 G@1100+2 H@1096+6");
  EXPECT_HAS(read("01 A SQL TYPE IS CLOB-FILE."), "\"CLOB-FILE\" is not supported");
  EXPECT_HAS(read("01 A SQL TYPE IS CLOB."), "no valid size");
  EXPECT_HAS(read("01 A SQL TYPE IS CLOB(2G)."), "limit: ", "item \"A\"");
  EXPECT_HAS(read("01 A SQL TYPE IS CLOB(2). 05 B PIC X."), "items below it");
}

TEST(OtherCompilers, HaveUsagesWithoutPictures) {
  EXPECT_EQ(places("01 R. 05 A BINARY-CHAR UNSIGNED. 05 B USAGE BINARY-SHORT SIGNED.\n"
                   "05 C BINARY-DOUBLE. 05 D FLOAT-SHORT. 05 E NATIVE-8. 05 F PIC 9(5) COMP-N.\n"
                   "05 G PIC 99 COMP-9. 05 H PIC 999 COMP-9."),
            "A@0+1 B@1+2 C@3+8 D@11+4 E@15+8 F@23+3 G@26+1 H@27+2");
  EXPECT_EQ(places("01 R. 05 A FORMAT DATE. 05 B FORMAT OF TIME IS '%I:%M @p'.\n"
                   "05 C FORMAT TIMESTAMP. 05 D FORMAT TIMESTAMP SIZE 19.\n"
                   "05 E FORMAT DATE '%y/%j'. 05 DATE FORMAT DATE '@Y%m%d' PACKED-DECIMAL."),
            "A@0+10 B@10+8 C@18+26 D@44+19 E@63+6 DATE@69+5");
  EXPECT_HAS(read("01 A FORMAT DATE '%B'."), "of unknown size");
}

TEST(OtherCompilers, LeaveTheirWordsFreeAsNames) {
  EXPECT_EQ(read("01 BINARY-LONG. 05 FORMAT PIC X. 05 SQL PIC X. 05 NATIVE-2 PIC 9."),
            "BINARY-LONG{FORMAT=X SQL=X NATIVE-2=9}");
}

TEST(OtherCompilers, AllowARepeatCountOfZero) {
  EXPECT_EQ(places("01 R. 05 A PIC S9(0)V99 COMP-3. 05 B PIC X(0). 05 C PIC 9(3)V9(00)."),
            "A@0+2 B@2+0 C@2+3");
  EXPECT_HAS(places("01 A PIC X(0)."), "takes no bytes");
  EXPECT_HAS(places("01 R. 05 N PIC 9. 05 T PIC X(0) OCCURS UNBOUNDED DEPENDING N."), "no bytes");
}

TEST(OtherCompilers, AllowAnyBytesInAnInitialValue) {
  EXPECT_EQ(read("01 A PIC XX VALUE '\xC9\x01'."), "A=XX");
  EXPECT_EQ(read("78 K VALUE '\xC9'. 01 A PIC X VALUE ALL '\xFF'."), "A=X");
  EXPECT_HAS(read("01 A PIC X. 88 B VALUE '\xC9'."), "copybook_encoding");
}

TEST(Tandem, SectionLinesDefineNothing) {
  EXPECT_EQ(read("?SECTION R,TANDEM\n* made by DDL\n 01 R.\n   02 A PIC X.\n"), "R{A=X}");
  EXPECT_HAS(read("?IF 1\n 01 A PIC X.\n?ENDIF 1\n"), "is not supported");
}

TEST(Dialects, PlaceSlackAndPointersInTheirOwnWays) {
  const std::string text =
      "01 R. 05 A PIC X. 05 B PIC S9(18) COMP SYNC. 05 P POINTER.\n"
      "05 T OCCURS 2. 10 C PIC S9(9) COMP SYNC. 10 D PIC X. 05 Z PIC X.";
  EXPECT_EQ(places(text), "A@0+1 B@4+8 P@12+4 C@16+4 D@20+1 Z@32+1");
  LayoutOptions options;
  options.dialect = Dialect::Gnucobol;
  EXPECT_EQ(places(text, options), "A@0+1 B@8+8 P@16+8 C@24+4 D@31+1 Z@40+1");
  options.dialect = Dialect::Microfocus;
  options.binary_size = BinarySize::AnyBytes;
  EXPECT_EQ(places(text, options), "A@0+1 B@1+8 P@9+8 C@17+4 D@21+1 Z@27+1");
}

TEST(Mistakes, AProgramIsCalledOne) {
  EXPECT_HAS(read("       IDENTIFICATION DIVISION.\n       AUTHOR. O'HARA.\n       COPY GONE.\n"),
             "a COBOL program, not a copybook");
  EXPECT_HAS(read("01 A PIC X.\nPROCEDURE DIVISION.\n"), "a COBOL program", "line 2");
  EXPECT_EQ(read("01 R. 05\nPROGRAM-ID PIC X."), "R{PROGRAM-ID=X}");
}

TEST(Mistakes, OnlyANearNameIsOffered) {
  EXPECT_EQ(nearest_name("sale_prize", {"store", "sale_price"}), "sale_price");
  EXPECT_EQ(nearest_name("colour", {"store", "sale_price"}), "");
}

TEST(Encodings, HaveTheNameCpNnn) {
  EXPECT_TRUE(is_ebcdic("cp1399") && is_ebcdic("CP1153") && is_ebcdic("cp1140,swaplfnl"));
  EXPECT_THROW(open_converter("cp99999"), Error);
}

}  // namespace
}  // namespace cobol_fdw::copybook
