#include "cobol_fdw/decode/date_format.hpp"
#include "test/unit/decode/column.hpp"

namespace cobol_fdw::decode {
namespace {

const std::string kUnmapped = "<Unmapped>";
const std::string kBadDate = "<BadDate>";
const std::string kInexact = "<Inexact>";

TEST(Text, ReadsSingleByteCodePages) {
  EXPECT_EQ(Column("XX").read("BA BB"), "[]");
  EXPECT_EQ(Column("XX", With().encoded("cp1047")).read("AD BD"), "[]");
  EXPECT_EQ(Column("XX", With().encoded("IBM01140")).read("9F F5"), "€5");
  EXPECT_EQ(Column("XX", With().encoded("cp273")).read("C0 D0"), "äü");
  EXPECT_EQ(Column("XX", With().encoded("latin1")).read("E9 41"), "éA");
  EXPECT_EQ(Column("X", With().encoded("cp1047,swaplfnl")).read("15"), "\n");
  EXPECT_EQ(Column("XX", With().encoded("cp875")).read("C1 DC"), kUnmapped);
  EXPECT_TRUE(contains(Column("XX", With().encoded("ascii")).explain("41 E9"), "Byte 1 is 0xE9"));
}

TEST(Text, TrimsSpacesAndLowValues) {
  const auto read = [](Trim trim, const char* hex) {
    return Column("X(5)", With().trimmed(trim)).read(hex);
  };
  EXPECT_EQ(read(Trim::Right, "00 C1 00 C2 40"), " A B");
  EXPECT_EQ(read(Trim::Left, "00 C1 00 C2 40"), "A B ");
  EXPECT_EQ(read(Trim::Both, "40 C1 40 C2 00"), "A B");
  EXPECT_EQ(read(Trim::None, "40 C1 40 C2 00"), " A B ");
  EXPECT_EQ(read(Trim::Right, "40 40 40 40 40"), "");
  EXPECT_EQ(read(Trim::Right, "00 00 00 00 40"), "");
  EXPECT_EQ(read(Trim::Both, "00 00 00 00 00"), "NULL");
}

TEST(Text, NullIfComesBeforeTheEncoding) {
  const Column column("XX", With().encoded("ascii").nulls({.spaces = true, .high_values = true}));
  EXPECT_EQ(column.read("20 20"), "NULL");
  EXPECT_EQ(column.read("FF FF"), "NULL");
  EXPECT_EQ(column.read("20 41"), " A");
  EXPECT_EQ(Column("N(2)", With().nulls({.spaces = true})).read("00 20 00 20"), "NULL");
  EXPECT_TRUE(contains(Column("XX", With().encoded("ascii")).explain("FF FF"), "'high_values'"));
}

TEST(Text, ReadsMixedPagesFromAResetState) {
  const Column column("X(8)", With().encoded("ibm-930"));
  EXPECT_EQ(
      column.read_all({from_hex("C1 C2 C3 0E 45 62 45 66"), from_hex("C1 0E 45 62 45 66 0F C2"),
                       from_hex("0E FE FE 0F 40 40 40 40"), from_hex("C1 C2 C3 C4 C5 C6 0E 45"),
                       from_hex("C1 C2 40 40 40 40 00 00")},
                      Kernels::Vector),
      (Strings{"ABC日本", "A日本B", kUnmapped, kUnmapped, "AB"}));
}

TEST(Text, ReadsPureDoubleBytes) {
  for (const char* encoding : {"ibm-930", "ibm-16684"}) {
    const Column column("G(3)", With().encoded(encoding));
    EXPECT_EQ(column.read("45 62 45 66 40 40"), "日本");
    EXPECT_EQ(column.read("45 62 00 00 00 00"), "日");
    EXPECT_EQ(column.read("45 62 0F C1 C2 C3"), kUnmapped);
    EXPECT_EQ(column.read_text("日 本"), "日\u3000本");
  }
  EXPECT_EQ(Column("G(2)", With().encoded("Shift_JIS")).read("93 FA 81 40"), "日");
  EXPECT_EQ(Column("G(2)").read("40 40 40 40"), "");
  EXPECT_TRUE(contains(Column("G(2)").explain("45 62 45 66"), "mixed code page"));
}

TEST(Text, ReadsUnicodeWhateverTheEncoding) {
  EXPECT_EQ(Column("N(4)").read("00 41 D8 3D DE 00 00 20"), "A😀");
  EXPECT_EQ(Column("N(3)").read("00 00 03 A9 00 00"), " Ω");
  EXPECT_EQ(Column("N(2)").read("00 41 D8 3D"), kUnmapped);
  EXPECT_EQ(Column("U").read("E2 82 AC 20"), "€");
  EXPECT_EQ(Column("U").read("41 C0 80 20"), kUnmapped);
  EXPECT_EQ(Column("XX", With().encoded("UTF-8")).read("41 C3"), kUnmapped);
}

TEST(Text, CellsMayBeShorterThanAHugeField) {
  Column column("U");
  column.field.size = 1 << 30;
  for (const Kernels kernels : {Kernels::Scalar, Kernels::Vector}) {
    EXPECT_EQ(column.read_all({"día ", "", "x"}, kernels, true), (Strings{"día", "", "x"}));
    EXPECT_EQ(column.as({TypeKind::Bytea}).read_all({"a ", ""}, kernels, true),
              (Strings{"a ", ""}));
  }
}

TEST(Text, VarcharCountsCharacters) {
  const Column column = Column("X(4)", With().encoded("cp273")).as({TypeKind::Text, 3});
  EXPECT_EQ(column.read_text("äöü"), "äöü");
  EXPECT_EQ(column.read_text("äöüx"), "<TooLong>");
}

TEST(Text, EncodesLiteralsAsFieldsStoreThem) {
  EXPECT_EQ(encode_text("A1", Column("XX").field, "cp037"), from_hex("C1 F1"));
  EXPECT_EQ(encode_text("€", Column("XX").field, "cp037"), std::nullopt);
  EXPECT_EQ(encode_text("1", Column("9 NATIONAL").field, "cp037"), from_hex("00 31"));
  EXPECT_EQ(encode_text("A日", Column("X(5)").field, "ibm-930"), from_hex("C1 0E 45 62 0F"));
  EXPECT_EQ(encode_text("日", Column("G").field, "ibm-930"), from_hex("45 62"));
  EXPECT_EQ(encode_text("A", Column("G").field, "ibm-930"), std::nullopt);
  EXPECT_EQ(encoded_space(Column("G").field, "ibm-930"), from_hex("40 40"));
  EXPECT_EQ(encoded_space(Column("U").field, "cp037"), " ");
}

TEST(Verbatim, GivesTheBytesOrTheirHex) {
  const With nulls = With().nulls({.spaces = true});
  EXPECT_EQ(Column("99", nulls).as({TypeKind::Bytea}).read("40 40"), from_hex("40 40"));
  EXPECT_EQ(Column("XX").as({TypeKind::Bytea}).read("00 00"), from_hex("00 00"));
  EXPECT_EQ(Column("S9(3) COMP-3", With().hex()).as({TypeKind::Text}).read("0A BC"), "0ABC");
  EXPECT_THROW(Column("S9(4) COMP", With().hex()).decoder(), Error);
}

// The expected days and microseconds count from 2000-01-01.
Column dated(const char* clauses, TypeKind kind, const char* format = nullptr) {
  return Column(clauses, format != nullptr ? With().format(format) : With()).as({kind});
}

TEST(Dates, ReadsNumbersByTheirFormat) {
  EXPECT_EQ(dated("9(8)", TypeKind::Date, "YYYYMMDD").read_text("20000301"), "60");
  EXPECT_EQ(dated("9(7) COMP-3", TypeKind::Date, "yyyyddd").read("20 00 36 6F"), "365");
  EXPECT_EQ(dated("S9(7) COMP-3", TypeKind::Date, "CYYMMDD").read("09 91 23 1C"), "-1");
  EXPECT_EQ(dated("S9(7) COMP-3", TypeKind::Date, "CYYMMDD").read("10 10 10 1C"), "366");
  EXPECT_EQ(dated("9(8)", TypeKind::Date, "DD/MM/YYYY").read_text("02012000"), "1");
  EXPECT_EQ(dated("9(6)", TypeKind::Date, "YYYYMM").read_text("200002"), "31");
  EXPECT_EQ(dated("9(6)", TypeKind::Date, "YYMMDD").read_text("700101"), "-10957");
  EXPECT_EQ(dated("9(6)", TypeKind::Date, "YYMMDD").read_text("390101"), "14245");
  EXPECT_EQ(dated("9(6)V99", TypeKind::Time, "HH24MISSFF2").read_text("00010250"), "62500000");
  EXPECT_EQ(
      dated("9(20)", TypeKind::Timestamp, "YYYYMMDDHH24MISSUS").read_text("20000102000001000007"),
      "86401000007");
}

TEST(Dates, RefusesWhatDoesNotExist) {
  const Column date = dated("S9(9)", TypeKind::Date, "YYYYMMDD");
  for (const char* text : {"019000229", "020001301", "020000100", "020000001", "000000101",
                           "120000101", "02000010J"}) {
    EXPECT_EQ(date.read_text(text), kBadDate) << text;
  }
  EXPECT_EQ(date.read_text("02000010?"), "<Malformed>");
  EXPECT_EQ(dated("9(7)", TypeKind::Date, "YYYYDDD").read_text("2001366"), kBadDate);
  EXPECT_EQ(dated("9(7)", TypeKind::Date, "YYYYDDD").read_text("2001000"), kBadDate);
  for (const char* text : {"240000", "126000", "120060"}) {
    EXPECT_EQ(dated("9(6)", TypeKind::Time, "HH24MISS").read_text(text), kBadDate) << text;
  }
  EXPECT_TRUE(contains(dated("9(4)", TypeKind::Date, "YYMM").explain("F2 F4 F1 F3"), "\"2413\""));
}

TEST(Dates, TextMustMatchItsFormatWhole) {
  const Column date = dated("X(11)", TypeKind::Date, "MM/DD/YYYY");
  EXPECT_EQ(date.read_text(" 01-03-2000"), "2");
  EXPECT_EQ(date.read_text("1/3/2000"), "2");
  for (const char* text : {"01/03/00", "01/03", "01/03/2000X", "01032000"}) {
    EXPECT_EQ(date.read_text(text), kBadDate) << text;
  }
}

TEST(Dates, ZerosAndSpacesAreNull) {
  EXPECT_EQ(dated("9(8)", TypeKind::Date, "YYYYMMDD").read_text("00000000"), "NULL");
  EXPECT_EQ(dated("9(8)", TypeKind::Date).read_text("00000000"), "NULL");
  EXPECT_EQ(dated("X(10)", TypeKind::Date).read_text("0000-00-00"), "NULL");
  EXPECT_EQ(dated("X(10)", TypeKind::Date).read_text(""), "NULL");
  EXPECT_EQ(dated("9(7) COMP-3", TypeKind::Date, "YYYYDDD").read("40 40 40 40"), "NULL");
  EXPECT_EQ(dated("9(7) COMP-3", TypeKind::Date, "YYYYDDD").read("00 00 00 00"), "NULL");
  EXPECT_EQ(dated("9(7) COMP-3", TypeKind::Date, "YYYYDDD").read("FF FF FF FF"), "<Malformed>");
  EXPECT_EQ(dated("X(8)", TypeKind::Time).read_text(""), "NULL");
}

TEST(Times, ZerosAreMidnight) {
  EXPECT_EQ(dated("X(8)", TypeKind::Time).read_text("000000"), "0");
  EXPECT_EQ(dated("X(8)", TypeKind::Time).read_text("00.00.00"), "0");
  EXPECT_EQ(dated("X(8)", TypeKind::Time, "HH24:MI:SS").read_text("00000000"), "0");
  EXPECT_EQ(dated("9(7) COMP-3", TypeKind::Time, "HH24MISS").read("00 00 00 0F"), "0");
  EXPECT_EQ(dated("9(7) COMP-3", TypeKind::Time, "HH24MISS").read("00 00 00 00"), "NULL");
  EXPECT_EQ(dated("9(4) COMP", TypeKind::Time, "HH24MI").read("00 00"), "0");
}

TEST(Times, MayBeOnTheTwelveHourClock) {
  const Column column = dated("X(8)", TypeKind::Time);
  EXPECT_EQ(column.read_text("01:30 PM"), "48600000000");
  EXPECT_EQ(column.read_text("1:30 am"), "5400000000");
  EXPECT_EQ(column.read_text("12:30 AM"), "1800000000");
  EXPECT_EQ(column.read_text("12:00 PM"), "43200000000");
  EXPECT_EQ(column.read_text("00:00 AM"), "0");
  for (const char* text : {"13:30 PM", "00:30 PM", "01:60 AM", "01:30 XM"}) {
    EXPECT_EQ(column.read_text(text), kBadDate) << text;
  }
}

TEST(Dates, TwoDigitYearsNeedAWindowWhereTheyAreDoubtful) {
  EXPECT_EQ(full_year(39, {}), 2039);
  EXPECT_EQ(full_year(70, {}), 1970);
  EXPECT_EQ(full_year(40, {}), std::nullopt);
  EXPECT_EQ(full_year(69, {}), std::nullopt);
  EXPECT_EQ(full_year(26, 1926), 1926);
  EXPECT_EQ(full_year(25, 1926), 2025);
  EXPECT_TRUE(contains(dated("9(4)", TypeKind::Date, "YYMM").explain("F5 F5 F0 F1"), "first_year"));
  const Column column =
      Column("9(6)", With().format("YYMMDD").from_year(1900)).as({TypeKind::Date});
  EXPECT_EQ(column.read_text("991231"), "-1");
  EXPECT_EQ(column.read_text("000229"), kBadDate);
}

TEST(Dates, FormatsThatWouldMisreadAreRefused) {
  EXPECT_THROW(dated("9(6)", TypeKind::Date, "YYYYMMDD").decoder(), Error);
  EXPECT_THROW(dated("S9(5) COMP-3", TypeKind::Date, "YYYYDDD").decoder(), Error);
  EXPECT_NO_THROW(dated("BINARY-LONG", TypeKind::Date, "YYYYMMDD").decoder());
  EXPECT_NO_THROW(dated("9(10)", TypeKind::Timestamp, "YYYYMMDD\"T\"HH24").decoder());
  EXPECT_THROW(dated("X(6)", TypeKind::Time, "HHMISS").decoder(), Error);
  EXPECT_THROW(dated("X(6)", TypeKind::Time, "HH24MMSS").decoder(), Error);
  EXPECT_EQ(dated("X(11)", TypeKind::Date, "DD-MON-YYYY").read_text("01-JAN-24"), kBadDate);
}

TEST(Dates, AFormatClauseGivesTheFormat) {
  EXPECT_EQ(dated("FORMAT DATE '%d/%m/@Y'", TypeKind::Date).read_text("02/01/2000"), "1");
  EXPECT_EQ(dated("FORMAT DATE '@C%y%j' COMP-3", TypeKind::Date).read("01 00 00 3F"), "2");
}

TEST(National, NeedsNsymbolUnderADoubleByteEncoding) {
  for (const char* encoding : {"ibm-930", "cp1399", "Shift_JIS"}) {
    EXPECT_THROW(Column("N(2)", With().encoded(encoding)).decoder(), Error) << encoding;
    EXPECT_EQ(Column("N NATIONAL", With().encoded(encoding)).read("65 E5"), "日");
  }
  EXPECT_EQ(Column("N", With().encoded("UTF-8")).read("65 E5"), "日");
  const With japanese = With().encoded("ibm-930");
  EXPECT_EQ(Column("N", japanese, laid_out(&LayoutOptions::nsymbol, Nsymbol::Dbcs)).read("45 62"),
            "日");
  EXPECT_EQ(
      Column("N", japanese, laid_out(&LayoutOptions::nsymbol, Nsymbol::National)).read("65 E5"),
      "日");
}

TEST(National, IsBlankWhenFilledWithTheFilesSpaces) {
  EXPECT_EQ(Column("NN").read("40 40 40 40"), "");
  EXPECT_EQ(Column("NN", With().trimmed(Trim::None)).read("40 40 40 40"), "  ");
  EXPECT_EQ(Column("NN", With().nulls({.spaces = true})).read("40 40 40 40"), "NULL");
  EXPECT_EQ(Column("99 NATIONAL").read("40 40 40 40"), "NULL");
  EXPECT_EQ(Column("NN", With().encoded("ascii")).read("20 20 20 20"), "");
  EXPECT_EQ(Column("NN").read("40 40 00 41"), "\u4040A");
}

TEST(National, FollowsTheDialect) {
  const With latin = With().encoded("latin1");
  const Column gnucobol("NN", latin, laid_out(&LayoutOptions::dialect, Dialect::Gnucobol));
  EXPECT_EQ(gnucobol.read("41 42 43 20"), "ABC");
  EXPECT_TRUE(contains(gnucobol.explain("00 41 00 42"), "nsymbol"));
  const LayoutOptions microfocus = laid_out(&LayoutOptions::dialect, Dialect::Microfocus);
  EXPECT_EQ(Column("NN NATIONAL", latin, microfocus).read("41 00 20 00"), "A");
  EXPECT_EQ(Column("NN NATIONAL", latin, microfocus).read("00 41 00 20"), "<Malformed>");
  EXPECT_EQ(Column("99 NATIONAL", latin, microfocus).read("31 00 32 00"), "12");
  EXPECT_EQ(Column("NN", With().encoded("Shift_JIS"), microfocus).read("93 FA 81 40"), "日");
}

TEST(Spelling, ShowsWhatPrints) {
  EXPECT_EQ(spelling_of(as_bytes(from_hex("40 D5 61 C1 00 25")), "cp037"), " N/A..");
  EXPECT_EQ(spelling_of(as_bytes(from_hex("C3 A9 FF 41")), "UTF-8"), "é.A");
  EXPECT_EQ(spelling_of(as_bytes(std::string(81, 'x')), "ascii"), std::string(80, 'x') + "...");
}

TEST(Dates, ReadsIsoAndDb2SpellingsWithoutAFormat) {
  const Column stamp = dated("X(32)", TypeKind::Timestamp);
  for (const char* text : {"2000-01-02-00.01.02.500000", "2000-01-02 00:01:02.5",
                           "2000-01-02T00:01:02.500", "2000-01-02-00.01.02.500000000000"}) {
    EXPECT_EQ(stamp.read_text(text), "86462500000") << text;
  }
  EXPECT_EQ(stamp.read_text("2000-01-01-24.00.00"), "86400000000");
  const Column date = dated("X(10)", TypeKind::Date);
  for (const char* text : {"2000-01-13", "20000113", "13.01.2000", "01/13/2000"}) {
    EXPECT_EQ(date.read_text(text), "12") << text;
  }
  EXPECT_EQ(dated("9(6)", TypeKind::Time).read_text("000102"), "62000000");
}

TEST(Dates, DoesNotGuess) {
  EXPECT_EQ(dated("X(10)", TypeKind::Date).read_text("01/02/2000"), kBadDate);
  EXPECT_EQ(dated("9(6)", TypeKind::Date).read_text("240229"), kBadDate);
  EXPECT_EQ(dated("9(4)", TypeKind::Time).read_text("1345"), kBadDate);
  EXPECT_THROW(dated("9(9)", TypeKind::Timestamp, "CYYMMDDHH12").decoder(), Error);
  EXPECT_THROW(dated("9(4)", TypeKind::Date, "MMDD").decoder(), Error);
  EXPECT_THROW(dated("9(8)V99", TypeKind::Date, "YYYYMMDD").decoder(), Error);
  EXPECT_THROW(dated("X(8)", TypeKind::Other, "DDMMYYYY").decoder(), Error);
}

TEST(Dates, NeverCuts) {
  EXPECT_EQ(dated("X(19)", TypeKind::Date).read_text("2000-01-02 00:00:00"), "1");
  EXPECT_EQ(dated("X(19)", TypeKind::Date).read_text("2000-01-02 00:00:01"), kInexact);
  EXPECT_EQ(dated("X(32)", TypeKind::Timestamp).read_text("2000-01-02-00.00.00.0000001"), kInexact);
  EXPECT_EQ(Column("X(12)").as({TypeKind::Time, 2}).read_text("00:00:00.120"), "120000");
  EXPECT_EQ(Column("X(12)").as({TypeKind::Time, 2}).read_text("00:00:00.123"), kInexact);
}

TEST(Dates, LeavesOtherFormatsToTheServer) {
  const Column named = dated("X(9)", TypeKind::Date, "DDMONYYYY");
  EXPECT_TRUE(named.decoder()->needs_server());
  EXPECT_EQ(named.read_text("02JAN2000"), "02JAN2000");
  EXPECT_EQ(named.read_text(""), "NULL");
  EXPECT_EQ(dated("9(7) COMP-3", TypeKind::Time, "SSSSS").read("00 01 20 3F"), "01203");
  EXPECT_FALSE(dated("9(8)", TypeKind::Date, "YYYYMMDD").decoder()->needs_server());
}

}  // namespace
}  // namespace cobol_fdw::decode
