#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cobol_fdw/copybook/entry.hpp"

namespace cobol_fdw::copybook {

// Reads the words, symbols, references and literals in an option's value. Unlike a copybook, such
// a value has no margins, and needs no spaces around its symbols.
class Scanner {
 public:
  Scanner(std::string_view text, std::string_view option);

  bool at_end() const { return at_ == text_.size(); }

  // Each of these passes what it asks for, if that comes next.
  bool accept_word(std::string_view word);
  bool accept_symbol(std::string_view symbol);
  std::optional<Literal> accept_literal();

  Reference reference();

  // These save and restore the position, for looking ahead.
  size_t mark() const { return at_; }
  void return_to(size_t mark) { at_ = mark; }

  // These errors point to what comes next in the text.
  Error error(std::string_view message, ErrorKind kind = ErrorKind::OptionValue) const;
  Error expected(std::string_view what) const;

 private:
  std::string_view rest() const { return text_.substr(at_); }
  void advance(size_t length);
  size_t name_length() const;
  std::optional<Literal> simple_literal();
  std::string name();
  uint32_t position_number();
  void read_parentheses(Reference& reference);

  std::string_view text_;
  std::string_view option_;
  size_t at_ = 0;  // never at a space
};

}  // namespace cobol_fdw::copybook
