#pragma once

#include <string>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/options/catalog.hpp"
#include "cobol_fdw/pg/server/guard.hpp"

// Who may read what. All of this is called from C++.
namespace cobol_fdw::pg {

class BoundTable;

// Throws unless the current user may set these options.
void check_may_set(Scope scope, const Settings& settings);

// Throws if a relative path needs the server's directory and the role has no USAGE on the server.
// Otherwise such a role loses the directory, so that no COPY statement can reach into it.
void confine_to_usable_directory(InputOptions& input, Oid server, Oid role);

// Throws unless the current user may read this file through a table's server.
void check_may_read_file(const std::string& path, Oid relation);

// Throws where the table's directory is a URL and the executor is going to refuse the query, so
// that no role without privileges can make the planner connect.
void check_may_plan(const PlannerInfo* root, Oid relation);

// Whether the current user could make a table show every byte of its input, by changing the table
// or by making another over the same files.
bool may_see_whole_input(Oid relation, const InputOptions& input);

// Throws unless a relation is one of ours, and the current user may read all of it.
void check_may_select(Oid relation);

// Throws unless a relation is one of ours, and the current user owns it. Only then does it lock it.
void lock_own_table(Oid relation, LOCKMODE mode);

// How a query came to a table, which decides whether its errors may quote the data.
struct Access {
  Oid relation = InvalidOid;
  Oid named_relation = InvalidOid;  // the table itself, or the parent that the query names
  bool is_behind_barrier = false;   // in a security_barrier view
  Oid reader = InvalidOid;          // the owner of the view that reads it, if one does
  bool reads_value = false;         // the record is a function's argument, and in no file
};

// An error of a column's domain or input function, any part of which may quote the value.
struct TypeError {
  ServerError error;
  size_t column;
  std::string context;  // the record, if it is known
};

// Takes the data out of an error unless the user may read it, and tells a user who may read it all
// how to see a bad value's record. `table` is null where the error cannot be of one column.
void withhold_secrets(Error& error, const Access& access, const BoundTable* table);
ServerError without_secrets(const TypeError& error, const Access& access, const BoundTable& table);

template <typename Function>
auto withholding_secrets(const Access& access, const BoundTable* table, Function function) {
  try {
    return function();
  } catch (Error& error) {
    withhold_secrets(error, access, table);
    throw;
  } catch (const TypeError& error) {
    throw without_secrets(error, access, *table);
  }
}

}  // namespace cobol_fdw::pg
