// What each value of on_error makes of each kind of problem, and how it is counted.

#include <gtest/gtest.h>

#include "small_scan.hpp"

namespace cobol_fdw::scan {
namespace {

struct Case {
  std::string copybook;
  std::vector<std::string> fields;
  Settings settings;
  std::vector<std::string> records;

  // The rows, and then the records rejected, the values nulled and the values excused.
  std::string under(const char* on_error) const {
    Settings all = settings;
    all.push_back({"on_error", on_error});
    SmallScan scan(copybook, fields, all);
    const std::string rows = scan.rows(records);
    const ScanCounters& counters = scan.counters;
    return concat(rows, " (", counters.records_rejected, ' ', counters.values_nulled, ' ',
                  counters.view_values, ')');
  }
};

constexpr const char* kTwoNumbers = "01 R. 05 A PIC 9. 05 B PIC 9.";

TEST(ErrorPolicy, BadValue) {
  const Case bad{kTwoNumbers, {"A", "B"}, {}, {"12", "3?", "56"}};
  EXPECT_EQ(bad.under("stop"), "1,2 !invalid zoned decimal in field \"B\" (0 0 0)");
  EXPECT_EQ(bad.under("null"), "1,2 3,- 5,6 (0 1 0)");
  EXPECT_EQ(bad.under("skip"), "1,2 5,6 (1 0 0)");
}

TEST(ErrorPolicy, BadRecord) {
  const Case bad{kTwoNumbers, {"A", "B"}, {}, {"12", "345", "67"}};
  EXPECT_EQ(bad.under("stop"), "1,2 !record is too long (0 0 0)");
  EXPECT_EQ(bad.under("null"), "1,2 -,- 6,7 (0 1 0)");
  EXPECT_EQ(bad.under("skip"), "1,2 6,7 (1 0 0)");
}

TEST(ErrorPolicy, RecordThatMeetsNoRule) {
  const Case bad{"01 A. 05 K PIC X. 01 B PIC X.",
                 {"K"},
                 {{"rules", "A WHEN K = 'a'; B WHEN K = 'b'"}, {"layout", "A"}},
                 {"a", "b", "c", "a"}};
  EXPECT_EQ(bad.under("stop"), "a !record meets no rule (0 0 0)");
  EXPECT_EQ(bad.under("null"), "a a (1 0 0)");
  EXPECT_EQ(bad.under("skip"), "a a (1 0 0)");
}

TEST(ErrorPolicy, BadCounterOfUnnest) {
  const Case bad{"01 R. 05 N PIC 9. 05 E PIC X OCCURS 0 TO 2 DEPENDING N.",
                 {"E"},
                 {{"unnest", "E"}},
                 {"2ab", "7c", "1d"}};
  EXPECT_EQ(bad.under("stop"), "a b !invalid counter in field \"N\" (0 0 0)");
  EXPECT_EQ(bad.under("null"), "a b d (1 0 0)");
  EXPECT_EQ(bad.under("skip"), "a b d (1 0 0)");
}

TEST(ErrorPolicy, ValueInAViewWithoutARule) {
  const Case excused{"01 R. 05 T PIC X. 05 N REDEFINES T PIC 9.", {"T", "N"}, {}, {"1", "?"}};
  for (const char* on_error : {"stop", "null", "skip"})
    EXPECT_EQ(excused.under(on_error), "1,1 ?,- (0 0 1)") << on_error;
}

TEST(ErrorPolicy, IgnoresABadValueInARowThatAFilterRejects) {
  SmallScan scan(kTwoNumbers, {"A", "B"});
  scan.filter(0, [](const std::string& a) { return a != "3"; });
  EXPECT_EQ(scan.rows({"12", "3?", "56"}), "1,2 5,6");
}

TEST(ErrorPolicy, CountsAValueOnceThoughTwoStagesReadIt) {
  SmallScan scan(kTwoNumbers, {"A", "B"}, {{"on_error", "null"}});
  scan.filter(1, [](const std::string&) { return true; });
  EXPECT_EQ(scan.rows({"3?"}), "3,-");
  EXPECT_EQ(scan.counters.values_nulled, 1U);
}

}  // namespace
}  // namespace cobol_fdw::scan
