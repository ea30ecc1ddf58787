#pragma once

#include <optional>
#include <string_view>

#include "cobol_fdw/copybook/entry.hpp"

// Literals, as copybooks and conditions both write them. Errors have no position, which the
// caller adds.
namespace cobol_fdw::copybook {

// Whether a text begins with a quote, or with a prefix such as X and a quote.
bool begins_literal(std::string_view text);

// The length of the literal that a text begins with, or 0 if its line does not close it.
size_t literal_length(std::string_view text);

// The value of a whole quoted literal.
Literal quoted_literal(std::string_view text);

// The value of a number or a figurative constant; nothing for any other word.
std::optional<Literal> word_literal(std::string_view word, char decimal_point = '.');

// The value of ALL followed by a literal.
Literal repeated(Literal literal);

}  // namespace cobol_fdw::copybook
