// The left margin of each copybook_format: sequence numbers, comment lines and indicators.

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/source.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

constexpr uint32_t kIndicatorColumn = kSequenceWidth + 1;

size_t indent_of(std::string_view text) {
  return std::min(text.find_first_not_of(' '), text.size());
}

std::string_view after_first(std::string_view text) {
  return text.substr(text.empty() ? 0 : 1);
}

// Whether what follows a sequence area has an indicator that is no part of a longer word.
bool has_indicator(std::string_view rest) {
  if (rest.empty() || rest[0] == ' ' || rest[0] == '*' || rest[0] == '/') return true;
  if (rest[0] != '-' && upper(rest[0]) != 'D') return false;
  return rest.size() == 1 || rest[1] == ' ' || is_quote(rest[1]) || begins_entry(rest.substr(1));
}

bool is_numbered(const Line& line) {
  const std::string_view area = line.head(kSequenceWidth);
  return area.size() == kSequenceWidth && is_digits(area);
}

// Whether an entry or a comment stands where it would after a sequence area.
bool has_standard_body(const Line& line) {
  const std::string_view rest = line.tail(kSequenceWidth);
  if (rest.starts_with('*')) return is_numbered(line) || !rest.starts_with("*>");
  return has_indicator(rest) && begins_entry(after_first(rest));
}

// What columns 1 to 6 of a line hold, as far as the line alone shows.
enum class Area { Blank, Comment, Entry, Clause, Sequence, Unclear };

Area area_of(const Line& line) {
  const size_t indent = indent_of(line.text);
  if (indent >= kSequenceWidth) return Area::Blank;
  const std::string_view text = line.text.substr(indent);
  const std::string_view area = strip(line.head(kSequenceWidth));
  if (text.starts_with('*')) return Area::Comment;
  const bool has_body = has_standard_body(line);
  if (begins_entry(text)) {
    // Without a period between them, two entries cannot both be code.
    const bool has_two = has_body && line.tail(kSequenceWidth).starts_with(' ') &&
                         !area.ends_with('.') && is_digit(area[0]);
    return has_two ? Area::Unclear : Area::Entry;
  }
  if (is_quote(text[0]) || clause_of(first_word(text))) return Area::Clause;
  if (is_directive(text) || text.starts_with("$*")) return Area::Clause;
  return has_body && !area.ends_with('.') ? Area::Sequence : Area::Unclear;
}

// What all the lines of a member show, which decides those that are unclear alone.
struct Habits {
  bool has_code_in_area = false;
  bool has_sequences = false;
  bool has_short_numbers = false;  // sequence numbers that look like level numbers

  void learn(const Line& line) {
    const Area area = area_of(line);
    has_code_in_area = has_code_in_area || area == Area::Entry;
    if (area != Area::Sequence) return;
    has_sequences = true;
    has_short_numbers = has_short_numbers || is_short_number(line);
  }

  bool has_sequence_area(const Line& line) const {
    const bool fits = has_indicator(line.tail(kSequenceWidth));
    if (has_short_numbers && fits && is_short_number(line)) return true;
    const Area area = area_of(line);
    if (area != Area::Unclear) return area == Area::Sequence;
    if (has_code_in_area) return has_sequences && is_numbered(line);
    if (begins_entry(line.text)) return has_sequences;
    return fits || is_digits(strip(line.head(kSequenceWidth)));
  }

  static bool is_short_number(const Line& line) {
    const std::string_view area = strip(line.head(kSequenceWidth));
    return area.size() <= 2 && is_digits(area);
  }
};

// Numbered lines may be indented as a whole, as in an SQL script. Returns by how much.
size_t drop_indentation(std::vector<Line>& lines) {
  const auto shows_indentation = [](Line line) {
    line.drop(indent_of(line.text));
    return is_numbered(line) && has_standard_body(line);
  };
  const auto last = std::find_if(lines.rbegin(), lines.rend(), shows_indentation);
  if (last == lines.rend()) return 0;
  const size_t shift = indent_of(last->text);
  for (Line& line : lines) {
    const size_t indent = indent_of(line.text);
    line.drop(shows_indentation(line) ? indent : std::min(indent, shift));
  }
  return shift;
}

// "*CHG01 05 A PIC X." is a comment in one reading, and an entry in the other.
void check_not_tagged_entry(const Line& line, const SourceName& source) {
  const std::string_view tag = strip(line.head(kSequenceWidth));
  const std::string_view rest = line.tail(kSequenceWidth);
  const bool is_tag = tag.starts_with('*') && tag.find(' ') == std::string_view::npos &&
                      std::any_of(tag.begin(), tag.end(), is_name_character);
  if (!is_tag || !rest.starts_with(' ') || !begins_entry(rest)) return;
  throw error_at({source, line.number, line.column},
                 concat("cannot tell whether ", excerpt(tag), " begins a comment"))
      .with_hint(
          "Set the option copybook_format to 'standard' if columns 1 to 6 hold change tags, or to "
          "'free' if the line is a comment.");
}

// Asterisks and slashes begin pictures too, which may stand on the line after the word PICTURE.
bool is_awaited_picture(std::string_view text, const std::vector<Line>& before) {
  if (before.empty()) return false;
  const std::string_view previous = strip(uncomment(before.back().text).text);
  const std::string_view word = text.substr(0, text.find(' '));
  return !previous.ends_with('.') && is_one_of(last_word(previous), "PIC", "PICTURE", "IS") &&
         word.find_first_not_of("*/") != std::string_view::npos &&
         word.find_first_not_of("*/0123456789(),.+-$BCDRVbcdrv") == std::string_view::npos;
}

// Keeps a line unless it is a comment. Its indicator is its first character, in whatever column.
// Where it could be code too, it is an indicator only in the indicator column, if there is one.
void keep_code(Line line, size_t indicator_column, std::vector<Line>& code) {
  line.drop(indent_of(line.text));
  if (line.text.empty()) return;
  const char first = line.text[0];
  const std::string_view rest = line.text.substr(1);
  const bool in_place = line.column == indicator_column;
  if ((first == '*' || first == '/') && (in_place || !is_awaited_picture(line.text, code))) return;
  if (upper(first) == 'D' && has_indicator(line.text) && (in_place || begins_entry(rest))) return;
  if (first == '-') {
    const std::string_view next = strip(rest);
    const bool is_left_of_code = code.empty() || line.column < code.back().column;
    if ((!next.empty() && is_quote(next[0])) || (in_place && !is_digits(rest.substr(0, 1))) ||
        (rest.starts_with(' ') && is_left_of_code)) {
      line.continued_at = line.column;
      line.drop(1 + indent_of(rest));
    }
  }
  code.push_back(line);
}

}  // namespace

std::string_view first_word(std::string_view text) {
  text.remove_prefix(indent_of(text));
  text = text.substr(0, text.find(' '));
  if (text.ends_with('.') || text.ends_with(',') || text.ends_with(';')) text.remove_suffix(1);
  return text;
}

std::string_view last_word(std::string_view text) {
  text = strip(text);
  return first_word(text.substr(text.rfind(' ') + 1));
}

bool begins_entry(std::string_view text) {
  text.remove_prefix(indent_of(text));
  const std::string_view level = first_word(text);
  if (level.size() > 2 || !is_digits(level)) {
    return is_one_of(level, "COPY", "REPLACE", "EXEC", "FD", "SD");
  }
  const std::string_view name = first_word(text.substr(level.size()));
  return is_data_name(name) && name[0] != '-' && !is_one_of(name, "THRU", "THROUGH", "TIMES", "TO");
}

std::vector<Line> standard_code(const std::vector<Line>& lines, const SourceName& source) {
  std::vector<Line> code;
  for (Line line : lines) {
    line.text = line.head(kRightMargin);
    line.drop(kSequenceWidth);
    const std::string_view indicator = line.head(1);
    if (indicator.empty() || is_one_of(indicator, "*", "/", "D")) continue;
    if (indicator == "-") line.continued_at = kIndicatorColumn;
    if (is_one_of(indicator, " ", "-")) {
      line.drop(1);
    } else if (!is_one_of(indicator, "$", ">")) {
      check_characters(indicator, {source, line.number, line.column});
      throw error_at({source, line.number, line.column},
                     concat("invalid indicator ", quote(indicator), " in column 7"))
          .with_hint(
              "If the code does not keep to columns 8 to 72, set the option "
              "copybook_format to 'auto' or 'free'.");
    }
    line.drop(indent_of(line.text));
    if (!line.text.empty()) code.push_back(line);
  }
  return code;
}

std::vector<Line> free_code(const std::vector<Line>& lines) {
  std::vector<Line> code;
  for (const Line& line : lines) keep_code(line, 0, code);
  return code;
}

std::vector<Line> auto_code(std::vector<Line> lines, const SourceName& source) {
  const size_t shift = drop_indentation(lines);
  Habits habits;
  for (const Line& line : lines) habits.learn(line);

  std::vector<Line> code;
  code.reserve(lines.size());
  for (Line line : lines) {
    check_interrupts();
    check_not_tagged_entry(line, source);
    const bool has_sequence = habits.has_sequence_area(line);
    const size_t own_shift = line.column - 1;
    if (has_sequence) line.drop(kSequenceWidth);
    const bool keeps_columns = has_sequence || !habits.has_code_in_area;
    keep_code(line, keeps_columns ? kIndicatorColumn + own_shift : 0, code);
  }
  drop_labels(code, shift);
  return code;
}

}  // namespace cobol_fdw::copybook
