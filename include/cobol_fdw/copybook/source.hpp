#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/copybook/copybook.hpp"

// From a member's bytes to its code: the text that is left without margins and comments.
namespace cobol_fdw::copybook {

using SourceName = std::shared_ptr<const std::string>;

// The standard format, in columns: the sequence area, all up to the end of the code, and the
// identification area.
inline constexpr size_t kSequenceWidth = 6;
inline constexpr size_t kRightMargin = 72;
inline constexpr size_t kLabelWidth = 8;

// A line, or what is left of it.
struct Line {
  std::string_view text;
  uint32_t number = 0;
  uint32_t column = 1;        // where `text` begins
  uint32_t continued_at = 0;  // the column of its hyphen, if it continues the line before

  // The first columns of the text, and what follows them.
  std::string_view head(size_t columns) const;
  std::string_view tail(size_t columns) const { return text.substr(head(columns).size()); }

  // The text that stands at or before a column of the line.
  std::string_view up_to_column(size_t last) const {
    return head(last - std::min<size_t>(last, column - 1));
  }

  void drop(size_t columns);
};

// UTF-8 with LF for line ends. Outside literals, it has only plain spaces and nothing invisible.
// Bytes that are invalid in the encoding become U+FFFD.
std::string decode_source(const SourceText& source, const std::string& encoding);

// The lines that are not blank, without their trailing spaces.
std::vector<Line> split_lines(std::string_view text);

// Turns Panvalet's ++INCLUDE and Librarian's -INC into COPY statements, whose text goes into
// `rewritten`, and drops Tandem's directives. These lines keep to no copybook_format.
void translate_library_lines(std::vector<Line>& lines, std::deque<std::string>& rewritten,
                             const SourceName& source);

// Drops the CBL and PROCESS lines that come first, and notes what they say.
void take_compiler_options(std::vector<Line>& lines, CompilerOptions& options);

// Throws if the code is that of a whole program.
void check_not_program(const std::vector<Line>& code, const SourceName& source);

// Each of these drops the comment lines and the margins of one copybook_format.
std::vector<Line> standard_code(const std::vector<Line>& lines, const SourceName& source);
std::vector<Line> free_code(const std::vector<Line>& lines);
std::vector<Line> auto_code(std::vector<Line> lines, const SourceName& source);

// The part of auto_code() that tells long lines of code from labels in columns 73 to 80, in a
// member that is indented by `shift` columns.
void drop_labels(std::vector<Line>& lines, size_t shift);

// Whether a text begins with a level number and a name, or with a statement such as COPY.
bool begins_entry(std::string_view text);

// Whether a line of code speaks to the compiler, as >>SOURCE and $SET do.
bool is_directive(std::string_view text);
Error unsupported_directive(std::string_view text, const TextPosition& position);

// Text has no control characters, and no bytes that were invalid in the copybook's encoding.
bool is_text(std::string_view text);
void check_characters(std::string_view text, const TextPosition& position);

// These leave out a final separator period or comma.
std::string_view first_word(std::string_view text);
std::string_view last_word(std::string_view text);

std::string_view after_first_word(std::string_view text);

// A line of code up to its *> comment, and the quote of the literal that it leaves open, or 0.
struct Uncommented {
  std::string_view text;
  char open_quote = 0;
};
Uncommented uncomment(std::string_view text);

struct Code {
  // From this offset on, the text comes from that line and column.
  struct Segment {
    size_t offset = 0;
    uint32_t line = 0;
    uint32_t column = 0;
  };

  std::string text;  // continued lines are joined, and the others end in LF
  std::vector<Segment> segments;
};

// Also drops listing statements and compiler directives.
Code join_lines(const std::vector<Line>& lines, CopybookFormat format, const SourceName& source);

Code read_code(const SourceText& source, const CopybookOptions& options, const SourceName& name,
               CompilerOptions& compiler_options);

}  // namespace cobol_fdw::copybook
