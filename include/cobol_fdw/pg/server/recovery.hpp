#pragma once

#include <functional>

#include "cobol_fdw/pg/server/postgres.hpp"

// Going on after a server error, which is safe only once all that the failed code held is released.
namespace cobol_fdw::pg {

enum class Rollback {
  // Releases cache references, buffers and locks, which is all that the server's own scalar types
  // hold. It is allowed in a parallel query.
  Resources,
  // Releases anything, and so suits code that users have written.
  Subtransaction,
};

// From C++. Calls server-style code for the rows from 0 to `count`. Where that raises an error,
// `failed` gets it after the rollback, and the next row follows unless it throws. The errors are
// copied to the current memory context.
void attempt_each(size_t count, Rollback rollback, const std::function<void(size_t)>& attempt,
                  const std::function<void(size_t, ErrorData*)>& failed);

// Whether an error only happened to strike while some code was at work, as a cancel does.
bool is_about_the_session(const ErrorData& error);

}  // namespace cobol_fdw::pg
