#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/options/options.hpp"

// What EXEC SQL statements say about a record. Each `sql` is the text between SQL and END-EXEC.
namespace cobol_fdw::copybook {

// The member that an INCLUDE statement copies, with any quotes. Nothing for other statements, and
// for the SQLCA and SQLDA, which are Db2's own.
std::optional<std::string_view> included_member(std::string_view sql);

bool declares_table(std::string_view sql);

struct TableDeclaration {
  std::string_view sql;
  size_t next_entry = 0;  // how many outermost entries come before it
};

// Finds each declaration's record, and sets Entry::declared and Entry::is_nullable. A mismatch is
// only noted, since most tables have no use for the declaration.
void match_declarations(const std::vector<TableDeclaration>& declarations,
                        std::vector<Entry>& entries);

// Where the options say that the file is a Db2 unload, drops DCLGEN's indicator structures, which
// describe no record of it. Throws unless null_indicators has declarations that match.
void prepare_unload(std::vector<Entry>& entries, const LayoutOptions& options);

}  // namespace cobol_fdw::copybook
