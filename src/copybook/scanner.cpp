#include "cobol_fdw/copybook/scanner.hpp"

#include <charconv>
#include <utility>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/copybook/literal.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

// The length of the character that a text begins with if it shows nothing, or else 0.
size_t blank_length(std::string_view text) {
  if (!text.empty() && kSpaces.find(text[0]) != std::string_view::npos) return 1;
  return std::max(other_space_length(text), invisible_length(text));
}

// The letters, digits and hyphens that a text begins with.
std::string_view leading_word(std::string_view text) {
  size_t end = 0;
  while (end < text.size() && is_name_character(text[end]) && blank_length(text.substr(end)) == 0) {
    ++end;
  }
  return text.substr(0, end);
}

}  // namespace

Scanner::Scanner(std::string_view text, std::string_view option) : text_(text), option_(option) {
  if (text.size() > kMaxCopybookBytes) {
    throw error(concat("value is longer than the limit of ", kMaxCopybookBytes >> 20, " MiB"),
                ErrorKind::LimitExceeded);
  }
  advance(0);
}

void Scanner::advance(size_t length) {
  check_interrupts();
  at_ += length;
  while (const size_t blank = blank_length(rest())) at_ += blank;
}

// A name may hold unreplaced tags. A (TAG) differs from a name in parentheses by touching the
// rest of its name.
size_t Scanner::name_length() const {
  const std::string_view text = rest();
  size_t end = 0;
  while (true) {
    end += leading_word(text.substr(end)).size();
    const size_t tag = tag_length(text.substr(end));
    if (tag == 0) return end;
    if (end == 0 && text[0] == '(') {
      const std::string_view next = leading_word(text.substr(tag));
      const bool is_alone = next.empty() && tag_length(text.substr(tag)) == 0;
      if (is_alone || is_one_of(next, "AND", "OR")) return 0;
    }
    end += tag;
  }
}

bool Scanner::accept_word(std::string_view word) {
  if (!same_word(rest().substr(0, word.size()), word)) return false;
  const std::string_view after = rest().substr(word.size());
  if (!leading_word(after).empty() || after.starts_with(':')) return false;
  advance(word.size());
  return true;
}

bool Scanner::accept_symbol(std::string_view symbol) {
  if (!rest().starts_with(symbol) || (symbol == "(" && name_length() > 0)) return false;
  advance(symbol.size());
  return true;
}

std::optional<Literal> Scanner::simple_literal() {
  const std::string_view text = rest();
  if (begins_literal(text)) {
    const size_t length = literal_length(text);
    if (length == 0) throw Error(ErrorKind::Copybook, "literal is not closed");
    Literal literal = quoted_literal(text.substr(0, length));
    advance(length);
    return literal;
  }
  size_t length = text.starts_with('+') ? 1 : 0;
  length += leading_word(text.substr(length)).size();
  if (text.substr(length).starts_with('.') && is_digits(text.substr(length + 1, 1))) {
    length += 1 + leading_word(text.substr(length + 1)).size();
    if (upper(text[length - 1]) == 'E' && text.substr(length).starts_with('+')) {
      length += 1 + leading_word(text.substr(length + 1)).size();
    }
  }
  std::optional<Literal> literal = word_literal(text.substr(0, length));
  if (literal) advance(length);
  return literal;
}

std::optional<Literal> Scanner::accept_literal() {
  const size_t start = at_;
  try {
    const bool is_repeated = accept_word("ALL");
    std::optional<Literal> literal = simple_literal();
    if (!literal) return_to(start);
    return literal && is_repeated ? repeated(std::move(*literal)) : literal;
  } catch (Error& failure) {
    return_to(start);
    throw error(failure.message).with_detail(std::move(failure.detail));
  }
}

std::string Scanner::name() {
  const size_t length = std::max(name_length(), tag_length(rest()));
  const std::string_view word = rest().substr(0, length);
  if (!is_data_name(word)) throw expected("a name");
  advance(length);
  return to_upper(word);
}

uint32_t Scanner::position_number() {
  const std::string_view digits = leading_word(rest());
  uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (!is_digits(digits) || number == 0) throw expected("a whole number from 1 to 4294967295");
  advance(digits.size());
  return number;
}

// Subscripts, as (2, 1), (2 1) or (2)(1), and then perhaps a substring.
void Scanner::read_parentheses(Reference& reference) {
  while (!reference.substring && accept_symbol("(")) {
    const uint32_t first = position_number();
    if (accept_symbol(":")) {
      reference.substring = {first, std::nullopt};
      if (!rest().starts_with(')')) reference.substring->length = position_number();
    } else {
      reference.subscripts.push_back(first);
      while (accept_symbol(",") || is_digits(rest().substr(0, 1))) {
        reference.subscripts.push_back(position_number());
      }
    }
    if (!accept_symbol(")")) throw expected("a closing parenthesis");
  }
}

Reference Scanner::reference() {
  Reference reference;
  reference.name = name();
  read_parentheses(reference);
  while (!reference.substring && accept_symbol(".")) {
    reference.qualifiers.push_back(std::exchange(reference.name, name()));
    read_parentheses(reference);
  }
  std::reverse(reference.qualifiers.begin(), reference.qualifiers.end());
  while (accept_word("OF") || accept_word("IN")) reference.qualifiers.push_back(name());
  // After both A(1) and OF B(2), the order of the subscripts would be a guess.
  if (reference.subscripts.empty()) read_parentheses(reference);
  return reference;
}

Error Scanner::error(std::string_view message, ErrorKind kind) const {
  const std::string_view before = text_.substr(0, at_);
  const TextPosition position{
      std::make_shared<const std::string>(concat("option ", quote(option_))),
      static_cast<uint32_t>(1 + std::count(before.begin(), before.end(), '\n')),
      static_cast<uint32_t>(1 + count_characters(before.substr(before.rfind('\n') + 1)))};
  return error_at(position, concat("invalid value for option ", quote(option_), ": ", message),
                  kind);
}

Error Scanner::expected(std::string_view what) const {
  const std::string_view word = rest().substr(0, rest().find_first_of(kSpaces));
  return error(concat("expected ", what, ", but found ", at_end() ? "the end" : excerpt(word)));
}

}  // namespace cobol_fdw::copybook
