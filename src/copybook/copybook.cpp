// The steps from a copybook's bytes to its tree of entries.

#include "cobol_fdw/copybook/copybook.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/clauses.hpp"
#include "cobol_fdw/copybook/copy.hpp"

namespace cobol_fdw::copybook {

std::vector<Entry> parse_copybook(const SourceText& source, const CopybookOptions& options,
                                  const MemberReader& read_member) {
  ParseContext context(ErrorKind::Copybook);
  const Tokens tokens = expand(source, options, read_member, context);
  Cursor cursor(tokens, context);
  OperandReader operands(cursor, options.decimal_point);
  std::vector<Entry> entries = read_tree(cursor, operands);
  if (entries.empty()) {
    throw cursor.error(cursor.peek(), "copybook describes no data item")
        .with_hint(tokens.size() == 1 ? "If it has more than comments, check its line ends and the "
                                        "options copybook_format and copybook_encoding."
                                      : "");
  }
  return entries;
}

Entry parse_picture_option(std::string_view text, const CopybookOptions& options) {
  ParseContext context(ErrorKind::OptionValue);
  const Tokens tokens = context.tokenize_option(text, "picture");
  Cursor cursor(tokens, context);
  OperandReader operands(cursor, options.decimal_point);
  Description description;
  Entry& entry = description.entry;
  entry.position = context.position_of(cursor.peek());
  if (!clause_of(cursor.peek().text) && !cursor.peek().is("FORMAT")) {
    entry.picture = operands.picture(entry);
  }
  read_clauses(cursor, operands, description);
  cursor.end_sentence();
  if (!cursor.at_end()) throw cursor.expected("nothing after the period");
  if (entry.occurs || entry.redefines || description.is_typedef || description.type != nullptr ||
      description.length_usage) {
    throw cursor.error(tokens.front(), concat("invalid value for option ", quote("picture")))
        .with_hint("Give a picture, a usage and a sign, such as '9(4) COMP-6'.");
  }
  return std::move(entry);
}

void check_replacing(std::string_view operands) {
  ParseContext context(ErrorKind::OptionValue);
  parse_replacing_option(operands, context);
}

}  // namespace cobol_fdw::copybook
