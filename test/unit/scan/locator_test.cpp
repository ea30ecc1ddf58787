// Where a field is found in each record, or why it is not.

#include <gtest/gtest.h>

#include "small_scan.hpp"

namespace cobol_fdw::scan {
namespace {

TEST(Locator, CutsTextButNoNumberAtTheEndOfAShortRecord) {
  SmallScan scan("01 R. 05 T PIC X(3). 05 N PIC 99.", {"T", "N"});
  EXPECT_EQ(scan.rows({"abc12", "abc", "ab", "abc1"}),
            "abc,12 abc,- ab,- !record ends in field \"N\"");
}

TEST(Locator, TakesFixedSubscripts) {
  SmallScan scan("01 R. 05 G OCCURS 2. 10 K PIC X. 10 E PIC X OCCURS 2.",
                 {"E(2, 1)", "E(1, 2)", "K(2)", "E(2)"});
  EXPECT_EQ(scan.rows({"aBCdEF"}), "E,C,d,[E|F]");
}

constexpr const char* kCounted =
    "01 R. 05 N PIC 9. 05 E PIC X OCCURS 0 TO 3 DEPENDING N. 05 Z PIC XX.";

TEST(Locator, FollowsTheElementsInUse) {
  SmallScan scan(kCounted, {"E(2)", "Z"}, {{"odo", "slide"}});
  EXPECT_EQ(scan.rows({"0zz", "1ayy", "3abcxx"}), "-,zz -,yy b,xx");
}

TEST(Locator, PassesUnusedElementsUnderOdoMax) {
  SmallScan scan(kCounted, {"E(2)", "Z"}, {{"odo", "max"}});
  EXPECT_EQ(scan.rows({"0###zz", "2ab#yy"}), "-,zz b,yy");
}

TEST(Locator, TakesSubscriptsFromUnnestedRows) {
  SmallScan scan(kCounted, {"E", "Z"}, {{"odo", "slide"}, {"unnest", "E"}});
  EXPECT_EQ(scan.rows({"2abzz", "0yy", "1cxx"}), "a,zz b,zz c,xx");
}

TEST(Locator, FindsOnlyTheViewInUse) {
  SmallScan scan("01 R. 05 K PIC X. 05 T PIC XX. 05 N REDEFINES T PIC 99.", {"T", "N"},
                 {{"rules", "T WHEN K = 't'; N WHEN K = 'n'"}});
  EXPECT_EQ(scan.rows({"t12", "n34", "tab"}), "12,- -,34 ab,-");
}

TEST(Locator, FindsAParentsFieldInItsLatestRecord) {
  SmallScan scan("01 H. 05 K PIC X. 05 A PIC X. 01 D. 05 PIC X. 05 B PIC X.", {"A", "B"},
                 {{"rules", "H WHEN K = 'h'; D WHEN OTHER"}, {"layout", "D"}, {"parent", "H"}});
  EXPECT_EQ(scan.rows({"d0", "hx", "d1", "d2", "hy", "d3"}), "-,0 x,1 x,2 y,3");
}

}  // namespace
}  // namespace cobol_fdw::scan
