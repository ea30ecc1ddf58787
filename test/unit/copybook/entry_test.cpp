// Entries, their clauses and pictures, and the tree.

#include <gtest/gtest.h>

#include "cobol_fdw/copybook/condition.hpp"
#include "test/unit/copybook/outline.hpp"

namespace cobol_fdw::copybook {
namespace {

Entry item(const std::string& clauses) {
  return parse("05 A " + clauses + ".").front();
}

TEST(Levels, NestByRisingNumber) {
  EXPECT_EQ(read("1 R. 5 G. 10 A PIC X. 7 B PIC X. 05 PIC X. 05 FILLER. 49 C PIC X. 01 S PIC X."),
            "R{G{A=X B=X} _=X _{C=X}} S=X");
  EXPECT_EQ(
      read("01 R. 88 EMPTY VALUE SPACES. 05 A PIC X. 66 N RENAMES A. 88 Y VALUE 'Y'. 77 L PIC 9."),
      "R{EMPTY[ ] A=X N{Y[Y]}} L=9");
  EXPECT_EQ(read("10 A PIC X. 05 B PIC X. 66 N RENAMES A THRU B."), "A=X B=X N");
}

TEST(Levels, OutOfPlaceAreRefused) {
  EXPECT_HAS(read("50 A PIC X."), "invalid level number \"50\"");
  EXPECT_HAS(read("00 A PIC X."), "invalid level number \"00\"");
  EXPECT_HAS(read("88 A VALUE 1."), "follows no item");
  EXPECT_HAS(read("66 A RENAMES B."), "follows no record");
  EXPECT_HAS(read("77 A PIC X. 05 B PIC X."), "level 77");
  EXPECT_HAS(read("01 R. 05 A PIC X. 66 N RENAMES A. 05 B PIC X."), "level 66");
}

TEST(Levels, EntriesHaveALimit) {
  EXPECT_HAS(read(times(kMaxCopybookEntries + 1, "5 A.\n")), "limit: ", "line 200001,");
}

TEST(Names, MayBeReservedWordsThatBeginNoClause) {
  EXPECT_EQ(read("05 DATE PIC X. 05 TYPE PIC X. 05 VALUE PIC X. 05 SIGN PIC X. 05 INDEX PIC 9. 05 "
                 "1ST_A PIC X."),
            "DATE=X TYPE=X VALUE=X SIGN=X INDEX=9 1ST_A=X");
  EXPECT_EQ(read("05 VALUE 'A' PIC X. 05 SIGN LEADING PIC S9. 05 COMP-3 PIC 9. 05 INDEX."),
            "_=X _=S9 _=9/packed _");
}

TEST(Clauses, SpellEveryUsage) {
  const std::pair<const char*, Usage> usages[] = {{"USAGE IS DISPLAY", Usage::Display},
                                                  {"comp", Usage::Binary},
                                                  {"COMPUTATIONAL-4", Usage::Binary},
                                                  {"BINARY NATIVE", Usage::Binary},
                                                  {"COMP-5", Usage::NativeBinary},
                                                  {"COMP-X", Usage::UnsignedBinary},
                                                  {"COMP-9", Usage::LittleEndianBinary},
                                                  {"USAGE PACKED-DECIMAL", Usage::Packed},
                                                  {"COMP-6", Usage::UnsignedPacked},
                                                  {"COMP-3U", Usage::UnsignedPacked},
                                                  {"COMP-1", Usage::ShortFloat},
                                                  {"COMP-2", Usage::LongFloat},
                                                  {"GROUP-USAGE IS NATIONAL", Usage::National},
                                                  {"DISPLAY-1", Usage::Dbcs},
                                                  {"UTF-8", Usage::Utf8},
                                                  {"INDEX", Usage::Index},
                                                  {"POINTER-32", Usage::Pointer32},
                                                  {"OBJECT REFERENCE ACCOUNT", Usage::Pointer},
                                                  {"PROCEDURE-POINTER", Usage::ProcedurePointer}};
  for (const auto& [clause, usage] : usages) EXPECT_EQ(item(clause).usage, usage) << clause;
}

TEST(Clauses, ComeInAnyOrder) {
  const Entry entry = item(
      "SYNC LEFT, VALUE IS -1.5; SIGN IS LEADING SEPARATE CHARACTER PICTURE IS s9v9 "
      "REDEFINES b BLANK WHEN ZEROS JUST RIGHT IS GLOBAL VOLATILE DATE FORMAT IS YYXX");
  EXPECT_EQ(entry.picture->text, "S9V9");
  EXPECT_EQ(entry.redefines, "B");
  EXPECT_TRUE(entry.synchronized && entry.blank_when_zero && entry.sign->leading &&
              entry.sign->separate);
  EXPECT_FALSE(item("TRAILING").sign->leading);
  EXPECT_EQ(item("PIC U BYTE-LENGTH 7").byte_length, 7U);
}

TEST(Clauses, GiveATableItsBounds) {
  const auto bounds = [](const char* clauses) {
    const Occurs occurs = *item(clauses).occurs;
    return concat(occurs.min, "-", occurs.max, " ",
                  occurs.depending_on ? to_string(*occurs.depending_on) : "");
  };
  EXPECT_EQ(
      bounds(
          "OCCURS 3 TIMES ASCENDING KEY IS K1 K2 OF G DESCENDING K3 INDEXED BY I, COMP-IX PIC X"),
      "3-3 ");
  EXPECT_EQ(bounds("OCCURS 0 TO 5 DEPENDING ON N IN G OF R"), "0-5 N OF G OF R");
  EXPECT_EQ(bounds("OCCURS 5 PIC X DEPENDING N"), "1-5 N");
  EXPECT_EQ(bounds("OCCURS 2 TO UNBOUNDED DEPENDING N"), "2-0 N");
  EXPECT_EQ(bounds("OCCURS 4294967297"), "4294967295-4294967295 ");
}

TEST(Clauses, EndAtSeparatorsOnly) {
  EXPECT_EQ(read("05 A PIC 9.99. 05 B PIC 99.. 05 C PIC 9(3), VALUE 1. 05 D PIC X VALUE'. '."),
            "A=9.99 B=99. C=9(3) D=X");
  EXPECT_EQ(read("05 FILLER X(10). 05 B S9(3) COMP-3. 05 X(2). 05 C PIC X ( 4 )"),
            "_=X(10) B=S9(3)/packed _=X(2) C=X(4)");
}

TEST(Clauses, ThatAreWrongAreNamedWithTheirPlace) {
  const std::pair<const char*, const char*> faults[] = {
      {"PIC X SHINY", "unrecognized clause \"SHINY\"; ; ; line 1, column 12"},
      {"USAGE COMP-7", "\"COMP-7\""},
      {"OCCURS 2 INDEXED I COMP-7", "\"COMP-7\""},
      {"OCCURS 2 INDEXED I COMP3", "\"COMP3\""},
      {"OCCURS 2 INDEXED I COMP\u20133", "word processor"},
      {"PIC X. 88 B VALUE \u2018Y\u2019", "word processor"},
      {"PIC X 05 B PIC X", "final period"},
      {"OCCURS 2 INDEXED I 10 B", "final period"},
      {"PIC X PIC 9", "repeats a clause"},
      {"COMP COMP-3", "repeats a clause"},
      {"PIC", "expected a picture"},
      {"VALUE PIC X", "expected a literal"},
      {"OCCURS 0", "maximum of 0"},
      {"OCCURS 3 TO 2 DEPENDING N", "minimum above"},
      {"OCCURS -1", "not a whole number"},
      {"OCCURS UNBOUNDED", "without DEPENDING ON"},
      {"DEPENDING ON N", "must follow OCCURS"},
      {"PIC X BYTE-LENGTH 2", "without PICTURE U"},
      {"PIC X DYNAMIC LENGTH", "no fixed size"},
      {"PIC X. 88 B VALUE 1 05 C", "expected a literal"},
      {"PIC X. 88 B VALUE X'F'", "hexadecimal"},
      {"PIC 9. 88 B VALUE 1,5", "decimal_point"},
      {"PIC X. 78 N VALUE 1 05 C PIC X", "expected a period"}};
  for (const auto& [clauses, text] : faults) {
    EXPECT_HAS(read(concat("05 A ", clauses, ".")), "error: ", text, "line 1, column");
  }
}

TEST(ConditionNames, HoldEveryKindOfLiteral) {
  EXPECT_EQ(read("05 A PIC X. 88 B VALUES ARE 'A','IT''S' \"C\" THROUGH 'D' & 'E' X'4142' NX'00E9' "
                 "ALL '*' QUOTES "
                 "WHEN SET TO FALSE IS 'Z'."),
            "A=X{B[A][IT'S][C..DE][AB][\u00E9][*][\"]}");
  const Entry entry = item("PIC 9. 88 B VALUE -1.50 +007 .5 ZERO 1.5E+02 1.5E-1");
  std::vector<std::string> numbers;
  for (const ValueRange& range : entry.children[0].values) {
    numbers.push_back(to_string(range.low.number));
  }
  EXPECT_EQ(join(numbers, " "), "-1.50 7 0.5 0 150 0.15");
}

TEST(ConditionNames, NeedNoSpaceAfterACommaThatIsNoDecimalPoint) {
  const auto values = [](const char* list, std::optional<DecimalPoint> point) {
    CopybookOptions options;
    options.decimal_point = point;
    return read(concat("05 A. 88 B VALUE ", list, "."), options);
  };
  EXPECT_EQ(values("1,2,3 THRU 5,7.5,ZERO", {}), "A{B[1][2][3..5][7.5][0]}");
  EXPECT_EQ(values("1,5", DecimalPoint::Period), "A{B[1][5]}");
  EXPECT_EQ(values("1,5", DecimalPoint::Comma), "A{B[1,5]}");
  EXPECT_HAS(values("1,2,3", DecimalPoint::Comma), "expected a literal");
  EXPECT_HAS(values("1,,3", {}), "expected a literal");
}

TEST(ConditionNames, HoldOnlyValidUnicode) {
  const auto value = [](const char* literal) { return read(concat("05 A. 88 B VALUE ", literal)); };
  EXPECT_EQ(value("NX'D83DDE00' NX''"), "A{B[\U0001F600][]}");
  EXPECT_EQ(value(R"(U'a\u00E9\U0001F600' U'\\u00E9\n' '\u00E9')"),
            "A{B[a\u00E9\U0001F600][\\u00E9\\n][\\u00E9]}");
  for (const char* literal : {"NX'D83D'", "NX'DE000041'", R"(U'\uD83D')", R"(U'\U00110000')"}) {
    EXPECT_HAS(value(literal), "is not valid Unicode", "column 18");
  }
  EXPECT_HAS(value(R"(U'\u0E9')"), "groups of 4");
}

TEST(Constants, StandForLiterals) {
  EXPECT_EQ(
      read("78 N VALUE 3. 01 R. 78 M VALUE N * 2 + 1. 01 Y CONSTANT AS 'Y'. 78 UNUSED VALUE NEXT. "
           "05 A PIC X(m) OCCURS N. 88 B VALUE Y."),
      "R{A=X(7)*3{B[Y]}}");
  EXPECT_HAS(read("78 N VALUE 1 + 2 * 3. 05 A PIC X(N)."), "cannot work out");
  EXPECT_HAS(read("78 N VALUE 1 / 0. 05 A OCCURS N."), "cannot work out");
}

TEST(Types, AreExpanded) {
  const std::string types =
      "01 MONEY TYPEDEF PIC S9 COMP-3. 88 NIL VALUE 0. 01 PAIR IS TYPEDEF. 05 L TYPE MONEY. 05 H "
      "PIC X. ";
  EXPECT_EQ(read(types + "01 R. 10 A TYPE TO PAIR OCCURS 2. 10 B USAGE money."),
            "R{A*2{L=S9/packed{NIL[0]} H=X} B=S9/packed{NIL[0]}}");
  EXPECT_HAS(read(types), "describes no data item");
  EXPECT_HAS(read(types + "01 R. 49 A TYPE PAIR."), "past level 49");
  EXPECT_HAS(read(types + "01 R TYPE PAIR. 05 A PIC X."), "both a TYPE and items");
  EXPECT_HAS(read("01 T TYPEDEF. 05 A TYPE T."), "its own type");
}

TEST(Types, ThatMultiplyMeetTheLimit) {
  std::string text = "01 T0 TYPEDEF PIC X.\n";
  for (int i = 1; i < 20; ++i)
    text += concat("01 T", i, " TYPEDEF. ", times(9, concat("02 A TYPE T", i - 1, ".\n")));
  EXPECT_HAS(read(text), "limit: ", "200000 entries");
}

// Positions, digits, scale, an s if it is signed, and the symbols.
std::string describe(const std::string& text, std::optional<DecimalPoint> point = std::nullopt) {
  return outcome([&] {
    const Picture picture = parse_picture(text, point);
    return concat(picture.positions, ' ', picture.digits, ' ', picture.scale,
                  picture.is_signed ? " s" : "", picture.symbols.empty() ? "" : " ",
                  picture.symbols);
  });
}

TEST(Pictures, HaveACategory) {
  const std::pair<const char*, Category> pictures[] = {
      {"x(3)a9", Category::Alphanumeric}, {"XXBX/0", Category::Alphanumeric},
      {"N(2)B", Category::National},      {"GBG", Category::Dbcs},
      {"U(4)", Category::Utf8},           {"SVP9", Category::Numeric},
      {"99/99", Category::NumericEdited}, {"+9V9E-99", Category::ExternalFloat}};
  for (const auto& [text, category] : pictures)
    EXPECT_EQ(parse_picture(text, {}).category, category) << text;
}

TEST(Pictures, CountPositionsDigitsAndScale) {
  const std::pair<const char*, const char*> pictures[] = {{"X(0010)BX", "12 0 0"},
                                                          {"X(16777216)", "16777216 0 0"},
                                                          {"S9(9)V99", "11 11 2 s"},
                                                          {"9(38)", "38 38 0"},
                                                          {"999PP", "3 3 -2"},
                                                          {"9P(2)V", "1 1 -2"},
                                                          {"VPP999", "3 3 5"},
                                                          {"SPP999", "3 3 5 s"},
                                                          {"$$,$$9.99CR", "11 6 2 s $$,$$9.99CR"},
                                                          {"-(3)9", "4 3 0 s ---9"},
                                                          {"ZZ9V99", "5 5 2 ZZ999"},
                                                          {"**9BDB", "6 3 0 s **9BDb"},
                                                          {"990099", "6 4 0 990099"},
                                                          {"++.++", "5 3 2 s ++.++"},
                                                          {"ZZPP-", "3 2 -2 s ZZ-"},
                                                          {"Z,ZZ9", "5 4 0 Z,ZZ9"},
                                                          {"+99.99E+99", "10 4 2 s +99.99E+99"}};
  for (const auto& [text, facts] : pictures) EXPECT_EQ(describe(text), facts) << text;
}

TEST(Pictures, WithADoubtfulCommaNeedTheOption) {
  for (const char* text : {"+999,99", "Z.ZZ9,999", "9,9(4)", "Z.ZZZ.ZZ9", "+9,9E+99"}) {
    EXPECT_HAS(describe(text), "error: ", "decimal_point");
  }
  EXPECT_EQ(describe("Z.ZZ9,99", DecimalPoint::Comma), "8 6 2 Z.ZZ9,99");
  EXPECT_EQ(describe("999,99", DecimalPoint::Period), "6 5 0 999,99");
}

TEST(Pictures, ThatAreMalformedAreRefused) {
  for (const char* text : {"",
                           "S9(0)",
                           "X(",
                           "X()",
                           "(3)",
                           "X(2)(2)",
                           "X(-1)",
                           "9S",
                           "SS9",
                           "9V9V9",
                           "9P9",
                           "PV9",
                           "S",
                           "PP",
                           "SX",
                           "XN",
                           "S9.9",
                           "+9-",
                           "99-99",
                           "9999-99-99",
                           "CR9",
                           "9C",
                           "B",
                           "9E+99",
                           "+9E+9",
                           "\u00A39",
                           "9(39)",
                           "9(30)P(9)",
                           "Z(39)",
                           "9(4294967297)",
                           "B(999999999)9"}) {
    EXPECT_HAS(describe(text), "error: ", "picture");
  }
  EXPECT_HAS(describe("X(16777217)"), "limit: ");
  EXPECT_HAS(describe("X(99999999999999999999999)"), "limit: ");
}

TEST(PictureOption, TakesAPictureAndAUsage) {
  EXPECT_EQ(parse_picture_option("9(4) COMP-6", {}).usage, Usage::UnsignedPacked);
  EXPECT_EQ(parse_picture_option("pic xx.", {}).picture->positions, 2U);
  EXPECT_EQ(parse_picture_option("**9", {}).picture->digits, 3);
  EXPECT_EQ(parse_picture_option("COMP-1", {}).usage, Usage::ShortFloat);
  for (const char* text : {"", "Q", "X OCCURS 2", "9 COMP-7", "X. X"}) {
    EXPECT_HAS(outcome([&] { return parse_picture_option(text, {}).name; }),
               "option: ", "option \"picture\"");
  }
}

}  // namespace
}  // namespace cobol_fdw::copybook
