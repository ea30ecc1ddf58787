#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/copybook/tokens.hpp"

// The statements that rewrite a copybook's text before its entries are read.
namespace cobol_fdw::copybook {

// The operands of a REPLACING phrase or a REPLACE statement.
class Replacing {
 public:
  // Reads up to the end of the sentence.
  explicit Replacing(Cursor& cursor);

  // Rewrites the tokens from an index on.
  void apply(Tokens& tokens, size_t first) const;

 private:
  enum class Part { Whole, Leading, Trailing };

  // Both sides are text words: tokens that are cut at colons and parentheses.
  struct Operand {
    Part part = Part::Whole;
    Tokens from;
    Tokens to;
  };

  const Operand* first_match(std::span<const Token> words) const;
  bool matches(const Operand& operand, std::span<const Token> words) const;
  void replace(const Operand& operand, std::span<const Token> words, Tokens& out) const;

  ParseContext& context_;
  std::vector<Operand> operands_;
  // Indexes into operands_, in rising order: of whole words by the first of them, and of the rest.
  std::unordered_map<std::string, std::vector<size_t>> by_first_word_;
  std::vector<size_t> partial_;
};

// The value of the option `replacing`.
Replacing parse_replacing_option(std::string_view operands, ParseContext& context);

// A copybook's tokens after COPY, REPLACE and the option `replacing`.
Tokens expand(const SourceText& source, const CopybookOptions& options,
              const MemberReader& read_member, ParseContext& context);

}  // namespace cobol_fdw::copybook
