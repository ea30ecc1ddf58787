// Lines that speak to the compiler, or to the library that keeps the source.

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/source.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

// The member that a text includes, or nothing. Whatever follows the name is a comment.
std::string_view member_named_by(std::string_view text) {
  if (!is_one_of(first_word(text), "++INCLUDE", "-INC")) return {};
  const std::string_view member = first_word(after_first_word(text));
  // A continuation line can also begin with -INC, and then a clause follows.
  return clause_of(member) ? std::string_view() : member;
}

std::string_view included_member(const Line& line) {
  const std::string_view member = member_named_by(line.text);
  if (!member.empty() || strip(line.text).starts_with('*')) return member;
  return member_named_by(line.tail(kSequenceWidth));
}

// In a sequence area a question mark means nothing, and is followed by a comment or an entry.
bool is_tandem_directive(const Line& line) {
  const std::string_view text = strip(line.text);
  if (!text.starts_with('?')) return false;
  return is_one_of(first_word(text.substr(1)), "SECTION", "TANDEM", "ANSI", "LIST", "NOLIST",
                   "HEADING", "PAGE", "IF", "IFNOT", "ENDIF", "SOURCE", "COLUMNS");
}

void check_tandem_directive(const Line& line, const SourceName& source) {
  const std::string_view text = strip(line.text);
  if (!is_one_of(first_word(text.substr(1)), "IF", "IFNOT", "ENDIF", "SOURCE", "COLUMNS")) return;
  throw unsupported_directive(text, {source, line.number, line.column});
}

// The word could also be a change tag in the sequence area, before an entry or a comment.
bool has_compiler_options(const Line& line) {
  const std::string_view rest = after_first_word(line.text);
  return is_one_of(first_word(line.text), "CBL", "PROCESS") && !begins_entry(rest) &&
         !rest.starts_with('*');
}

void read_compiler_options(std::string_view text, CompilerOptions& options) {
  std::string words = to_upper(text);
  std::replace_if(
      words.begin(), words.end(), [](char c) { return !is_name_character(c); }, ',');
  std::string option;
  for (const std::string& word : split_list(words)) {
    if (word.empty()) continue;
    if (option == "TRUNC" && is_one_of(word, "BIN", "STD", "OPT")) {
      options.trunc = word == "BIN" ? Trunc::Bin : Trunc::Std;
    } else if (is_one_of(option, "NSYMBOL", "NS") && is_one_of(word, "DBCS", "NATIONAL", "NAT")) {
      options.nsymbol = word == "DBCS" ? Nsymbol::Dbcs : Nsymbol::National;
    }
    option = word;
  }
}

}  // namespace

void translate_library_lines(std::vector<Line>& lines, std::deque<std::string>& rewritten,
                             const SourceName& source) {
  for (Line& line : lines) {
    check_interrupts();
    if (is_tandem_directive(line)) {
      check_tandem_directive(line, source);
      line.text = {};
    } else if (const std::string_view member = included_member(line); !member.empty()) {
      const std::string margin(kSequenceWidth + 1, ' ');
      line.text = rewritten.emplace_back(concat(margin, "COPY ", member, "."));
    }
  }
  std::erase_if(lines, [](const Line& line) { return line.text.empty(); });
}

void take_compiler_options(std::vector<Line>& lines, CompilerOptions& options) {
  auto line = lines.begin();
  for (; line != lines.end() && has_compiler_options(*line); ++line) {
    check_interrupts();
    read_compiler_options(uncomment(line->text).text, options);
  }
  lines.erase(lines.begin(), line);
}

void check_not_program(const std::vector<Line>& code, const SourceName& source) {
  for (const Line& line : code) {
    check_interrupts();
    const std::string_view word = first_word(line.text);
    const bool is_division = is_one_of(word, "IDENTIFICATION", "ID", "ENVIRONMENT", "PROCEDURE") &&
                             same_word(first_word(after_first_word(line.text)), "DIVISION");
    if (!is_division && !(&line == &code.front() && same_word(word, "PROGRAM-ID"))) continue;
    throw error_at({source, line.number, line.column}, "this is a COBOL program, not a copybook")
        .with_hint(
            "Use the copybook that the file's FD entry copies, or put the entries below that FD "
            "into a file of their own.");
  }
}

}  // namespace cobol_fdw::copybook
