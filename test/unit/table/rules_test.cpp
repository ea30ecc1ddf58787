// Tables that share their rules.

#include <gtest/gtest.h>

#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::table {
namespace {

constexpr const char* kCopybook = "01 A. 05 K PIC X. 01 B. 05 L PIC X. 01 C. 05 M PIC X.";

TableOptions options(const char* rules, const char* layout, const char* copybook = kCopybook) {
  return table_options({}, {{"copybook_text", copybook}, {"rules", rules}, {"layout", layout}});
}

TEST(Rules, AreSharedByTablesThatDifferInLayout) {
  const char* rules = "A WHEN K = 'a'; B WHEN LAST";
  auto first = std::make_unique<Table>(options(rules, "A"));
  const Table second(options(rules, "B"), first.get());
  EXPECT_EQ(&second.shape().rules(), &first->shape().rules());
  first.reset();
  EXPECT_TRUE(second.shape().uses_last());
  ASSERT_EQ(second.shape().chosen().size(), 1U);
  EXPECT_EQ(second.shape().chosen().front()->name(), "B");
}

TEST(Rules, AreNotSharedIfTheyOrTheCopybookDiffer) {
  const Table first(options("A WHEN K = 'a'", "A"));
  const Table second(options("C WHEN K = 'a'", "C"), &first);
  EXPECT_EQ(second.shape().rules().front().views.front()->name(), "C");
  const Table third(options("A WHEN K = 'a'", "A", "01 A. 05 K PIC XX."), &first);
  EXPECT_EQ(third.shape().rules().front().views.front()->field.size, 2U);
}

TEST(Rules, AreRefusedEachTimeThatTheirSyntaxIsWrong) {
  check_syntax({{"rules", "A WHEN OTHER"}});
  EXPECT_THROW(check_syntax({{"rules", "A WHEN"}}), Error);
  EXPECT_THROW(check_syntax({{"rules", "A WHEN"}}), Error);
  EXPECT_THROW(check_syntax({{"rules", ""}}), Error);
}

}  // namespace
}  // namespace cobol_fdw::table
