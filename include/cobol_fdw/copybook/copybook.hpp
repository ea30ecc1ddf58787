#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/options/options.hpp"

namespace cobol_fdw::copybook {

struct SourceText {
  std::string name;  // a path, or empty for text given in SQL
  std::string bytes;
  bool is_utf8 = false;  // text given in SQL, to which copybook_encoding does not apply

  bool operator==(const SourceText&) const = default;
};

// Reads the file at a path relative to the copybook's folder, or returns nothing if there is none.
// It throws for a path that may not be read. Without a reader, COPY is refused.
using MemberReader = std::function<std::optional<SourceText>(const std::string& path)>;

// The outermost entries in source order: each 01 and 77 or, where a copybook starts without an 01,
// its top items and their level 66 entries. TYPE clauses and level 78 constants are expanded, and
// their definitions left out. The tree is at most 51 entries deep.
std::vector<Entry> parse_copybook(const SourceText& source, const CopybookOptions& options,
                                  const MemberReader& read_member);

// The clauses in a `picture` option, such as "9(4) COMP-6", as an entry without a name.
Entry parse_picture_option(std::string_view text, const CopybookOptions& options);

// Throws unless the text is the operands of a REPLACING phrase.
void check_replacing(std::string_view operands);

}  // namespace cobol_fdw::copybook
