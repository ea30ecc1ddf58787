#include "cobol_fdw/copybook/condition.hpp"

#include <gtest/gtest.h>

#include "cobol_fdw/base/bytes.hpp"
#include "test/unit/copybook/outline.hpp"

namespace cobol_fdw::copybook {
namespace {

std::string show(const Reference& reference) {
  return to_string(reference);
}

std::string show(const Literal& literal) {
  const std::string all = literal.repeated ? "all " : "";
  if (literal.kind == Literal::Kind::Number) return all + to_string(literal.number);
  if (literal.kind == Literal::Kind::Bytes) return all + "x" + to_hex(as_bytes(literal.text));
  return concat(all, '\'', literal.text, '\'');
}

std::string show(const Condition& condition) {
  using Kind = Condition::Kind;
  constexpr const char* kSymbols[] = {"=", "<>", "<", "<=", ">", ">="};
  if (condition.kind == Kind::Name) return show(condition.subject);
  if (condition.kind == Kind::IsNumeric) return show(condition.subject) + " numeric";
  if (condition.kind == Kind::Comparison) {
    return concat(show(condition.subject), kSymbols[static_cast<int>(condition.relation)],
                  std::visit([](const auto& object) { return show(object); }, condition.object));
  }
  std::vector<std::string> parts;
  parts.reserve(condition.operands.size());
  for (const Condition& operand : condition.operands) parts.push_back(show(operand));
  return concat(condition.kind == Kind::Not ? "!(" : "(",
                join(parts, condition.kind == Kind::And ? " & " : " | "), ")");
}

std::string condition(const std::string& text) {
  return outcome([&] { return show(parse_condition(text, "null_when")); });
}

std::string reference(const std::string& text) {
  return outcome([&] { return show(parse_reference(text, "field")); });
}

std::string rules(const std::string& text) {
  return outcome([&] {
    std::string out;
    for (const Rule& rule : parse_rules(text)) {
      out += concat(rule.view ? show(*rule.view) : "-", ": ",
                    rule.condition ? show(*rule.condition) : "-", ";");
    }
    return out;
  });
}

using Case = std::pair<const char*, const char*>;

TEST(Conditions, SpellRelationsInSymbolsAndWords) {
  const Case cases[] = {{"a=-1.5", "A=-1.5"},
                        {"A <> B", "A<>B"},
                        {"A IS NOT EQUAL TO 'x'", "A<>'x'"},
                        {"A NOT < +1", "A>=1"},
                        {"A greater than or equal to 1", "A>=1"},
                        {"A LESS 1", "A<1"},
                        {"1 < A", "A>1"},
                        {"A IS NOT NUMERIC", "!(A numeric)"},
                        {"A POSITIVE", "A>all 0"},
                        {"A NOT NEGATIVE", "A>=all 0"},
                        {"A IS ZERO", "A=all 0"},
                        {"A\u00A0=\tSPACES", "A=all ' '"},
                        {"A = x'c1F0'", "A=xC1F0"},
                        {"A = HIGH-VALUES", "A=all xFF"},
                        {"A = ALL 'ab'", "A=all 'ab'"},
                        {"1ST-A(1:2) = \"a;'\"", "1ST-A(1:2)='a;''"}};
  for (const auto& [text, meaning] : cases) EXPECT_EQ(condition(text), meaning) << text;
}

TEST(Conditions, CombineWithCobolsPrecedenceAndAbbreviations) {
  const Case cases[] = {{"A OR NOT B AND C OR D", "(A | (!(B) & C) | D)"},
                        {"NOT(A)AND(B OR C)", "(!(A) & (B | C))"},
                        {"(A)OR(T)-B", "(A | (T)-B)"},
                        {"A = 1 OR 2 OR IS-X", "(A=1 | A=2 | IS-X)"},
                        {"A > 1 AND < 5", "(A>1 & A<5)"},
                        {"A NOT = 1 AND 2", "(A<>1 & A<>2)"},
                        {"A = 1 OR NOT 2", "(A=1 | !(A=2))"},
                        {"A > 1 AND NOT > 5 OR 0", "((A>1 & A<=5) | A<=0)"},
                        {"A = (1 OR B)", "(A=1 | A=B)"},
                        {"A GREATER 1 OR EQUAL 0", "(A>1 | A=0)"},
                        {"NOT-A OR ORDER", "(NOT-A | ORDER)"}};
  for (const auto& [text, meaning] : cases) EXPECT_EQ(condition(text), meaning) << text;
}

TEST(Conditions, ThatAreMalformedAreRefusedWithTheirPlace) {
  for (const char* text : {"", "A =", "A = 'x", "A = X'F'", "(A", "A)", "A B", "1", "1 = 2", "A IS",
                           "A == 1", "A = 1 AND", "A = ALL ''"}) {
    EXPECT_HAS(condition(text), "option: ", "of option \"null_when\"");
  }
  EXPECT_HAS(condition("A = 1\n  OR ?"), "found \"?\"", "line 2, column 6");
}

TEST(Conditions, HaveALimitOnDepthButNotOnLength) {
  EXPECT_EQ(condition(times(64, "(") + "A" + times(64, ")")), "A");
  EXPECT_HAS(condition(times(65, "(") + "A" + times(65, ")")), "limit: ", "64 deep");
  EXPECT_HAS(condition(times(100'000, "NOT ")), "limit: ");
  EXPECT_HAS(condition(times(100'000, "A = (")), "limit: ");
  EXPECT_EQ(parse_condition("A = 0" + times(9'999, " OR 1"), "rules").operands.size(), 10'000U);
  EXPECT_HAS(condition(times(100'000, "A") + " = 0" + times(100, " OR 1")), "limit: ");
}

TEST(Conditions, ComeFromLevel88Values) {
  const Entry name = parse("01 A PIC 9. 88 B VALUE 1 3 THRU 5.")[0].children[0];
  EXPECT_EQ(show(condition_of(name.values, parse_reference("A", "field"))),
            "(A=1 | (A>=3 & A<=5))");
}

TEST(References, AreQualifiedAndSubscripted) {
  const Case cases[] = {{" yy of closed in rec ", "YY OF CLOSED OF REC"},
                        {"REC.CLOSED.YY", "YY OF CLOSED OF REC"},
                        {"CELL OF G (2 1)", "CELL OF G(2, 1)"},
                        {"ROW(2).CELL(1)", "CELL OF ROW(2, 1)"},
                        {"A(2,1)(3:)", "A(2, 1)(3:)"},
                        {"filler#2(1)", "FILLER#2(1)"},
                        {"INDEX(2)", "INDEX(2)"},
                        {":T:-A OF B-(T)", ":T:-A OF B-(T)"},
                        {"(T)A(1)", "(T)A(1)"},
                        {"(T)", "(T)"},
                        {"ZERO", "ZERO"}};
  for (const auto& [text, meaning] : cases) EXPECT_EQ(reference(text), meaning) << text;
  for (const char* text :
       {"", "12", "A(0)", "A(1", "A(1,)", "A(4294967296)", "A OF", "A.", "A B", "A(1:0)"}) {
    EXPECT_HAS(reference(text), "option: ", "of option \"field\"");
  }
}

TEST(Rules, PairViewsWithConditions) {
  EXPECT_EQ(rules("h when k = ';' ;\n P OF R WHEN K = 'P' OR 'R'; SKIP WHEN K = 0; T WHEN OTHER;"),
            "H: K=';';P OF R: (K='P' | K='R');-: K=0;T: -;");
  EXPECT_EQ(rules("SKIP OF R WHEN OTHER = 1"), "SKIP OF R: OTHER=1;");
  for (const char* text :
       {"", "A", "A WHEN", "A WHEN K = 1 B WHEN K = 2", "A WHEN K = 1; B WHEN 2"}) {
    EXPECT_HAS(rules(text), "option: ", "of option \"rules\"");
  }
}

}  // namespace
}  // namespace cobol_fdw::copybook
