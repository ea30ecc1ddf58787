// Where items are.

#include "cobol_fdw/layout/layout.hpp"

#include <gtest/gtest.h>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/copybook.hpp"

namespace cobol_fdw::layout {
namespace {

Layout lay_out(const std::string& text, const LayoutOptions& options = {}) {
  return {copybook::parse_copybook({.name = "", .bytes = text, .is_utf8 = true}, {}, nullptr),
          options};
}

// Each item as NAME@offset+size, where a table has the size of one element.
std::string places(const std::string& text) {
  const Layout layout = lay_out(text);
  std::vector<std::string> parts;
  for (const Item& item : layout.items()) {
    if (!item.is_written()) continue;
    parts.push_back(concat(item.name(), '@', item.offset, '+', item.field.size));
  }
  return join(parts, " ");
}

uint32_t size_of(const std::string& clauses, BinarySize binary_size = BinarySize::Words) {
  LayoutOptions options;
  options.binary_size = binary_size;
  return lay_out(concat("01 A ", clauses, "."), options).length();
}

TEST(Sizes, FollowPictureAndUsage) {
  const std::pair<const char*, uint32_t> cases[] = {
      {"PIC S9(3)V99", 5},     {"PIC S999 LEADING SEPARATE", 4},
      {"PIC 999PP", 3},        {"PIC S9(4) COMP-3", 3},
      {"PIC S9(5) COMP-3", 3}, {"PIC 9(4) COMP-6", 2},
      {"PIC S9(4) COMP-6", 3}, {"PIC 9(4)P(6) COMP", 2},
      {"PIC S9(19) COMP", 9},  {"PIC S9(38) COMP", 16},
      {"PIC X(3) COMP-X", 3},  {"COMP-1", 4},
      {"COMP-2", 8},           {"POINTER", 4},
      {"PIC N(3)", 6},         {"PIC U(3)", 12},
      {"PIC $$,$$9.99CR", 11}, {"PIC +99.99E+99", 10},
  };
  for (const auto& [clauses, size] : cases) EXPECT_EQ(size_of(clauses), size) << clauses;
}

TEST(Sizes, OfBinaryFollowTheCompiler) {
  // For 1 to 18 digits.
  const auto sizes = [](const char* sign, BinarySize binary_size) {
    std::string all;
    for (int digits = 1; digits <= 18; ++digits) {
      all += concat(size_of(concat("PIC ", sign, "9(", digits, ") COMP"), binary_size));
    }
    return all;
  };
  EXPECT_EQ(sizes("S", BinarySize::Words), "222244444888888888");
  EXPECT_EQ(sizes("S", BinarySize::BytesAndWords), "112244444888888888");
  EXPECT_EQ(sizes("S", BinarySize::AnyBytes), "112233444556667788");
  EXPECT_EQ(sizes("", BinarySize::AnyBytes), "112233344555667788");
}

TEST(Offsets, GroupsPassOnUsageAndSign) {
  EXPECT_EQ(places("01 R COMP-3. 05 G. 10 A PIC 9(5). 05 B PIC 9."), "R@0+4 G@0+3 A@0+3 B@3+1");
  EXPECT_EQ(places("01 R SIGN LEADING SEPARATE. 05 A PIC S9. 05 B PIC 9. 05 C PIC S9 TRAILING."),
            "R@0+4 A@0+2 B@2+1 C@3+1");
}

TEST(Offsets, SharedStorageIsAsLargeAsItsLargestView) {
  EXPECT_EQ(places("01 R. 05 A PIC XX. 05 B REDEFINES A PIC X(5). 05 C REDEFINES B PIC X. "
                   "05 Z PIC X."),
            "R@0+6 A@0+2 B@0+5 C@0+1 Z@5+1");
  EXPECT_EQ(lay_out("01 A PIC XX. 01 B PIC X(7). 01 C PIC X. 77 LONE PIC X(9).").length(), 7U);
}

TEST(Offsets, TablesHaveTheirFullSize) {
  EXPECT_EQ(places("01 R. 05 N PIC 9. 05 T OCCURS 1 TO 3 DEPENDING N. 10 K PIC X. "
                   "10 U PIC XX OCCURS 4. 05 Z PIC X."),
            "R@0+29 N@0+1 T@1+9 K@1+1 U@2+2 Z@28+1");
}

TEST(Offsets, RenamesSpanTheirItems) {
  EXPECT_EQ(places("01 R. 05 A PIC X. 05 B PIC XX. 05 C PIC XXX. 66 M RENAMES B. "
                   "66 N RENAMES B THRU C."),
            "R@0+6 A@0+1 B@1+2 C@3+3 M@1+2 N@1+5");
}

TEST(Offsets, WhatFollowsAVariableTableSlidesUnlessOdoIsMax) {
  const std::string text = "01 R. 05 N PIC 9. 05 T PIC XX OCCURS 0 TO 5 DEPENDING N. 05 Z PIC X.";
  const Layout sliding = lay_out(text);
  ASSERT_EQ(sliding.variable_items().size(), 1U);
  EXPECT_EQ(sliding.items().back().slides_with, sliding.variable_items().front());
  LayoutOptions full_size;
  full_size.odo = Odo::Max;
  EXPECT_EQ(lay_out(text, full_size).items().back().slides_with, nullptr);
}

TEST(Lookup, TakesTheNearestNamesakeInTheSameRecord) {
  const auto counter_of = [](const char* name) {
    const Layout layout = lay_out(
        concat("01 Q. 05 N PIC 9. 01 R. 05 F. 10 N PIC 9. 05 G. 10 N PIC 9. 10 H. 15 T PIC X "
               "OCCURS 5 DEPENDING ",
               name, ". 01 S. 05 N PIC 9."));
    const Item* counter = layout.variable_items().front()->counter;
    return counter != nullptr ? path_of(*counter) : "none";
  };
  EXPECT_EQ(counter_of("N"), "R.G.N");
  EXPECT_EQ(counter_of("N OF F"), "R.F.N");
  EXPECT_EQ(counter_of("N OF F OF R"), "R.F.N");
  EXPECT_EQ(counter_of("N OF S"), "none");
  EXPECT_EQ(places("01 Q. 05 A PIC X. 66 M RENAMES A. 01 R. 05 A PIC XX. 66 M RENAMES A."),
            "Q@0+1 A@0+1 M@0+1 R@0+2 A@0+2 M@0+2");
}

TEST(Lookup, CountsNamesakesByAWholeNumber) {
  const Layout layout = lay_out("01 R. 05 A PIC X. 05 A PIC X.");
  const auto matches = [&](const char* name) { return layout.matches({name, {}, {}, {}}); };
  EXPECT_EQ(matches("A#2"), std::vector{&layout.items().back()});
  for (const char* name : {"A#", "A#0", "A#3", "A#2X"}) EXPECT_TRUE(matches(name).empty()) << name;
}

TEST(Sync, AlignsAsOnZOs) {
  const auto after_one_byte = [](const char* clauses) {
    return lay_out(concat("01 R. 05 A PIC X. 05 B ", clauses, " SYNC.")).items().back().offset;
  };
  EXPECT_EQ(after_one_byte("PIC S9(4) COMP"), 2U);
  EXPECT_EQ(after_one_byte("PIC S9(9) COMP"), 4U);
  EXPECT_EQ(after_one_byte("PIC S9(18) COMP"), 4U);
  EXPECT_EQ(after_one_byte("COMP-1"), 4U);
  EXPECT_EQ(after_one_byte("COMP-2"), 8U);
  EXPECT_EQ(after_one_byte("PIC S9(7) COMP-3"), 1U);
}

TEST(Sync, PutsSlackBeforeAGroupAndNoneAtTheRecordsEnd) {
  EXPECT_EQ(places("01 R. 05 A PIC X. 05 G. 10 B PIC S9(9) COMP SYNC. 05 Z PIC X."),
            "R@0+9 A@0+1 G@4+4 B@4+4 Z@8+1");
}

TEST(Sync, OnARecordReachesItsItems) {
  EXPECT_EQ(places("01 R SYNC. 05 A PIC X. 05 B PIC S9(9) COMP."), "R@0+8 A@0+1 B@4+4");
}

TEST(Sync, PadsTheEndOfEachElement) {
  EXPECT_EQ(places("01 R. 05 A PIC X. 05 T OCCURS 10. 10 B PIC X. 10 C PIC S9(6) COMP SYNC. "
                   "10 D PIC S9(3) COMP SYNC. 10 E PIC X(5)."),
            "R@0+161 A@0+1 T@1+16 B@1+1 C@4+4 D@8+2 E@10+5");
  EXPECT_EQ(places("01 R. 05 A PIC X. 05 T OCCURS 2. 10 C PIC X. 10 B PIC S9(9) COMP SYNC."),
            "R@0+17 A@0+1 T@1+8 C@1+1 B@4+4");
  EXPECT_EQ(places("01 R. 05 T OCCURS 2. 10 B PIC S9(4) COMP SYNC. 10 G. 15 C PIC X. 15 D PIC XX."),
            "R@0+12 T@0+6 B@0+2 G@2+3 C@2+1 D@3+2");
}

}  // namespace
}  // namespace cobol_fdw::layout
