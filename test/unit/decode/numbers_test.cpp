#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "test/unit/decode/column.hpp"

namespace cobol_fdw::decode {
namespace {

using enum Comp3Validation;

const std::string kMalformed = "<Malformed>";
const std::string kOutOfRange = "<OutOfRange>";
const std::string kInexact = "<Inexact>";

ColumnType numeric(int precision, int scale) {
  return {TypeKind::Numeric, precision, scale};
}

TEST(Packed, ReadsDigitsSignAndScale) {
  EXPECT_EQ(Column("S9(4) COMP-3").read("01 23 4D"), "-1234");
  EXPECT_EQ(Column("9(3) COMP-3").read("12 3F"), "123");
  EXPECT_EQ(Column("S9(5)V99 COMP-3").read("00 00 12 8C"), "1.28");
  EXPECT_EQ(Column("S9(3) COMP-3").read("00 0D"), "0");
  EXPECT_EQ(Column("S999PP COMP-3").read("12 3C"), "12300");
  EXPECT_EQ(Column("9(3) COMP-6").read("01 23"), "123");
  EXPECT_EQ(Column("S9(17) COMP-3").read("10 00 00 00 00 00 00 00 0D"), "-10000000000000000");
  EXPECT_EQ(Column("S9(38) COMP-3").read("0" + std::string(38, '9') + "D"),
            "-" + std::string(38, '9'));
}

TEST(Packed, EachValidationTakesItsOwnSigns) {
  const auto signs = [](const char* clauses, Comp3Validation mode) {
    std::string seen;
    for (const char sign : std::string_view("9ABCDEF")) {
      const std::string value =
          Column(clauses, With().validation(mode)).read(std::string("1") + sign);
      seen += value == "1" ? '+' : value == "-1" ? '-' : '.';
    }
    return seen;
  };
  EXPECT_EQ(signs("S9 COMP-3", Strict), "...+-..");
  EXPECT_EQ(signs("9 COMP-3", Strict), "......+");
  EXPECT_EQ(signs("9 COMP-3", Lenient), ".+++-++");
  EXPECT_EQ(signs("S9 COMP-3", Hardware), ".+-+-++");
  EXPECT_EQ(signs("S9 COMP-3", Unchecked), "++++-++");
}

TEST(Packed, OnlyUncheckedTakesLettersAsDigits) {
  EXPECT_EQ(Column("S9(3) COMP-3", With().validation(Hardware)).read("1B 2C"), kMalformed);
  EXPECT_EQ(Column("S9(3) COMP-3", With().validation(Unchecked)).read("1B 2C"), "212");
  EXPECT_EQ(Column("S9V99 COMP-3", With().validation(Unchecked)).read("FF FC"), kOutOfRange);
  EXPECT_EQ(Column("S9(38) COMP-3", With().validation(Unchecked)).read(std::string(40, 'F')),
            kOutOfRange);
}

TEST(Packed, APadNibbleIsRefusedOrCountedButNeverDropped) {
  const Column lenient("S9(4) COMP-3", With().validation(Lenient));
  EXPECT_EQ(Column("S9(4) COMP-3").read("21 23 4C"), kMalformed);
  EXPECT_EQ(Column("9(3) COMP-6").read("11 23"), kMalformed);
  EXPECT_EQ(lenient.read("21 23 4C"), "21234");
  EXPECT_EQ(lenient.read("91 23 4C"), kOutOfRange);
}

TEST(Packed, HintsNameTheModesThatWouldDo) {
  const Column column("S9(3) COMP-3");
  EXPECT_TRUE(contains(column.explain("12 3F"), "'lenient' or 'hardware' or 'unchecked'"));
  EXPECT_TRUE(contains(column.explain("4B 6C"), "Byte 0 is 0x4B, and B is not a digit."));
  EXPECT_TRUE(contains(column.explain("12 34"), "comp3_validation 'unchecked' would"));
  EXPECT_TRUE(contains(column.explain("40 40"), "add 'spaces' to the option null_if"));
  EXPECT_TRUE(contains(column.explain("00 00"), "'low_values'"));
}

TEST(Packed, NoHintMakesANumberOfTextOrAPlusOfAMinus) {
  const Column amount("S9(7)V99 COMP-3");
  for (const char* text : {"40 40 D5 61 C1", "D5 61 C1 00 00"}) {  // N/A
    EXPECT_FALSE(contains(amount.explain(text), "comp3_validation"));
    EXPECT_TRUE(contains(amount.explain(text), "holds no number"));
  }
  EXPECT_TRUE(contains(amount.explain("00 00 01 23 4B"), "comp3_validation 'hardware' would"));
  EXPECT_FALSE(contains(amount.explain("00 00 01 2A 4B"), "comp3_validation"));
  const Column unchecked("S9(7)V99 COMP-3", With().validation(Comp3Validation::Unchecked));
  EXPECT_FALSE(contains(unchecked.explain("D5 61 C1 40 40"), "wider"));
  EXPECT_FALSE(contains(Column("9(9) COMP").explain("D5 61 C1 40"), "trunc"));
  EXPECT_TRUE(contains(Column("9(9) COMP").explain("D5 61 C1 01"), "trunc 'bin'"));
}

TEST(Zoned, ValidationDecidesWhichZonesAreSigns) {
  // What the zones 9 to F give: a plus, a minus or nothing.
  const auto signs = [](const char* picture, ZonedValidation validation) {
    std::string found;
    for (const char zone : std::string_view("9ABCDEF")) {
      const std::string value =
          Column(picture, With().validation(validation)).read(std::string("F2") + zone + "3");
      found += value == "23" ? '+' : value == "-23" ? '-' : value == kMalformed ? '.' : '?';
    }
    return found;
  };
  EXPECT_EQ(signs("S99", ZonedValidation::Hardware), ".+-+-++");
  EXPECT_EQ(signs("99", ZonedValidation::Hardware), ".+.+.++");
  EXPECT_EQ(signs("S99", ZonedValidation::Standard), "...+-.+");
  EXPECT_EQ(signs("99", ZonedValidation::Standard), "...+..+");
  EXPECT_EQ(signs("S99", ZonedValidation::Strict), "...+-..");
  EXPECT_EQ(signs("99", ZonedValidation::Strict), "......+");
  EXPECT_TRUE(contains(Column("999").explain("F1 F2 E7"), "most likely a letter"));
}

TEST(Zoned, StrictValidationTakesNoLeadingSpaces) {
  const With strict = With().validation(ZonedValidation::Strict);
  EXPECT_EQ(Column("999", strict).read_text(" 12"), kMalformed);
  EXPECT_EQ(Column("S99 LEADING SEPARATE", strict).read_text("- 2"), kMalformed);
  EXPECT_TRUE(contains(Column("999", strict).explain("40 F1 F2"), "zoned_validation 'standard'"));
  EXPECT_EQ(Column("999", strict).read_text("   "), "NULL");
  EXPECT_EQ(Column("999 BLANK WHEN ZERO", strict).read_text("   "), "0");
  EXPECT_EQ(Column("S99", With(strict).encoded("ascii")).read_text("12"), "12");
  EXPECT_EQ(Column("99", With(strict).encoded("ascii")).read_text("1B"), kMalformed);
}

TEST(Zoned, SignsMayBeFujitsusOrACodePagesLetters) {
  const Column fujitsu("S99", With().encoded("ascii").signs("fujitsu"));
  EXPECT_EQ(fujitsu.read_text("1@"), "10");
  EXPECT_EQ(fujitsu.read_text("1Q"), "-11");
  EXPECT_EQ(fujitsu.read_text("1Y"), "-19");
  EXPECT_EQ(fujitsu.read_text("1J"), kMalformed);
  EXPECT_EQ(fujitsu.read_text("1p"), kMalformed);
  EXPECT_TRUE(contains(Column("S99", With().encoded("ascii")).explain("31 40"), "zoned_signs"));

  const Column german("S99", With().encoded("latin1").signs("cp273"));
  EXPECT_EQ(german.read_text("1ä"), "10");
  EXPECT_EQ(german.read_text("1ü"), "-10");
  EXPECT_EQ(german.read_text("1K"), "-12");
  EXPECT_EQ(german.read_text("1{"), kMalformed);
  EXPECT_EQ(Column("S99", With().encoded("UTF-8").signs("cp273"))
                .read_all({"1ü", "1A", "1ö", "2ä"}, Kernels::Vector, true),
            (Strings{"-10", "11", kMalformed, "20"}));
}

TEST(Numeric, IsAsIbmTestsIt) {
  const auto holds = [](const char* clauses, const char* hex) {
    const Column column(clauses);
    return is_numeric(as_bytes(from_hex(hex)), column.field, column.options);
  };
  EXPECT_TRUE(holds("S99", "F1 C2") && holds("S99", "F1 D2") && holds("S99", "F1 F2"));
  EXPECT_FALSE(holds("S99", "F1 E2") || holds("S99", "40 C2") || holds("99", "F1 C2"));
  EXPECT_TRUE(holds("S9 COMP-3", "1F") && holds("9 COMP-3", "1F") && holds("99 COMP-6", "12"));
  EXPECT_FALSE(holds("S9 COMP-3", "1B") || holds("9 COMP-3", "1C") || holds("99 COMP-6", "1A"));
  const Column column("S9");
  EXPECT_EQ(unsigned_digit(0xB7, column.field, column.options), 0xF7);
  EXPECT_EQ(unsigned_digit(0x40, column.field, column.options), 0x40);
}

TEST(Machine, MustBeNamedForNativeFieldsOutsideEbcdic) {
  const With ascii = With().encoded("latin1");
  for (const char* clauses : {"S9(4) COMP-5", "BINARY-LONG", "COMP-1", "FLOAT-LONG"}) {
    EXPECT_THROW(Column(clauses, ascii).decoder(), Error) << clauses;
    EXPECT_NO_THROW(Column(clauses, ascii).as({TypeKind::Bytea}).decoder());
    EXPECT_NO_THROW(Column(clauses).decoder());
  }
  EXPECT_THROW(Column("COMP-2", With(ascii).order(ByteOrder::Mixed)).decoder(), Error);
  EXPECT_THROW(Column("COMP-2", With(ascii).ieee()).decoder(), Error);
  EXPECT_EQ(Column("S9(4) COMP-5", With(ascii).order(ByteOrder::Big)).read("01 00"), "256");
  EXPECT_EQ(Column("BINARY-CHAR UNSIGNED", ascii).read("C8"), "200");
  EXPECT_EQ(Column("NATIVE-2", With(ascii).order(ByteOrder::Mixed)).read("80 01"), "-32767");
}

TEST(ExactColumns, GetEveryDigitOfAWholeHexFloat) {
  const Column column = Column("COMP-2").as({TypeKind::Numeric});
  EXPECT_EQ(column.read("4E 20 00 00 00 00 00 01"), "9007199254740993");       // 2^53 + 1
  EXPECT_EQ(column.read("D0 10 00 00 00 00 00 00"), "-1152921504606846976");   // 2^60
  EXPECT_EQ(column.read("4D 80 00 00 00 00 00 01"), "2251799813685248.0625");  // 2^51 + 1/16
  EXPECT_EQ(column.read("40 19 99 99 99 99 99 9A"), "0.1");
}

TEST(FloatColumns, TakeOnlyTextThatTheyDoNotRound) {
  const Column real = Column("X(30)").as({TypeKind::Real});
  for (const char* text : {"0.1", " +16777216", "1.50E3", "0.100000001490116119384765625", "NaN"}) {
    EXPECT_EQ(real.read_text(text), text);
  }
  for (const char* text : {"16777217", "1234567.89", "1e-60"}) {
    EXPECT_EQ(real.read_text(text), "<Inexact>") << text;
  }
  EXPECT_EQ(real.as({TypeKind::Double}).read_text("1234567.89"), "1234567.89");
  EXPECT_EQ(real.as({TypeKind::Double}).read_text("9007199254740993"), "<Inexact>");
}

TEST(Zoned, ADigitIsNoSign) {
  EXPECT_EQ(Column("S99").read("F2 93"), kMalformed);
  EXPECT_EQ(Column("S99").read("F2 CA"), kMalformed);
  EXPECT_EQ(Column("S99").read("C2 C3"), kMalformed);
}

TEST(Zoned, ReadsTheSignWhereverItIs) {
  EXPECT_EQ(Column("S9(3) SIGN LEADING").read("D1 F2 F3"), "-123");
  EXPECT_EQ(Column("S9(3) SIGN LEADING SEPARATE").read("60 F1 F2 F3"), "-123");
  EXPECT_EQ(Column("S9(3) SIGN TRAILING SEPARATE").read("F1 F2 F3 4E"), "123");
  EXPECT_EQ(Column("S9(3) SIGN TRAILING SEPARATE").read("F1 F2 F3 40"), kMalformed);
  EXPECT_EQ(Column("S99 NATIONAL SIGN LEADING SEPARATE").read("00 2D 00 31 00 32"), "-12");
  EXPECT_EQ(Column("99 NATIONAL").read("00 31 01 32"), kMalformed);
  EXPECT_EQ(Column("99 NATIONAL").read("00 31 00 41"), kMalformed);
}

TEST(Zoned, ReadsBothAsciiConventions) {
  const Column column("S9(3)", With().encoded("ascii"));
  EXPECT_EQ(
      column.read_all({"120", "12{", "12I", "12}", "12L", "12s", "12z", "1L3"}, Kernels::Vector),
      (Strings{"120", "120", "129", "-120", "-123", "-123", kMalformed, kMalformed}));
  EXPECT_EQ(Column("S9(3)", With().encoded("cp273")).read("F1 F2 D0"), "-120");
}

TEST(Zoned, BlanksAreNullOrZeroOrFaults) {
  const Column column("9(3)");
  EXPECT_EQ(column.read("40 40 F7"), "7");
  EXPECT_EQ(column.read("F7 40 F7"), kMalformed);
  EXPECT_EQ(column.read("40 00 40"), kMalformed);
  for (const char* blank : {"40 40 40", "00 00 00", "FF FF FF"}) {
    EXPECT_EQ(column.read(blank), "NULL");
    EXPECT_EQ(Column("9(3)", With().nulls({.spaces = true})).read(blank), "NULL");
    EXPECT_EQ(Column("9(3)", With().nulls({})).read(blank), kMalformed);
  }
  EXPECT_EQ(Column("9(3) BLANK WHEN ZERO").read("40 40 40"), "0");
  EXPECT_EQ(Column("99 NATIONAL").read("00 20 00 20"), "NULL");
}

TEST(Zoned, BlanksAmongOtherRowsChangeNoneOfThem) {
  for (const size_t digits : {3, 8, 11, 16, 17}) {
    const Column column(concat("9(", digits, ")"), With().encoded("ascii"));
    const std::string blank(digits, ' ');
    const std::string seven = blank.substr(1) + "7";
    const std::string bad = "x" + blank.substr(1);
    EXPECT_EQ(
        column.read_all({blank, bad, seven, blank, std::string(digits, '\0')}, Kernels::Vector),
        (Strings{"NULL", kMalformed, "7", "NULL", "NULL"}));
    EXPECT_EQ(column.read_all({seven, blank, bad}, Kernels::Vector),
              (Strings{"7", "NULL", kMalformed}));
  }
}

TEST(Zoned, HintsPointToTheEncodingOrThePicture) {
  EXPECT_TRUE(contains(Column("9(3)").explain("31 32 33"), "encoding to 'ascii'"));
  EXPECT_TRUE(contains(Column("9(3)", With().encoded("ascii")).explain("F1 F2 F3"), "'cp037'"));
  EXPECT_TRUE(contains(Column("9(3)").explain("F1 F2 D3"), "the field is unsigned"));
}

TEST(Binary, ReadsEachSizeAndOrder) {
  EXPECT_EQ(Column("S9(3) COMP").read("FF FE"), "-2");
  EXPECT_EQ(Column("9(2)V99 COMP").read("04 D2"), "12.34");
  EXPECT_EQ(Column("9(5) COMP-X").read("00 01 02"), "258");
  EXPECT_EQ(Column("9(18) COMP-5").read("FF FF FF FF FF FF FF FF"), "18446744073709551615");
  EXPECT_EQ(Column("S9(18) COMP").read("80 00 00 00 00 00 00 00"), "-9223372036854775808");
  EXPECT_EQ(Column("S9(4) COMP-9").read("FE FF"), "-2");
  EXPECT_EQ(Column("9(4) COMP", With().order(ByteOrder::Little)).read("02 01"), "258");
  EXPECT_EQ(Column("9(4) COMP", With().order(ByteOrder::Mixed)).read("01 02"), "258");
  EXPECT_EQ(Column("9(4) COMP-5", With().order(ByteOrder::Mixed)).read("02 01"), "258");
}

TEST(Binary, AValuePastThePictureMustFitTheColumn) {
  EXPECT_EQ(Column("9(4) COMP").read("75 30"), "30000");
  EXPECT_EQ(Column("9(4) COMP").read("80 00"), kOutOfRange);
  EXPECT_EQ(Column("9(4) COMP", {}, laid_out(&LayoutOptions::trunc, Trunc::Bin)).read("80 00"),
            "32768");
  EXPECT_EQ(Column("9(18) COMP").read("80 00 00 00 00 00 00 00"), kOutOfRange);
  EXPECT_EQ(Column("X(16) COMP-X").read(std::string(32, 'F')), kOutOfRange);
  EXPECT_TRUE(contains(Column("9(4) COMP").explain("80 00"), "trunc 'bin'"));
}

TEST(NullIf, ReachesBinaryOnlyFromTheColumn) {
  const NullIf on_table{.spaces = true, .high_values = true};
  const NullIf on_column{.spaces = true, .set_on_column = true};
  EXPECT_EQ(Column("S9(3) COMP-3", With().nulls(on_table)).read("40 40"), "NULL");
  EXPECT_EQ(Column("S9(3) COMP-3", With().nulls(on_table)).read("00 00"), kMalformed);
  EXPECT_EQ(Column("9(3) COMP-3", With().nulls(on_table).validation(Unchecked)).read("40 40"),
            "NULL");
  EXPECT_EQ(Column("S9(3) COMP-3", With().nulls(on_table).encoded("ascii")).read("20 20"), "NULL");
  EXPECT_EQ(Column("S9(4) COMP", With().nulls(on_table)).read("40 40"), "16448");
  EXPECT_EQ(Column("S9(4) COMP", With().nulls(on_column)).read("40 40"), "NULL");
  EXPECT_EQ(Column("COMP-1", With().nulls(on_column)).read("40 40 40 40"), "NULL");
}

TEST(Edited, ReadsWhatThePictureCouldHavePrinted) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"$$,$$9.99CR", "$1,234.50CR", "-1234.50"},
      {"$$,$$9.99CR", "  $234.50  ", "234.50"},
      {"ZZ9.99DB", "  1.25DB", "-1.25"},
      {"---9", "  -5", "-5"},
      {"++,++9", "  +123", "123"},
      {"**,**9.99", "****12.50", "12.50"},
      {"***.**", "***.**", "0.00"},
      {"$**.**CR", "***.****", "0.00"},
      {"ZZ9V99", "  150", "1.50"},
      {"ZZ.ZZ-", "  .05-", "-0.05"},
      {"ZZ.ZZ-", "      ", "0.00"},
      {"ZZ9", "   ", "NULL"},
      {"ZZ9", "007", "7"},
      {"990099", "120034", "1234"},
      {"99/99B99", "12/34 56", "123456"},
      {"-ZZ9PP", "- 12", "-1200"},
      {"-9.9", "-0.0", "0.0"},
  };
  for (const auto& [picture, text, value] : cases) {
    EXPECT_EQ(Column(picture).read_text(text), value) << picture;
    EXPECT_EQ(Column(picture, With().encoded("latin1")).read_text(text), value) << picture;
    EXPECT_EQ(Column(std::string(picture) + " NATIONAL").read_text(text), value) << picture;
  }
  const CopybookOptions comma{.replacing = "", .decimal_point = DecimalPoint::Comma};
  EXPECT_EQ(Column("Z.ZZ9,99", {}, {}, comma).read_text("1.234,50"), "1234.50");
  EXPECT_EQ(Column("$$9", With().encoded("cp285")).read("40 5B F7"), "7");
  EXPECT_EQ(Column("$$9", With().encoded("IBM01140")).read_text(" €7"), "7");
}

TEST(Edited, RefusesWhatItCouldNot) {
  const std::pair<const char*, const char*> cases[] = {
      {"ZZ9.99", "1.50  "}, {"ZZ9.99", " 12,50"}, {"ZZ9.99", "1 2.50"}, {"ZZ9.99", " -1.50"},
      {"ZZ9.99", "  1.5 "}, {"990099", "121034"}, {"9CR", "1C "},       {"9CR", "1DB"},
      {"+99", " 12"},       {"++9", " 12"},       {"--9", "--1"},       {"--9", "- 1"},
      {"$$9", "112"},       {"$99", "X12"},       {"Z,ZZ9", "1 234"},   {"**9", " *1"},
  };
  for (const auto& [picture, text] : cases) {
    EXPECT_EQ(Column(picture).read_text(text), kMalformed) << picture << " " << text;
  }
}

TEST(Edited, ColumnsShareTablesOnlyForTheSamePictureAndEncoding) {
  const auto first = Column("Z9").decoder();
  const LoneCell cell(as_bytes(from_hex("40 F7")));
  const auto read_with_first = [&] {
    Values values;
    first->decode(cell.cells(), values);
    return values.integers[0];
  };
  EXPECT_EQ(read_with_first(), 7);

  // More than are kept.
  for (size_t digits = 1; digits < 18; ++digits) {
    const std::string nines(digits, '9');
    for (const char* encoding : {"cp037", "latin1"}) {
      EXPECT_EQ(Column("+" + nines, With().encoded(encoding)).read_text(" " + nines), kMalformed);
      EXPECT_EQ(Column("-" + nines, With().encoded(encoding)).read_text(" " + nines), nines);
    }
  }
  EXPECT_EQ(read_with_first(), 7);
  EXPECT_EQ(Column("Z9", With().encoded("latin1")).read("40 F7"), kMalformed);
}

TEST(Floats, ReadsHexAndIeee) {
  EXPECT_EQ(Column("COMP-1").read("41 10 00 00"), "1");
  EXPECT_EQ(Column("COMP-1").read("C2 76 A0 00"), "-118.625");
  EXPECT_EQ(Column("COMP-1").read("C5 00 00 00"), "0");
  EXPECT_EQ(Column("COMP-1").read("00 10 00 00"), "5.397605346934028e-79");
  EXPECT_EQ(Column("COMP-2").read("43 4D 20 00 00 00 00 00"), "1234");
  EXPECT_EQ(Column("COMP-2").read("40 19 99 99 99 99 99 9A"), "0.1");
  EXPECT_EQ(Column("COMP-2").read("40 FF FF FF FF FF FF FF"), "1");
  EXPECT_EQ(Column("COMP-1", With().ieee()).read("44 9A 40 00"), "1234");
  EXPECT_EQ(Column("COMP-1", With().ieee().order(ByteOrder::Mixed)).read("00 40 ED C2"),
            "-118.625");
}

TEST(Floats, ReadsTheExternalForm) {
  EXPECT_EQ(Column("+99.99E+99").read_text("-12.34E+02"), "-1234");
  EXPECT_EQ(Column("-9V99E-99").read_text(" 125E-01"), "0.125");
  EXPECT_EQ(Column("+9.9E+99").read_text("-0.0E+00"), "0");
  EXPECT_EQ(Column("+9.9E+99").read_text(""), "NULL");
  EXPECT_EQ(Column("+9.9E+99").read_text("+1.0X+00"), kMalformed);
}

TEST(Fitting, NeverWrapsOrRounds) {
  const Column price("S9(5)V99 COMP-3");
  EXPECT_EQ(price.as({TypeKind::Smallint}).read("32 76 80 0D"), "-32768");
  EXPECT_EQ(price.as({TypeKind::Smallint}).read("32 76 80 0C"), kOutOfRange);
  EXPECT_EQ(price.as({TypeKind::Bigint}).read("00 00 15 0C"), kInexact);
  EXPECT_EQ(price.as(numeric(3, 1)).read("00 09 99 0C"), "99.9");
  EXPECT_EQ(price.as(numeric(3, 1)).read("00 10 00 0C"), kOutOfRange);
  EXPECT_EQ(price.as(numeric(3, 1)).read("00 00 99 9C"), kInexact);
  EXPECT_EQ(price.as(numeric(6, 4)).read("00 10 00 0C"), kOutOfRange);
  EXPECT_EQ(price.as(numeric(2, -2)).read("09 90 00 0C"), "9900");
  EXPECT_EQ(price.as(numeric(2, -2)).read("09 91 00 0C"), kInexact);
  EXPECT_EQ(price.as(numeric(2, 5)).read("00 00 00 1C"), kOutOfRange);
  EXPECT_EQ(price.as(numeric(1000, 500)).read("99 99 99 9C"), "99999.99");
  EXPECT_EQ(price.as(numeric(1, -90)).read("00 00 10 0C"), kInexact);
  EXPECT_EQ(Column("VPP999").read("F1 F2 F3"), "0.00123");
  EXPECT_TRUE(contains(price.as(numeric(3, 1)).explain("00 00 99 9C"), "9.99 would be rounded"));
}

TEST(Fitting, UsesSixtyFourBitsWhereTheyAreEnough) {
  EXPECT_EQ(Column("S9(16)V99 COMP-3").decoder()->form(), Form::Integer);
  EXPECT_EQ(Column("9(18) COMP").decoder()->form(), Form::Integer);
  EXPECT_EQ(Column("S9(18) COMP-5").as({TypeKind::Numeric}).decoder()->form(), Form::Integer);
  EXPECT_EQ(Column("S9(31) COMP-3").as(numeric(18, 0)).decoder()->form(), Form::Integer);
  EXPECT_EQ(Column("S9(19) COMP-3").decoder()->form(), Form::Wide);
  EXPECT_EQ(Column("S9(17)PP COMP-3").decoder()->form(), Form::Wide);
}

TEST(Fitting, AFloatMustEqualOrPrintAsTheNumber) {
  const Column column("9(18)V99");
  EXPECT_EQ(column.as({TypeKind::Double}).read_text("00000000000000012345"), "123.45");
  EXPECT_EQ(column.as({TypeKind::Double}).read_text("00900719925474099200"), "9007199254740992");
  EXPECT_EQ(column.as({TypeKind::Double}).read_text("00900719925474099300"), kInexact);
  EXPECT_EQ(column.as({TypeKind::Double}).read_text("14411518807585587200"), "144115188075855872");
  EXPECT_EQ(column.as({TypeKind::Real}).read_text("00000000000000000010"), "0.10000000149011612");
  EXPECT_EQ(column.as({TypeKind::Real}).read_text("00000000001677721700"), kInexact);

  const Column real = Column("COMP-2").as({TypeKind::Real});
  EXPECT_EQ(real.read("40 19 99 99 99 99 99 9A"), "0.10000000149011612");
  EXPECT_EQ(real.read("41 10 00 00 00 00 10 00"), kInexact);
  EXPECT_EQ(real.read("7F 10 00 00 00 00 00 00"), kOutOfRange);
}

TEST(Fitting, PrintsNumbersAsPostgresDoes) {
  const ColumnType text{TypeKind::Text};
  EXPECT_EQ(Column("S9V99 COMP-3").as(text).read("05 0D"), "-0.50");
  EXPECT_EQ(Column("9(30)").as(text).read_text("100000000000000000000000000007"),
            "100000000000000000000000000007");
  EXPECT_EQ(Column("S9V99 COMP-3").as({TypeKind::Text, 4}).read("05 0D"), "<TooLong>");
  const Column external = Column("+9.9E+99").as(text);
  EXPECT_EQ(external.read_text("+1.5E+14"), "150000000000000");
  EXPECT_EQ(external.read_text("+1.0E+15"), "1e+15");
  EXPECT_EQ(external.read_text("+1.0E-04"), "0.0001");
  EXPECT_EQ(external.read_text("-9.0E-05"), "-9e-05");
  const Column real = Column("COMP-1", With().ieee()).as(text);
  EXPECT_EQ(real.read("3D CC CC CD"), "0.1");
  EXPECT_EQ(real.read("49 74 24 00"), "1e+06");
  EXPECT_EQ(real.read("FF 80 00 00"), "-Infinity");
  EXPECT_EQ(real.read("7F C0 00 00"), "NaN");
}

TEST(Fitting, LeavesToTheServerOnlyWhatItWouldNotRound) {
  const Column external("+9.99E+99");
  EXPECT_TRUE(external.as({TypeKind::Bigint}).decoder()->needs_server());
  EXPECT_EQ(external.as({TypeKind::Bigint}).read_text("+1.00E+16"), "10000000000000000");
  EXPECT_EQ(external.as(numeric(9, 6)).read_text("+1.20E-05"), "1.2e-05");
  EXPECT_EQ(external.as(numeric(9, 6)).read_text("+1.23E-05"), kInexact);
  const Column text = Column("X(6)").as(numeric(5, 1));
  EXPECT_EQ(text.read_text(" 2.500"), " 2.500");
  EXPECT_EQ(text.read_text("2.55"), kInexact);
  EXPECT_EQ(text.read_text("NaN"), "NaN");
  EXPECT_EQ(Column("X(6)").as(numeric(5, -2)).read_text("1200"), "1200");
  EXPECT_EQ(Column("X(6)").as(numeric(5, -2)).read_text("1210"), kInexact);
  EXPECT_TRUE(Column("9").as({TypeKind::Boolean}).decoder()->needs_server());
  EXPECT_FALSE(Column("9").as({TypeKind::Text}).decoder()->needs_server());
}

}  // namespace
}  // namespace cobol_fdw::decode
