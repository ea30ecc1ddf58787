#include "cobol_fdw/copybook/entry.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {

Error error_at(const TextPosition& position, std::string message, ErrorKind kind) {
  Error error(kind, std::move(message));
  if (position.source) {
    error.context =
        concat("line ", position.line, ", column ", position.column, " of ", *position.source);
  }
  return error;
}

std::string excerpt(std::string_view text) {
  size_t length = 80;
  if (text.size() <= length) return quote(text);
  while (length > 0 && !begins_character(text[length])) --length;
  return quote(concat(text.substr(0, length), "..."));
}

std::string item_name(const Entry& entry) {
  return concat("item ", excerpt(entry.name.empty() ? "FILLER" : entry.name));
}

Error item_error(const Entry& entry, std::string_view what, ErrorKind kind) {
  return error_at(entry.position, concat(item_name(entry), " ", what), kind);
}

}  // namespace cobol_fdw::copybook
