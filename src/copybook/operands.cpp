// Names, numbers, pictures and literals in clauses, and the constants that may stand for them.

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/clauses.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/copybook/literal.hpp"

namespace cobol_fdw::copybook {
namespace {

constexpr Int128 kLargestCount = UINT32_MAX;

bool is_whole(const Literal& literal) {
  return literal.kind == Literal::Kind::Number && literal.number.scale == 0 &&
         literal.number.unscaled >= 0;
}

// Runs a parser whose errors have no position, and gives them that of a token.
template <typename Parse>
auto placed_at(const Token& token, const Cursor& cursor, Parse parse) {
  try {
    return parse();
  } catch (Error& error) {
    const Error place = cursor.error(token, "");
    if (error.kind == ErrorKind::Copybook) error.kind = place.kind;
    error.context = place.context;
    throw;
  }
}

}  // namespace

std::string OperandReader::name() {
  if (!cursor_.peek().is_word() || !is_data_name(cursor_.peek().text)) {
    throw cursor_.expected("a name");
  }
  return to_upper(cursor_.next().text);
}

Reference OperandReader::qualified_name() {
  Reference reference;
  reference.name = name();
  while (cursor_.accept("OF", "IN")) reference.qualifiers.push_back(name());
  return reference;
}

const Literal* OperandReader::find_constant(std::string_view name, const Token& place) const {
  const auto found = constants_.find(to_upper(name));
  if (found == constants_.end()) return nullptr;
  if (!found->second) {
    throw cursor_.error(place, concat("cannot work out the value of constant ", excerpt(name)))
        .with_detail("A constant must be a literal, or simple arithmetic on whole numbers.");
  }
  cursor_.context().grow(found->second->text.size());
  return &*found->second;
}

std::optional<Literal> OperandReader::simple_literal() {
  const Token& token = cursor_.peek();
  if (cursor_.at(Token::Kind::Literal)) {
    check_characters(token.text, cursor_.context().position_of(token));
  }
  std::optional<Literal> literal = placed_at(token, cursor_, [&]() -> std::optional<Literal> {
    if (cursor_.at(Token::Kind::Literal)) return quoted_literal(token.text);
    return word_literal(token.text, decimal_point_ == DecimalPoint::Comma ? ',' : '.');
  });
  if (!literal) {
    const Literal* constant = find_constant(token.text, token);
    if (constant == nullptr) return std::nullopt;
    literal = *constant;
  }
  cursor_.next();
  return literal;
}

Literal OperandReader::literal() {
  const Token& start = cursor_.peek();
  const bool is_repeated = cursor_.accept("ALL");
  std::optional<Literal> value = simple_literal();
  if (!value) {
    Error error = cursor_.expected("a literal");
    if (!decimal_point_ && cursor_.peek().text.find(',') != std::string_view::npos) {
      error.hint =
          "Set the option decimal_point to 'comma' if the comma is a decimal point, or to 'period' "
          "if it separates values.";
    }
    throw Error(std::move(error));
  }
  while (value->kind != Literal::Kind::Number && cursor_.accept("&")) {
    const Token& token = cursor_.peek();
    const std::optional<Literal> more = simple_literal();
    if (!more || more->kind != value->kind) {
      throw cursor_.error(token, "& must join two literals of the same kind");
    }
    value->text += more->text;
  }
  return is_repeated ? placed_at(start, cursor_, [&] { return repeated(*value); }) : *value;
}

std::vector<Literal> OperandReader::literals() {
  const Token& token = cursor_.peek();
  if (!token.is_word() || token.text.find(',') == std::string_view::npos ||
      decimal_point_ == DecimalPoint::Comma) {
    return {literal()};
  }
  std::vector<Literal> values;
  const bool is_list = placed_at(token, cursor_, [&] {
    if (!decimal_point_ && word_literal(token.text, ',')) return false;  // 1,5 would be a guess
    for (const std::string& word : split_list(token.text)) {
      check_interrupts();
      std::optional<Literal> value = word_literal(word);
      if (!value) return false;
      values.push_back(std::move(*value));
    }
    return true;
  });
  if (!is_list) return {literal()};
  cursor_.next();
  return values;
}

std::shared_ptr<const Literal> OperandReader::initial_value() {
  const size_t start = cursor_.mark();
  try {
    auto value = std::make_shared<const Literal>(literal());
    if (!cursor_.peek().is("&")) return value;
  } catch (const Error& error) {
    if (error.kind == ErrorKind::LimitExceeded) throw;
  }
  cursor_.go_back(start);
  cursor_.accept("ALL");
  do {
    const Token& token = cursor_.peek();
    if (!cursor_.at(Token::Kind::Literal) && (!token.is_word() || clause_of(token.text))) {
      throw cursor_.expected("a literal");
    }
    cursor_.next();
  } while (cursor_.accept("&"));
  return nullptr;
}

uint32_t OperandReader::whole_number() {
  const Token& token = cursor_.peek();
  const std::optional<Literal> value = simple_literal();
  if (!value) throw cursor_.expected("a whole number");
  if (!is_whole(*value)) {
    throw cursor_.error(token, concat(excerpt(token.text), " is not a whole number of 0 or more"));
  }
  // Every larger count is past the limit on a record's size too.
  return static_cast<uint32_t>(std::min(value->number.unscaled, kLargestCount));
}

std::string OperandReader::with_constants(std::string_view picture, const Token& place) const {
  std::string text;
  while (!picture.empty()) {
    const size_t length = picture[0] == '(' ? tag_length(picture) : 0;
    const Literal* constant =
        length > 0 ? find_constant(picture.substr(1, length - 2), place) : nullptr;
    if (constant != nullptr && is_whole(*constant)) {
      text += concat('(', to_string(constant->number), ')');
      picture.remove_prefix(length);
    } else {
      text += picture[0];
      picture.remove_prefix(1);
    }
  }
  return text;
}

Picture OperandReader::picture(const Entry& entry) {
  if (!cursor_.peek().is_word()) throw cursor_.expected("a picture");
  const Token& token = cursor_.next();
  std::string text(token.text);
  // Spaces around a repeat, as in X (10), can mean nothing else.
  while (cursor_.peek().is_word() &&
         (text.ends_with('(') || cursor_.peek().text[0] == '(' || cursor_.peek().text[0] == ')')) {
    text += cursor_.next().text;
  }
  if (!constants_.empty()) text = with_constants(text, token);
  try {
    return placed_at(token, cursor_, [&] { return parse_picture(text, decimal_point_); });
  } catch (Error& error) {
    if (!entry.name.empty()) error.context = concat(item_name(entry), " at ", error.context);
    throw;
  }
}

// Compilers disagree on whether * and / bind more tightly here, so such sums have no value.
std::optional<Literal> OperandReader::constant_value() {
  const auto operand = [&]() -> std::optional<Literal> {
    if (!is_text(cursor_.peek().text)) return std::nullopt;
    const auto known = constants_.find(to_upper(cursor_.peek().text));
    return known != constants_.end() && !known->second ? std::nullopt : simple_literal();
  };
  const auto is_count = [](const std::optional<Literal>& literal) {
    return literal && is_whole(*literal) && literal->number.unscaled <= kLargestCount;
  };
  std::optional<Literal> value = operand();
  for (bool has_sum = false; is_count(value) && cursor_.peek().is("+", "-", "*", "/");) {
    const char operation = cursor_.next().text[0];
    const std::optional<Literal> right = operand();
    const bool is_sum = operation == '+' || operation == '-';
    if (!is_count(right) || (has_sum && !is_sum)) return std::nullopt;
    has_sum = is_sum;
    const Int128 a = value->number.unscaled;
    const Int128 b = right->number.unscaled;
    if (operation == '/' && b == 0) return std::nullopt;
    const Int128 result = is_sum             ? a + (operation == '+' ? b : -b)
                          : operation == '*' ? a * b
                                             : a / b;
    value = word_literal(to_string(Decimal{result}));
  }
  return cursor_.at_sentence_end() ? value : std::nullopt;
}

void OperandReader::define_constant(const std::string& name) {
  std::optional<Literal> value = constant_value();
  while (!cursor_.at_sentence_end()) {
    // An entry that follows without a period must not vanish with the rest of the expression.
    const bool at_entry = is_digits(cursor_.peek().text) && cursor_.peek(1).is_word() &&
                          is_data_name(cursor_.peek(1).text) &&
                          !cursor_.peek(1).is("-", "AND", "OR");
    if (at_entry) throw cursor_.expected("a period");
    cursor_.next();
  }
  constants_[name] = std::move(value);
}

}  // namespace cobol_fdw::copybook
