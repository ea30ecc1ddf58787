// What the columns of a copybook are called.

#include "cobol_fdw/table/names.hpp"

#include <gtest/gtest.h>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/copybook.hpp"

namespace cobol_fdw::table {
namespace {

using layout::Item;
using layout::Role;

// The name of each occurrence of each elementary item, each checked to lead back to it.
std::string column_names(const std::string& text) {
  const layout::Layout layout(
      copybook::parse_copybook({.name = "", .bytes = text, .is_utf8 = true}, {}, nullptr), {});
  const Names names(layout);
  std::vector<std::string> all;
  for (const Item& item : layout.items()) {
    if (item.role != Role::Elementary) continue;
    uint64_t occurrences = 1;
    for (const Item* table : occurs_items_of(item)) occurrences *= table->occurs;
    for (uint64_t occurrence = 0; occurrence < occurrences; ++occurrence) {
      all.push_back(names.name_of(item, occurrence));
      EXPECT_EQ(names.find(all.back()), Names::Occurrence(&item, occurrence)) << all.back();
    }
  }
  return join(all, " ");
}

TEST(ColumnNames, NumberRepeats) {
  EXPECT_EQ(column_names("01 R. 05 PIC X. 05 FILLER. 10 PIC X. 10 A-B PIC X. 05 a_b PIC X. "
                         "05 XMAX PIC X."),
            "filler filler_1 a_b a_b_1 xmax_1");
}

TEST(ColumnNames, CountStraightThroughNestedTables) {
  EXPECT_EQ(column_names("01 R. 05 T OCCURS 2. 10 A PIC X OCCURS 2. 10 B7 PIC X."),
            "a a1 a2 a3 b7 b7_1");
}

TEST(ColumnNames, PreferWhatIsWritten) {
  EXPECT_EQ(column_names("01 R. 05 A PIC X OCCURS 3. 05 A1 PIC X."), "a a1_1 a2 a1");
  EXPECT_EQ(column_names("01 R. 05 A PIC X. 05 A PIC X. 05 A-1 PIC X."), "a a_2 a_1");
}

TEST(ColumnNames, StayWithinAnIdentifier) {
  const std::string name(70, 'N');
  EXPECT_EQ(column_names(concat("01 R. 05 ", name, "-A PIC X. 05 ", name, "-B PIC X.")),
            concat(std::string(63, 'n'), ' ', std::string(61, 'n'), "_1"));
}

}  // namespace
}  // namespace cobol_fdw::table
