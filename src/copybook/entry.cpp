#include "cobol_fdw/copybook/entry.hpp"

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::copybook {

Error error_at(const Position& position, std::string message, ErrorKind kind) {
  Error error(kind, std::move(message));
  if (position.source) {
    error.context =
        concat("line ", position.line, ", column ", position.column, " of ", *position.source);
  }
  return error;
}

}  // namespace cobol_fdw::copybook
