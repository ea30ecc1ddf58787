#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/copybook/source.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {

struct Token {
  enum class Kind : uint8_t {
    Word,        // a name, reserved word, number or picture
    Literal,     // with its prefix and quotes
    Period,      // a separator period
    PseudoText,  // the delimiter ==
    Sql,         // the whole text of a DECLARE TABLE statement
    End,
  };

  std::string_view text;
  uint32_t source = 0;  // see ParseContext
  uint32_t line = 0;
  uint32_t column = 0;
  Kind kind = Kind::End;
  bool touches_previous = false;  // no space comes before it

  bool is_word() const { return kind == Kind::Word; }

  template <typename... Words>
  bool is(const Words&... words) const {
    return is_word() && is_one_of(text, words...);
  }
};

using Tokens = std::vector<Token>;

// What lasts while one copybook is read: the text that tokens point to, the names of their
// sources, and the size that the copybook has grown to.
class ParseContext {
 public:
  // Syntax errors will be of this kind.
  explicit ParseContext(ErrorKind kind) : kind_(kind) {}

  Tokens tokenize(const SourceText& source, const CopybookOptions& options);
  Tokens tokenize_option(std::string_view value, std::string_view option);

  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  // Counts bytes towards the limit on a copybook's size.
  void grow(size_t bytes);

  // Counts the work of REPLACING, which is the product of two sizes at worst.
  void compare(size_t bytes);

  // The compiler options of all the members read so far.
  const CompilerOptions& compiler_options() const { return compiler_options_; }

  TextPosition position_of(const Token& token) const;
  Error error(const Token& token, std::string message) const;

 private:
  Tokens tokenize(Code code, SourceName name);

  ErrorKind kind_;
  std::deque<std::string> texts_;
  std::vector<SourceName> sources_;
  CompilerOptions compiler_options_;
  size_t size_ = 0;
  size_t compared_ = 0;
};

// Reads tokens in order. The last must be of kind End, and is never passed.
class Cursor {
 public:
  Cursor(std::span<const Token> tokens, ParseContext& context)
      : tokens_(tokens), context_(context) {}

  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& next();

  size_t mark() const { return at_; }
  void go_back(size_t mark) { at_ = mark; }

  bool at(Token::Kind kind) const { return peek().kind == kind; }
  bool at_end() const { return at(Token::Kind::End); }
  bool at_sentence_end() const {
    return at(Token::Kind::Period) || at(Token::Kind::Sql) || at_end();
  }

  // Passes the next token if it is one of these words.
  template <typename... Words>
  bool accept(const Words&... words) {
    if (!peek().is(words...)) return false;
    next();
    return true;
  }

  void expect(std::string_view word);

  // Passes a period, which the last sentence may lack.
  void end_sentence();

  // An error that says that the next token is not what the syntax asks for.
  Error expected(std::string_view what) const;
  Error error(const Token& token, std::string message) const {
    return context_.error(token, std::move(message));
  }

  ParseContext& context() const { return context_; }

 private:
  std::span<const Token> tokens_;
  ParseContext& context_;
  size_t at_ = 0;
};

}  // namespace cobol_fdw::copybook
