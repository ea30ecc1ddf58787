// Random copybooks, written out in the ways that users have them.

#include <gtest/gtest.h>

#include <random>

#include "cobol_fdw/copybook/condition.hpp"
#include "test/unit/copybook/outline.hpp"

namespace cobol_fdw::copybook {
namespace {

constexpr int kRounds = 1500;

class Property : public testing::Test {
 protected:
  size_t below(size_t bound) { return random_() % bound; }

  std::string one_of(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
  }

  // Sets `sentences_` and the outline that they should have.
  void make_record() {
    sentences_ = {{"01", "R."}};
    std::vector<std::string> items(1 + below(6));
    for (std::string& item : items) {
      item = one_of({"A", "D", "AB", "D-X", "ABC-D", "1ST", "A-RATHER-LONG-NAME"});
      std::vector<std::string> words = {one_of({"05", "5"}), item, "PIC",
                                        one_of({"X", "9999", "S9(5)V99", "ZZ9.99", "**9", "--9"})};
      item += "=" + words.back();
      if (below(2) == 0) {
        words.emplace_back("COMP-3");
        item += "/packed";
      }
      if (below(3) == 0) {
        words.insert(words.end(), {"OCCURS", one_of({"3", "12", "100"})});
        item += "*" + words.back();
      }
      if (below(3) == 0) words.insert(words.end(), {"VALUE", one_of({"1.5", "'A. B'", "ZERO"})});
      words.back() += '.';
      sentences_.push_back(words);
    }
    expected_ = concat("R{", join(items, " "), "}");
  }

  // Lines of at most this width, with random gaps. A level number stays with its name.
  std::vector<std::string> wrap(size_t width, size_t widest_gap) {
    std::vector<std::string> lines;
    for (const std::vector<std::string>& words : sentences_) {
      lines.push_back(concat(words[0], ' ', words[1]));
      for (size_t i = 2; i < words.size(); ++i) {
        const std::string spaced = std::string(1 + below(widest_gap), ' ') + words[i];
        if (lines.back().size() + spaced.size() > width || below(6) == 0) lines.emplace_back();
        lines.back() += spaced;
      }
    }
    return lines;
  }

  std::string damage(std::string text) {
    for (size_t edits = 1 + below(4); edits > 0; --edits) {
      text.replace(below(text.size() + 1), below(3),
                   one_of({"",     " ",     ".",        "'",           "(",    ")",
                           ":",    "==",    "\n",       "\n      -",   "*>",   "\t",
                           "9",    "\xC3",  " COPY M ", " 88 ",        " 66 ", " TYPEDEF ",
                           " OF ", " NOT ", ";",        times(60, " ")}));
    }
    return text;
  }

  std::mt19937 random_{1959};
  std::vector<std::vector<std::string>> sentences_;
  std::string expected_;
};

TEST_F(Property, StandardCardsReadTheSameUnderAuto) {
  CopybookOptions standard;
  standard.format = CopybookFormat::Standard;
  for (int round = 0; round < kRounds; ++round) {
    make_record();
    const std::string tag = one_of({"", "number", "FIX017", "JB", "7.2"});
    const std::string label = one_of({"", "number", "PAYROLL", "PAY00100"});
    std::string text;
    int number = 0;
    for (const std::string& line : wrap(65, 30)) {
      const std::string serial = std::to_string(100'000'000 + 100 * ++number).substr(1);
      std::string card = tag == "number" ? serial.substr(2) : tag;
      card.resize(6, ' ');
      if (below(5) == 0) text += card + "* 05 OLD PIC X.\n";
      card += " " + line;
      card.resize(72, ' ');
      text += concat(card, label == "number" ? serial : label, '\n');
    }
    ASSERT_EQ(read(text, standard), expected_) << text;
    ASSERT_EQ(read(text), expected_) << text;
  }
}

TEST_F(Property, ShiftedAndLongLinesLoseNothing) {
  for (int round = 0; round < kRounds; ++round) {
    make_record();
    const std::string indent(below(12), ' ');
    std::string text;
    for (const std::string& line : wrap(120, 1 + below(40))) {
      if (below(5) == 0) text += indent + "* 05 OLD PIC X.\n";
      text += concat(indent, line, '\n');
    }
    if (below(2) == 0) text.resize(text.size() - 2);  // without the final period
    ASSERT_EQ(read(text), expected_) << text;
  }
}

TEST_F(Property, DamagedCopybooksGiveATreeOrAnErrorWithItsPlace) {
  for (int round = 0; round < kRounds; ++round) {
    make_record();
    const std::string text =
        damage(join(wrap(80, 3), "\n") + " COPY M REPLACING LEADING ==A== BY ==B==.");
    const std::string result =
        read(text, {}, {{"M", damage("05 A1 PIC X(2). 88 A2 VALUE 'A' THRU X'C1'.")}});
    ASSERT_TRUE(!result.starts_with("error: ") || has(result, "line ", "column ")) << text;
  }
}

TEST_F(Property, DamagedRulesParseOrBlameTheOption) {
  for (int round = 0; round < kRounds; ++round) {
    const std::string text =
        damage("A WHEN B.C(1)(2:3) >= 1.5 OR NOT (D = X'00' OR 'E'); SKIP WHEN OTHER");
    const std::string result = outcome([&] { return concat("rules: ", parse_rules(text).size()); });
    ASSERT_TRUE(result.starts_with("rules: ") || has(result, "option: ", "column ")) << text;
  }
}

}  // namespace
}  // namespace cobol_fdw::copybook
