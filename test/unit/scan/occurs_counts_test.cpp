// How many elements each record has, and which counters are bad.

#include <gtest/gtest.h>

#include "small_scan.hpp"

namespace cobol_fdw::scan {
namespace {

std::string rows(const std::vector<std::string>& fields, const std::vector<std::string>& records) {
  return SmallScan(
             "01 R. 05 K PIC X. 05 N PIC 9. 05 E PIC X OCCURS 2 TO 3 DEPENDING N. 05 Z PIC X.",
             fields, {{"odo", "slide"}})
      .rows(records);
}

TEST(OccursCounts, AllowZeroBelowTheMinimum) {
  EXPECT_EQ(rows({"E", "Z"}, {"k2abz", "k0y", "k3abcx"}), "[a|b],z [],y [a|b|c],x");
}

TEST(OccursCounts, BlameTheCounterForTheFieldsThatItMoves) {
  for (const char* record : {"k1az", "k4abcz", "k3ab", "k abz"}) {
    EXPECT_EQ(rows({"Z"}, {record}), "!invalid counter in field \"N\"") << record;
    EXPECT_EQ(rows({"K"}, {record}), "k") << record;
  }
}

TEST(OccursCounts, AddUpOverSeveralItems) {
  SmallScan scan(
      "01 R. 05 N PIC 9. 05 A PIC X OCCURS 0 TO 2 DEPENDING N. 05 M PIC 9. "
      "05 B PIC X OCCURS 0 TO 2 DEPENDING M. 05 Z PIC X.",
      {"A", "B", "Z"}, {{"odo", "slide"}, {"on_error", "null"}});
  EXPECT_EQ(scan.rows({"1a2bcz", "00y", "1a9x", "90w"}), "[a],[b|c],z [],[],y [a],-,- -,-,-");
}

TEST(OccursCounts, DifferBetweenTheElementsOfAnUnevenItem) {
  SmallScan scan(
      "01 R. 05 G OCCURS 2. 10 N PIC 9. 10 E PIC X OCCURS 0 TO 2 DEPENDING N. 05 Z PIC X.",
      {"E", "Z"}, {{"odo", "slide"}});
  EXPECT_EQ(scan.rows({"1a2bcz", "01dy"}), "[a|-|b|c],z [-|d],y");
}

TEST(OccursCounts, ComeFromTheRecordsLengthWithoutACounter) {
  SmallScan scan("01 R. 05 K PIC X. 05 E PIC XX OCCURS 0 TO 3 DEPENDING ELSEWHERE.", {"E"});
  EXPECT_EQ(scan.rows({"k", "kaabb"}), "[] [aa|bb]");
}

TEST(OccursCounts, ComeFromARuleForAnOptionalGroup) {
  SmallScan scan("01 R. 05 K PIC X. 05 G OCCURS 0 TO 1. 10 E PIC X. 05 Z PIC X.", {"E(1)", "Z"},
                 {{"odo", "slide"}, {"rules", "G WHEN K = 'y'"}});
  EXPECT_EQ(scan.rows({"yaz", "nx"}), "a,z -,x");
}

}  // namespace
}  // namespace cobol_fdw::scan
