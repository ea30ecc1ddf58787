#include "cobol_fdw/copybook/condition.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/literal.hpp"
#include "cobol_fdw/copybook/scanner.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

using Kind = Condition::Kind;

struct RelationFacts {
  std::string_view symbol;
  Relation relation;
  Relation opposite;  // under NOT
  Relation mirror;    // with its operands swapped
};

// Longer symbols come before those that they begin with.
constexpr RelationFacts kRelations[] = {
    {"<=", Relation::LessOrEqual, Relation::Greater, Relation::GreaterOrEqual},
    {">=", Relation::GreaterOrEqual, Relation::Less, Relation::LessOrEqual},
    {"<>", Relation::NotEqual, Relation::Equal, Relation::NotEqual},
    {"!=", Relation::NotEqual, Relation::Equal, Relation::NotEqual},
    {"<", Relation::Less, Relation::GreaterOrEqual, Relation::Greater},
    {">", Relation::Greater, Relation::LessOrEqual, Relation::Less},
    {"=", Relation::Equal, Relation::NotEqual, Relation::Equal},
};

const RelationFacts& facts_of(Relation relation) {
  return *std::find_if(std::begin(kRelations), std::end(kRelations),
                       [&](const RelationFacts& facts) { return facts.relation == relation; });
}

Condition about(Kind kind, Reference subject) {
  Condition condition;
  condition.kind = kind;
  condition.subject = std::move(subject);
  return condition;
}

Condition comparison(Reference subject, Relation relation,
                     std::variant<Literal, Reference> object) {
  Condition condition = about(Kind::Comparison, std::move(subject));
  condition.relation = relation;
  condition.object = std::move(object);
  return condition;
}

Condition combination(Kind kind, std::vector<Condition> operands) {
  if (operands.size() == 1 && kind != Kind::Not) return std::move(operands.front());
  Condition condition;
  condition.kind = kind;
  condition.operands = std::move(operands);
  return condition;
}

Condition negation(Condition operand) {
  std::vector<Condition> operands;
  operands.push_back(std::move(operand));
  return combination(Kind::Not, std::move(operands));
}

class ConditionParser {
 public:
  explicit ConditionParser(Scanner& scanner) : scanner_(scanner) {}

  Condition parse() {
    subject_.reset();
    return any_of(0);
  }

 private:
  // The depth counts the parentheses and NOTs around a part.
  Condition any_of(size_t depth) {
    std::vector<Condition> operands;
    do {
      operands.push_back(all_of(depth));
    } while (scanner_.accept_word("OR"));
    return combination(Kind::Or, std::move(operands));
  }

  Condition all_of(size_t depth) {
    std::vector<Condition> operands;
    do {
      operands.push_back(factor(depth));
    } while (scanner_.accept_word("AND"));
    return combination(Kind::And, std::move(operands));
  }

  Condition factor(size_t depth) {
    if (depth > kMaxConditionDepth) {
      throw scanner_.error(concat("condition is nested more than ", kMaxConditionDepth, " deep"),
                           ErrorKind::LimitExceeded);
    }
    if (subject_) {
      if (const auto relation = accept_relation()) return compare_subject(*relation, depth);
    }
    if (scanner_.accept_word("NOT")) return negation(factor(depth + 1));
    if (scanner_.accept_symbol("(")) return parenthesized(depth);
    if (std::optional<Literal> literal = scanner_.accept_literal()) {
      return after_literal(std::move(*literal));
    }
    return after_reference(scanner_.reference(), depth);
  }

  Condition parenthesized(size_t depth) {
    Condition condition = any_of(depth + 1);
    if (!scanner_.accept_symbol(")")) throw scanner_.expected("a closing parenthesis");
    return condition;
  }

  Condition after_literal(Literal literal) {
    if (const auto relation = accept_relation()) {
      subject_.reset();
      return as_written(scanner_.reference(), facts_of(*relation).mirror, std::move(literal));
    }
    if (!subject_) throw scanner_.expected("a comparison after the literal");
    return abbreviated(std::move(literal));
  }

  Condition after_reference(Reference reference, size_t depth) {
    if (const auto relation = accept_relation()) {
      subject_size_ = to_string(reference).size();
      subject_ = std::move(reference);
      return compare_subject(*relation, depth);
    }
    const size_t start = scanner_.mark();
    scanner_.accept_word("IS");
    const bool is_negated = scanner_.accept_word("NOT");
    if (scanner_.mark() == start && object_lists_ > 0 && subject_) {
      return abbreviated(std::move(reference));
    }

    subject_.reset();
    if (scanner_.accept_word("NUMERIC")) {
      Condition test = about(Kind::IsNumeric, std::move(reference));
      return is_negated ? negation(std::move(test)) : test;
    }
    if (const auto sign = accept_sign()) {
      Condition test =
          comparison(std::move(reference), is_negated ? facts_of(*sign).opposite : *sign,
                     *word_literal("ZERO"));
      test.tests_sign = true;
      return test;
    }
    if (scanner_.mark() != start) {
      throw scanner_.expected("a comparison, NUMERIC, POSITIVE, NEGATIVE or ZERO");
    }
    return about(Kind::Name, std::move(reference));
  }

  // What follows a relation: an object, or a list of them as in A = (1 OR 2).
  Condition compare_subject(Relation relation, size_t depth) {
    relation_ = relation;
    if (scanner_.accept_symbol("(")) {
      ++object_lists_;
      Condition list = parenthesized(depth);
      --object_lists_;
      return list;
    }
    if (std::optional<Literal> literal = scanner_.accept_literal()) {
      return abbreviated(std::move(*literal));
    }
    return abbreviated(scanner_.reference());
  }

  Condition abbreviated(std::variant<Literal, Reference> object) {
    written_out_ += subject_size_;
    if (written_out_ > kMaxCopybookBytes) {
      throw scanner_.error("condition is too long when its abbreviations are written out",
                           ErrorKind::LimitExceeded);
    }
    return as_written(*subject_, relation_, std::move(object));
  }

  // A comparison whose relation is the last that was read.
  Condition as_written(Reference subject, Relation relation,
                       std::variant<Literal, Reference> object) const {
    const Literal* literal = std::get_if<Literal>(&object);
    const bool is_zero = literal != nullptr && literal->kind == Literal::Kind::Number &&
                         literal->number.unscaled == 0;
    Condition condition = comparison(std::move(subject), relation, std::move(object));
    condition.tests_sign = is_zero && relation != Relation::Equal && relation != Relation::NotEqual;
    return condition;
  }

  std::optional<Relation> accept_sign() {
    if (scanner_.accept_word("POSITIVE")) return Relation::Greater;
    if (scanner_.accept_word("NEGATIVE")) return Relation::Less;
    for (const std::string_view zero : {"ZERO", "ZEROS", "ZEROES"}) {
      if (scanner_.accept_word(zero)) return Relation::Equal;
    }
    return std::nullopt;
  }

  bool accept_or_equal() {
    const size_t start = scanner_.mark();
    if (scanner_.accept_word("OR") && scanner_.accept_word("EQUAL")) {
      scanner_.accept_word("TO");
      return true;
    }
    scanner_.return_to(start);
    return false;
  }

  std::optional<Relation> accept_plain_relation() {
    for (const RelationFacts& facts : kRelations) {
      if (scanner_.accept_symbol(facts.symbol)) return facts.relation;
    }
    if (scanner_.accept_word("EQUAL") || scanner_.accept_word("EQUALS")) {
      scanner_.accept_word("TO");
      return Relation::Equal;
    }
    const bool is_greater = scanner_.accept_word("GREATER");
    if (!is_greater && !scanner_.accept_word("LESS")) return std::nullopt;
    scanner_.accept_word("THAN");
    if (accept_or_equal()) return is_greater ? Relation::GreaterOrEqual : Relation::LessOrEqual;
    return is_greater ? Relation::Greater : Relation::Less;
  }

  std::optional<Relation> accept_relation() {
    const size_t start = scanner_.mark();
    scanner_.accept_word("IS");
    const bool is_negated = scanner_.accept_word("NOT");
    const std::optional<Relation> relation = accept_plain_relation();
    if (!relation) scanner_.return_to(start);
    return relation && is_negated ? facts_of(*relation).opposite : relation;
  }

  Scanner& scanner_;
  // The last subject and relation, which an abbreviated condition leaves out.
  std::optional<Reference> subject_;
  Relation relation_ = Relation::Equal;
  size_t subject_size_ = 0;
  size_t written_out_ = 0;
  size_t object_lists_ = 0;  // how many are open; in one, a name is an object
};

// Passes a word only if it is all that is left of a part of a rule, since items may bear its name.
template <typename AtPartEnd>
bool accept_lone_word(Scanner& scanner, std::string_view word, AtPartEnd at_part_end) {
  const size_t start = scanner.mark();
  const bool is_word = scanner.accept_word(word);
  const size_t end = scanner.mark();
  const bool is_lone = is_word && at_part_end();
  scanner.return_to(is_lone ? end : start);
  return is_lone;
}

// Where the next name of a tree of views ends. The parentheses of a (TAG) that a hyphen joins to
// the rest of a name are part of that name.
size_t end_of_view(std::string_view text, size_t start) {
  size_t end = start;
  while ((end = text.find_first_of(",()", end)) != std::string_view::npos) {
    const size_t tag = text[end] == '(' ? tag_length(text.substr(end)) : 0;
    const bool is_joined =
        (end > 0 && text[end - 1] == '-') || text.substr(end + tag).starts_with('-');
    if (tag == 0 || !is_joined) return end;
    end += tag;
  }
  return text.size();
}

}  // namespace

Condition parse_condition(std::string_view text, std::string_view option) {
  Scanner scanner(text, option);
  Condition condition = ConditionParser(scanner).parse();
  if (!scanner.at_end()) throw scanner.expected("AND, OR or the end of the condition");
  return condition;
}

std::vector<Rule> parse_rules(std::string_view text) {
  Scanner scanner(text, "rules");
  ConditionParser conditions(scanner);
  const auto end_rule = [&] { return scanner.accept_symbol(";") || scanner.at_end(); };
  std::vector<Rule> rules;
  do {
    Rule& rule = rules.emplace_back();
    if (!accept_lone_word(scanner, "SKIP", [&] { return scanner.accept_word("WHEN"); })) {
      rule.view = scanner.reference();
    }
    if (!scanner.accept_word("WHEN")) throw scanner.expected("WHEN");
    if (!accept_lone_word(scanner, "OTHER", end_rule)) rule.condition = conditions.parse();
    if (!end_rule()) throw scanner.expected("AND, OR or a semicolon");
  } while (!scanner.at_end());
  return rules;
}

Reference parse_reference(std::string_view text, std::string_view option) {
  Scanner scanner(text, option);
  Reference reference = scanner.reference();
  if (!scanner.at_end()) throw scanner.expected("the end of the name");
  return reference;
}

std::vector<ParentName> parse_parents(std::string_view text) {
  const auto invalid = [](std::string_view why) {
    return Error(ErrorKind::OptionValue, concat("invalid value for option \"parent\": ", why))
        .with_hint("Write a list such as \"A, B\", or a tree such as \"A (B (C), D)\".");
  };
  std::vector<ParentName> names;
  std::optional<size_t> above;
  size_t depth = 0;
  for (size_t at = 0;; ++at) {
    const size_t end = end_of_view(text, at);
    names.push_back({parse_reference(text.substr(at, end - at), "parent"), above});
    for (at = end; at < text.size() && text[at] == ')'; --depth) {
      if (!above) throw invalid("a parenthesis is closed that is not open");
      above = names[*above].above;
      at = std::min(text.find_first_not_of(" \t\r\n", at + 1), text.size());
    }
    if (at == text.size()) break;
    if (text[at] == ',') continue;
    if (at != end) throw invalid("a comma must follow a closing parenthesis");
    if (++depth > kMaxConditionDepth) {
      throw Error(ErrorKind::LimitExceeded,
                  concat("option \"parent\" is nested more than ", kMaxConditionDepth, " deep"));
    }
    above = names.size() - 1;
  }
  if (above) throw invalid("a parenthesis is not closed");
  return names;
}

Condition condition_of(const std::vector<ValueRange>& values, const Reference& item) {
  std::vector<Condition> alternatives;
  alternatives.reserve(values.size());
  for (const ValueRange& range : values) {
    alternatives.push_back(
        range.high ? combination(Kind::And, {comparison(item, Relation::GreaterOrEqual, range.low),
                                             comparison(item, Relation::LessOrEqual, *range.high)})
                   : comparison(item, Relation::Equal, range.low));
  }
  return combination(Kind::Or, std::move(alternatives));
}

std::string to_string(const Reference& reference) {
  std::string text = reference.name;
  for (const std::string& qualifier : reference.qualifiers) text += concat(" OF ", qualifier);
  for (size_t i = 0; i < reference.subscripts.size(); ++i) {
    text += concat(i == 0 ? "(" : ", ", reference.subscripts[i]);
  }
  if (!reference.subscripts.empty()) text += ')';
  if (const auto& part = reference.substring) {
    text += concat('(', part->start, ':', part->length ? concat(*part->length) : "", ')');
  }
  return text;
}

}  // namespace cobol_fdw::copybook
