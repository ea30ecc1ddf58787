// Source formats, encodings, COPY and REPLACING.

#include <gtest/gtest.h>
#include <unicode/ucnv.h>

#include "cobol_fdw/copybook/condition.hpp"
#include "test/unit/copybook/outline.hpp"

namespace cobol_fdw::copybook {
namespace {

const char* const kPlain = "R{A=X B=9(3)/packed}";

CopybookOptions with_format(CopybookFormat format) {
  CopybookOptions options;
  options.format = format;
  return options;
}

CopybookOptions with_encoding(const std::string& encoding) {
  CopybookOptions options;
  options.encoding = encoding;
  return options;
}

CopybookOptions with_replacing(const std::string& operands) {
  CopybookOptions options;
  options.replacing = operands;
  return options;
}

// A line with `left` at column 1, `right` ending at column 72, and `beyond` after that.
std::string card(const std::string& left, const std::string& right, const std::string& beyond) {
  return concat(left, std::string(72 - left.size() - right.size(), ' '), right, beyond, '\n');
}

std::string encode(const std::string& utf8, const char* encoding) {
  std::string bytes(4 * utf8.size(), '\0');
  UErrorCode status = U_ZERO_ERROR;
  bytes.resize(ucnv_convert(encoding, "UTF-8", bytes.data(), bytes.size(), utf8.data(), utf8.size(),
                            &status));
  return bytes;
}

TEST(AutoFormat, TakesEveryLeftMargin) {
  for (const char* text : {
           "01 R. 05 A PIC X. 05 B PIC 9(3) COMP-3",
           "01 R.\n* note\n05 A\nPIC X.\n05 B PIC 9(3)\nCOMP-3.",
           "      01 R.\n     * note\n      05 A PIC X.\n      05 B PIC 9(3) COMP-3.",
           "\t01 R.\n\t\t* 05 OLD PIC X.\n\t\t05 A\tPIC X.\n\t\t05 B\tPIC 9(3)\tCOMP-3.",
           "000100 01 R.\n000200* it's old\n000300 05 A PIC X.\n000400\n000500 05 B PIC "
           "9(3)\n000600 COMP-3.",
           "00010001 R.\n00020005 A PIC X.\n00030005 B PIC 9(3) COMP-3.",
           "10     01 R.\n20     05 A\n30     PIC X.\n40    *note\n50     05 B PIC 9(3) COMP-3.",
           "V1.    01 R.\nSYNC   05 A PIC X.\nJO'B   05 B PIC 9(3)\n7.2B   COMP-3.\n",
           "01 R.\nFIX017     05 A PIC X.\n000200     05 B PIC 9(3)\n000300     COMP-3.",
           "000100 01 R.\n    000200* note\n    000300 05 A PIC X.\n    000400 05 B PIC 9(3)\n    "
           "000500 COMP-3.",
           "       01 R.\n      D    05 TRACE PIC X.\n      /\n       05 A PIC X. *> 05 OLD PIC "
           "X.\n       05 B PIC 9(3) COMP-3.",
           "\xEF\xBB\xBF"
           "01 R.\r\n05\u00A0A\u00A0PIC X.\r05 B PIC 9(3) COMP-3.\r\n\x1A",
       }) {
    EXPECT_EQ(read(text), kPlain) << text;
  }
}

TEST(AutoFormat, DoesNotMistakeNamesForIndicators) {
  EXPECT_EQ(read("01 R.\n   05 D-KIND PIC X.\n05 ABC-DEF PIC X.\n05 AB  PIC X.\n   05 D PIC X."),
            "R{D-KIND=X ABC-DEF=X AB=X D=X}");
  EXPECT_EQ(read("       01 R.\n       05 A PIC X\nOCCURS 3\n      DEPENDING ON N."), "R{A=X*3}");
  EXPECT_EQ(read("01 R PIC 9(6).\n88 BIG VALUE 1\n100000 THRU 200000\n      -1."),
            "R=9(6){BIG[1][100000..200000][-1]}");
}

TEST(AutoFormat, ReadsAPictureThatBeginsItsLineWithAsterisks) {
  EXPECT_EQ(read("01 A PIC\n* note\n  **9.99."), "A=**9.99");
  EXPECT_EQ(read(card("000100 01 A PIC", "", "00000100") + card("000200     **9.", "", "00000200")),
            "A=**9");
}

TEST(AutoFormat, RefusesWhatMayBeACommentOrATaggedEntry) {
  const std::string text = "       01 R.\n*FIX17     05 A PIC X.\n           05 B PIC X.";
  EXPECT_HAS(read(text), "error: ", "copybook_format", "line 2");
  EXPECT_EQ(read(text, with_format(CopybookFormat::Standard)), "R{A=X B=X}");
  EXPECT_EQ(read(text, with_format(CopybookFormat::Free)), "R{B=X}");
  EXPECT_HAS(read("       01 A PIC 9\n*FIX17     COMP-3\n           VALUE 0."), "copybook_format");
  EXPECT_EQ(read("       01 R. *> note\n*BIRTH DATE\n       05 A PIC X."), "R{A=X}");
}

TEST(AutoFormat, KeepsTheRestOfAWrappedLine) {
  const std::string start = "       05 A PIC 9 ";
  EXPECT_EQ(read(start + "OCCURS 1\nTO 3\n       DEPENDING ON N."), "A=9*3");
  EXPECT_EQ(read(start + "OCCURS 1\nTO 100 DEPENDING ON N."), "A=9*100");
  EXPECT_EQ(read(start + "OCCURS\n12."), "A=9*12");
  EXPECT_EQ(read(start + ". 88 B VALUE 1\n2 3\n       4."), "A=9{B[1][2][3][4]}");
  EXPECT_HAS(read(start + "\nCOMP3."), "unrecognized clause \"COMP3\"");
  EXPECT_EQ(read(start + ".\nFIX17\n       05 B PIC X."), "A=9 B=X");
  EXPECT_EQ(read("FIX17  05 A PIC 9\nFIX17\nFIX17  COMP-3."), "A=9/packed");
}

TEST(AutoFormat, DropsLabels) {
  for (const char* label : {"00000100", "PAYROLL", "PAY00100", "FIX 17", "0100", "INDEX", "V1."}) {
    EXPECT_EQ(read(card("       01 R.", "", label) + card("", "", label) +
                   card("       05 A PIC", "X.", label) + card("       05 B PIC", "9(3)", label) +
                   card("       COMP-3.", "", label)),
              kPlain)
        << label;
  }
  EXPECT_EQ(read(card("       01 A PIC X.", "", "a remark that runs on")), "A=X");
  EXPECT_EQ(read("       01 A PIC X.\n" + card("", "", "FIX17")), "A=X");
  EXPECT_EQ(read(card("       01 A PIC", "99.", "00000100")), "A=99");
}

TEST(AutoFormat, CutsCardsThatHaveNoLineEnds) {
  std::string cards = card("000100* 05 C PIC X.", "", "00000100") +
                      card("000200 01 R.", "", "00000200") +
                      card("       05 A PIC", "X.", "00000300") +
                      card("       05 B PIC 9(3) COMP-3.", "", "00000400");
  std::erase(cards, '\n');
  EXPECT_EQ(read(cards), kPlain);
  // A single line that happens to be as long as two cards is left whole.
  EXPECT_EQ(read(concat(std::string(68, ' '), "01 A PIC XXXXXXXXXXXXX.", std::string(69, ' '))),
            "A=XXXXXXXXXXXXX");
}

TEST(AutoFormat, FindsLabelsThatHaveMovedWithTheText) {
  const std::string lines[] = {
      card("       01 R.", "", "00000100"), card("       05 A PIC X.", "", "00000200"),
      card("       05 B PIC 9(3)", "", "00000300"), card("       COMP-3.", "", "00000400")};
  std::string left;
  std::string right;
  for (const std::string& line : lines) {
    left += line.substr(6);
    right += "    " + line;
  }
  EXPECT_EQ(read(left), kPlain);
  EXPECT_EQ(read(right), kPlain);
}

TEST(AutoFormat, KeepsCodePastColumn72) {
  EXPECT_EQ(read(card("       01 A PIC", "999", "99.")), "A=99999");
  EXPECT_EQ(read(card("       01 A PIC", "ZZ9.", "99.")), "A=ZZ9.99");
  EXPECT_EQ(read(card("       01 A PIC", "ZZ9.", "99")), "A=ZZ9.99");
  EXPECT_EQ(read(card("       01 A PIC 9", "", "COMP-3")), "A=9/packed");
  EXPECT_EQ(read(card("       05 A PIC X OCCURS", "1", "2") + "       VALUE 'A'."), "A=X*12");
  EXPECT_EQ(read(card("       05 A PIC X.", "", "05 B PIC X.")), "A=X B=X");
  EXPECT_EQ(read(card("       05 A PIC X.", "", "05 G.") + "       10 B PIC X."), "A=X G{B=X}");
  EXPECT_EQ(read(card("       05 A PIC 9. 88 B VALUE 1", "", "2 3") + "       4."),
            "A=9{B[1][2][3][4]}");
  EXPECT_EQ(read(card("       05 A PIC X(4). 88 B VALUE", "'A.", " B'.")), "A=X(4){B[A. B]}");
}

TEST(StandardFormat, KeepsToItsColumns) {
  const CopybookOptions standard = with_format(CopybookFormat::Standard);
  EXPECT_EQ(read(card("05 B   01 A PIC 9", "", "COMP-3"), standard), "A=9");
  EXPECT_HAS(read("01 RECORD PIC X.", standard), "invalid indicator \"O\"", "line 1, column 7");
}

TEST(Continuation, JoinsWordsAndLiterals) {
  const std::string start = "       01 A PIC X(99). 88 B VALUE ";
  for (const CopybookFormat format : {CopybookFormat::Auto, CopybookFormat::Standard}) {
    const CopybookOptions options = with_format(format);
    EXPECT_EQ(
        read("       01 LONG-\n      * note\n\n      -    NAME PIC 9(\n      -    3).", options),
        "LONG-NAME=9(3)");
    EXPECT_EQ(read(start + "'AB\n      -    'CD'.", options),
              "A=X(99){B[AB" + times(35, " ") + "CD]}");
    EXPECT_EQ(read(card(start, "'AB", "00000100") + "      -    'CD'.", options),
              "A=X(99){B[ABCD]}");
    EXPECT_EQ(read(card(start, "'IT'", "") + "      -    ''S'.", options), "A=X(99){B[IT'S]}");
    EXPECT_HAS(read(start + "'AB\n      -    CD'.", options), "does not begin with its quote");
    EXPECT_HAS(read(start + "'AB\n           'CD'.", options), "is not closed", "column 35");
  }
}

TEST(Statements, ThatDefineNothingArePassedOver) {
  EXPECT_EQ(
      read("CBL APOST\n>>SOURCE FORMAT FREE\nDATA DIVISION.\nFILE SECTION.\nFD F RECORD 1 TO 3.\n"
           "TITLE 'A. B'\nEXEC SQL DECLARE T TABLE -- it's\n(A CHAR(1)) END-EXEC.\n"
           "01 R.\nEJECT\n05 A PIC X. .\nSKIP1.\n05 B PIC 9(3) COMP-3."),
      kPlain);
}

TEST(Statements, ThatCouldHideEntriesAreRefused) {
  EXPECT_HAS(read(">>IF BIG\n01 A PIC X.\n>>END-IF"), "\">>IF BIG\" is not supported");
  EXPECT_HAS(read("      $SET IBMCOMP\n       01 A PIC X."), "is not supported");
  EXPECT_HAS(read("EXEC SQL A 01 A PIC X. EXEC SQL B END-EXEC."), "has no END-EXEC");
  EXPECT_HAS(read("FD F 01 R. 05 A PIC X."), "expected a period");
  EXPECT_HAS(read("      * only a comment"), "describes no data item");
}

TEST(Encodings, AreDecodedByName) {
  const std::string text = "       01 GR\u00D6SSE PIC X.\n";
  for (const char* encoding : {"latin1", "UTF-16", "cp273"}) {
    EXPECT_EQ(read(encode(text, encoding), with_encoding(encoding)), "GR\u00D6SSE=X") << encoding;
    EXPECT_HAS(read(encode(text, encoding)), "error: ", "copybook_encoding");
  }
  EXPECT_EQ(read("      * Gr\xF6\xDF\n       01 A PIC X. *> \xFF"), "A=X");
  EXPECT_EQ(read(encode("01 R.\u0085* note\u008505 A PIC X.", "cp037"), with_encoding("cp037")),
            "R{A=X}");
  EXPECT_EQ(outline(parse_copybook({"", "01 A PIC X.", true}, with_encoding("cp037"), {})), "A=X");
}

TEST(Encodings, NewLineEndsTheLinesOfAConvertedMember) {
  EXPECT_EQ(read("01 R.\u008505 A PIC X. *> note\u008505 B PIC 9(3) COMP-3.\u0085"), kPlain);
  EXPECT_EQ(read("* to do\x85 later\n01 A PIC X.", with_encoding("latin1")), "A=X");
}

TEST(PastedText, MayHaveAnySpacesAndInvisibleCharacters) {
  for (const char* space : {"\u2002", "\u2009", "\u202F", "\u3000", "\u200B ", " \uFEFF\u00AD"}) {
    EXPECT_EQ(read(concat("05 A", space, "OCCURS", space, "2 PIC X. 88 B VALUE '", space, "'.")),
              concat("A=X*2{B[", space, "]}"));
    EXPECT_EQ(to_string(parse_reference(concat(space, "A", space, "OF B", space), "field")),
              "A OF B");
  }
}

TEST(Encodings, EbcdicWithoutLineEndsIsCards) {
  std::string cards;
  for (const char* line :
       {"       01 R.", "      * 05 OLD PIC X.", "       05 \u65E5\u672C PIC X"}) {
    std::string bytes = encode(line, "ibm-939");
    bytes.resize(72, '\x40');
    cards += bytes + encode("MEMBER01", "ibm-939");
  }
  EXPECT_EQ(read(cards, with_encoding("ibm-939")), "R{\u65E5\u672C=X}");
}

TEST(Copy, FindsMembersByTheirUsualNames) {
  for (const char* path : {"Part", "PART", "part.cpy", "PART.CPY", "Part.cbl", "lib/part.cob"}) {
    EXPECT_EQ(read("01 R. COPY Part OF LIB SUPPRESS. 05 B PIC X.", {}, {{path, "05 A PIC X"}}),
              "R{A=X B=X}")
        << path;
  }
  EXPECT_EQ(read("01 A COPY 'a b.txt'. .", {}, {{"a b.txt", "PIC X"}}), "A=X");
  EXPECT_HAS(read("COPY GONE."), "could not find COPY member \"GONE\"", "line 1, column 1");
  EXPECT_HAS(outcome([] {
               return outline(parse_copybook({"", "COPY A."}, {}, {}));
             }),
             "cannot copy");
}

TEST(Copy, GivesPositionsInTheMember) {
  EXPECT_HAS(read("01 R. COPY M.", {}, {{"M.cpy", "\n05 A PIC X ODD."}}),
             "line 2, column 12 of copybook \"M.cpy\"");
}

TEST(Copy, RefusesCyclesAndDeepChains) {
  EXPECT_HAS(read("COPY A.", {}, {{"A", "COPY B."}, {"B", "COPY A."}}), "\"A\" copies itself");
  Members chain = {{"M17", "01 A PIC X."}};
  for (int i = 1; i < 17; ++i) chain[concat('M', i)] = concat("COPY M", i + 1, ".");
  EXPECT_EQ(read("COPY M2.", {}, chain), "A=X");
  EXPECT_HAS(read("COPY M1.", {}, chain), "limit: ", "16 deep");
}

TEST(Copy, CountsSizeAfterExpansion) {
  Members copies = {{"M9", "* " + times(1000, "-")}};
  for (int i = 1; i < 9; ++i) {
    copies[concat('M', i)] = times(10, concat("COPY M", i + 1, ". "));
  }
  EXPECT_HAS(read("COPY M1.", {}, copies), "limit: ", "8 MiB");
  EXPECT_HAS(read(times(4000, "X "), with_replacing("X BY " + times(4000, "Y"))),
             "limit: ", "8 MiB");
  EXPECT_HAS(read(std::string(kMaxCopybookBytes + 1, ' ')), "limit: ", "8 MiB");
}

TEST(Replacing, MatchesWholeTextWords) {
  const auto replaced = [](const char* text, const char* operands) {
    return read(text, with_replacing(operands));
  };
  EXPECT_EQ(replaced("05 a PIC X. 05 B PIC X. 05 A-2 PIC X.", "A BY B B BY C"), "B=X C=X A-2=X");
  EXPECT_EQ(replaced("05 :T:-A PIC X(:N:). 05 B-(T) PIC X.",
                     "==:T:== BY ==W== ==:N:== BY ==5== ==(T)== BY == V =="),
            "W-A=X(5) B-V=X");
  EXPECT_EQ(replaced("05 :T:A PIC X.", "REPLACING ==:T:== BY ====."), "A=X");
  EXPECT_EQ(replaced("05 'T'-A PIC X.", "'T' BY W"), "W-A=X");
  EXPECT_EQ(replaced("05 A PIC,\n  X.", "==PIC X.== BY ==PIC 9. 05 B PIC X.=="), "A=9 B=X");
  EXPECT_EQ(replaced("05 A PIC X. 88 B VALUE 'A' 'a'.", "A BY C 'a' BY 'z'"), "C=X{B[A][z]}");
  EXPECT_EQ(replaced("05 PROCESS PIC X.", "PROCESS BY STEP"), "STEP=X");
  EXPECT_EQ(read("05 :T:-A PIC X. 05 (T)-B PIC X."), ":T:-A=X (T)-B=X");
}

TEST(Replacing, ChangesPartsOfWordsInTheOrderOfItsOperands) {
  EXPECT_EQ(read("05 IN-A PIC X. 05 B-IN PIC X. 05 IN-C PIC X. 05 X-IN-Y PIC X.",
                 with_replacing(
                     "IN-C BY Z LEADING ==IN-== BY ==== TRAILING ==-IN== BY ==-OUT== IN-A BY Q")),
            "A=X B-OUT=X Z=X X-IN-Y=X");
}

TEST(Replacing, ReachesNestedMembersAndNothingAfterThem) {
  EXPECT_EQ(read("COPY OUTER REPLACING B BY C. 05 B PIC 9.", {},
                 {{"OUTER", "COPY INNER REPLACING A BY B."}, {"INNER", "05 A PIC X."}}),
            "C=X B=9");
  EXPECT_EQ(read("05 A PIC X. REPLACE ==A== BY ==B==. 05 A PIC X. REPLACE OFF. 05 A PIC X."),
            "A=X B=X A=X");
}

TEST(Replacing, ChecksItsOperands) {
  EXPECT_NO_THROW(check_replacing("==A== BY ==== B OF C BY D"));
  for (const char* operands : {"", "A", "A BY", "==A BY B", "==== BY A", "A BY B. C", "'A BY B"}) {
    EXPECT_HAS(outcome([&] { return check_replacing(operands), ""; }),
               "option: ", "option \"replacing\"");
  }
}

}  // namespace
}  // namespace cobol_fdw::copybook
