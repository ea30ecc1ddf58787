#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "cobol_fdw/copybook/entry.hpp"

// COBOL conditions, as level 88 entries and the options `rules` and `null_when` hold them.
namespace cobol_fdw::copybook {

enum class Relation { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };

// Whether a relation holds between two things whose order is negative, zero or positive.
inline bool holds(Relation relation, int order) {
  constexpr unsigned kAccepted[] = {0b010, 0b101, 0b001, 0b011, 0b100, 0b110};
  const int outcome = 1 + static_cast<int>(order > 0) - static_cast<int>(order < 0);
  return ((kAccepted[static_cast<size_t>(relation)] >> outcome) & 1) != 0;
}

struct Condition {
  enum class Kind {
    Comparison,  // subject, relation, object; IS POSITIVE, NEGATIVE and ZERO compare with 0
    IsNumeric,   // subject
    Name,        // subject is a level 88 name
    Not,         // one operand
    And,         // two or more operands, so that a long chain does not nest
    Or,
  };

  Kind kind = Kind::Name;
  Reference subject;
  Relation relation = Relation::Equal;
  std::variant<Literal, Reference> object;
  // The comparison is a sign test, or asks what is above or below zero, so it needs a number.
  bool tests_sign = false;
  std::vector<Condition> operands;
};

// VIEW WHEN condition.
struct Rule {
  std::optional<Reference> view;       // none for SKIP
  std::optional<Condition> condition;  // none for OTHER
};

// These read the value of the named option, and throw ErrorKind::OptionValue with its line and
// column. They look at syntax alone, so they serve the validator too.
Condition parse_condition(std::string_view text, std::string_view option);
std::vector<Rule> parse_rules(std::string_view text);
Reference parse_reference(std::string_view text, std::string_view option);

// A view in the option `parent`, which is a list or a tree: A, B or A (B (C, D), E).
struct ParentName {
  Reference view;
  std::optional<size_t> above;  // the index of the view in whose parentheses it stands
};
std::vector<ParentName> parse_parents(std::string_view text);

// What a level 88 entry's values ask of its item.
Condition condition_of(const std::vector<ValueRange>& values, const Reference& item);

// Spells a reference as COBOL does, for messages: YY OF CLOSED(2).
std::string to_string(const Reference& reference);

}  // namespace cobol_fdw::copybook
