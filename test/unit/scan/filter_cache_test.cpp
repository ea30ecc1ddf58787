// The filter cache spares tests, and changes no row, count or error.

#include <gtest/gtest.h>

#include "small_scan.hpp"

namespace cobol_fdw::scan {
namespace {

constexpr const char* kCopybook = "01 R. 05 K PIC 99. 05 ID PIC X(9).";
constexpr size_t kRecords = 5000;

// Each has one of 50 codes, and its own number.
std::vector<std::string> many_records() {
  std::vector<std::string> records(kRecords);
  for (size_t i = 0; i < kRecords; ++i) records[i] = concat(10 + i % 50, 100000000 + i);
  return records;
}

std::string rows_with_17() {
  std::vector<std::string> rows;
  for (size_t i = 7; i < kRecords; i += 50) rows.push_back(concat("17,", 100000000 + i));
  return join(rows, " ");
}

bool is_17(const std::string& value) {
  return value == "17";
}

TEST(FilterCache, SparesTheTestsOfCodesThatItHasSeen) {
  SmallScan scan(kCopybook, {"K", "ID"});
  scan.filter(0, is_17);
  EXPECT_EQ(scan.rows(many_records()), rows_with_17());
  EXPECT_LE(scan.rows_tested, records::kMaxBatchRecords);
  EXPECT_EQ(scan.counters.rows_filtered, kRecords - kRecords / 50);
}

TEST(FilterCache, IsNotUsedForAFilterThatIsNotRepeatable) {
  SmallScan scan(kCopybook, {"K", "ID"});
  scan.filter(0, is_17, {.is_repeatable = false});
  EXPECT_EQ(scan.rows(many_records()), rows_with_17());
  EXPECT_EQ(scan.rows_tested, kRecords);
}

TEST(FilterCache, TellsApartFieldsThatDifferAfterEightBytes) {
  SmallScan scan(kCopybook, {"ID"});

  scan.filter(0, [](const std::string& id) { return id == "100004999"; });
  EXPECT_EQ(scan.rows(many_records()), "100004999");
  EXPECT_EQ(scan.rows_tested, kRecords);
}

TEST(FilterCache, MeetsABadValueEveryTime) {
  std::vector<std::string> records = many_records();
  for (size_t i = 0; i < kRecords; i += 50) records[i][0] = '?';
  SmallScan scan(kCopybook, {"K", "ID"}, {{"on_error", "null"}});
  scan.filter(0, is_17);
  EXPECT_EQ(scan.rows(records), rows_with_17());
  EXPECT_EQ(scan.counters.values_nulled, kRecords / 50);
}

TEST(FilterCache, LetsTheRowsBeforeAnErrorThrough) {
  std::vector<std::string> records = many_records();
  records.back() = "1";
  SmallScan scan(kCopybook, {"K", "ID"});
  scan.filter(0, is_17);
  EXPECT_EQ(scan.rows(records), rows_with_17() + " !record ends in field \"K\"");
}

TEST(CodeMemo, KnowsOnlyTheCodesThatWereAdded) {
  CodeMemo<uint32_t, 4> memo;
  for (uint64_t code = 0; code < 100; ++code) EXPECT_FALSE(memo.has(code)) << code;
  for (uint32_t code = 0; code < 100; ++code) memo.add(code, 2 * code);
  EXPECT_TRUE(memo.has(99));
  for (uint64_t code = 0; code < 100; ++code)
    EXPECT_TRUE(!memo.has(code) || memo.outcome(code) == 2 * code) << code;
}

}  // namespace
}  // namespace cobol_fdw::scan
