// The left margin of each copybook_format: sequence numbers, comment lines and indicators.

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"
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
  if (rest.size() == 1 || rest[1] == ' ') return true;
  return rest[0] == '-' ? is_quote(rest[1]) : begins_entry(rest.substr(1));
}

bool is_numbered(const Line& line) {
  const std::string_view area = line.head(kSequenceWidth);
  return area.size() == kSequenceWidth && is_digits(area);
}

// Whether an entry or a comment stands where it would after a sequence area.
bool has_standard_body(const Line& line) {
  const std::string_view rest = line.tail(kSequenceWidth);
  if (rest.starts_with('*')) {
    // After code, an asterisk is part of a picture or begins an inline comment.
    const std::string_view area = line.head(kSequenceWidth);
    return is_numbered(line) ||
           (!rest.starts_with("*>") && area.find_first_of("*$+,") == std::string_view::npos);
  }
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
  if (has_body && is_numbered(line)) return Area::Sequence;
  if (begins_entry(text)) {
    // Without a period between them, two entries cannot both be code.
    const bool has_two = has_body && line.tail(kSequenceWidth).starts_with(' ') &&
                         !area.ends_with('.') && is_digit(area[0]);
    return has_two ? Area::Unclear : Area::Entry;
  }
  const std::string_view word = first_word(text);
  if (is_quote(text[0]) || clause_of(word) || is_one_of(word, "TO", "THRU")) {
    return has_body ? Area::Unclear : Area::Clause;
  }
  if (is_directive(text) || text.starts_with("$*")) return Area::Clause;
  return has_body && !area.ends_with('.') ? Area::Sequence : Area::Unclear;
}

// What all the lines of a member show, which decides those that are unclear alone.
struct Habits {
  bool has_code_in_area = false;
  bool has_sequences = false;
  bool has_short_numbers = false;  // sequence numbers that look like level numbers

  void learn(const Line& line, Area area) {
    has_code_in_area = has_code_in_area || area == Area::Entry;
    if (area != Area::Sequence) return;
    has_sequences = true;
    has_short_numbers = has_short_numbers || is_short_number(line);
  }

  bool has_sequence_area(const Line& line, Area area, bool is_within_entry) const {
    const std::string_view rest = line.tail(kSequenceWidth);
    const bool fits = has_indicator(rest);
    if (has_short_numbers && fits && is_short_number(line)) return true;
    if (area != Area::Unclear) return area == Area::Sequence;
    if (has_code_in_area) return has_sequences && is_numbered(line);
    // A short line may be the rest of one that was wrapped.
    if (begins_entry(line.text) || (rest.empty() && is_within_entry)) return has_sequences;
    return fits || is_digits(strip(line.head(kSequenceWidth)));
  }

  static bool is_short_number(const Line& line) {
    return is_level_number(strip(line.head(kSequenceWidth)));
  }
};

// Numbered lines may be indented as a whole, as in an SQL script. Returns by how much.
size_t drop_indentation(std::vector<Line>& lines) {
  const auto shows_indentation = [](Line line) {
    check_interrupts();
    line.drop(indent_of(line.text));
    return is_numbered(line) && has_standard_body(line);
  };
  const auto last = std::find_if(lines.rbegin(), lines.rend(), shows_indentation);
  if (last == lines.rend()) return 0;
  const size_t shift = indent_of(last->text);
  if (shift == 0) return 0;
  for (Line& line : lines) {
    const size_t indent = indent_of(line.text);
    line.drop(shows_indentation(line) ? indent : std::min(indent, shift));
  }
  return shift;
}

// Refuses a line such as "*CHG01 05 A PIC X.", which could be a comment or a tagged entry.
void check_not_tagged_code(const Line& line, bool is_within_entry, const SourceName& source) {
  const std::string_view tag = strip(line.head(kSequenceWidth));
  const std::string_view rest = line.tail(kSequenceWidth);
  const bool is_tag = tag.find(' ') == std::string_view::npos &&
                      std::any_of(tag.begin(), tag.end(), is_name_character);
  if (!is_tag || !rest.starts_with(' ')) return;
  if (!begins_entry(rest) && !(is_within_entry && clause_of(first_word(rest)))) return;
  throw error_at({source, line.number, line.column},
                 concat("cannot tell whether ", excerpt(tag), " begins a comment"))
      .with_hint(
          "Set the option copybook_format to 'standard' if columns 1 to 6 hold change tags, or to "
          "'free' if the line is a comment.");
}

bool ends_with_picture_word(std::string_view text) {
  text = strip(uncomment(text).text);
  return !text.ends_with('.') && is_one_of(last_word(text), "PIC", "PICTURE", "IS");
}

// Collects the lines that are no comments. A line's indicator is its first character, in whatever
// column. Where that could be code too, it is an indicator only in the indicator column.
class CodeLines {
 public:
  // The column is 0 for a line that does not keep to the columns.
  void add(Line line, size_t indicator_column) {
    check_interrupts();
    line.drop(indent_of(line.text));
    if (line.text.empty()) return;
    const bool in_place = line.column == indicator_column;
    if (is_comment(line.text, in_place)) return;
    if (is_continuation(line, in_place)) {
      line.continued_at = line.column;
      line.drop(1 + indent_of(line.text.substr(1)));
    }
    lines_.push_back(line);
    awaits_picture_.reset();
  }

  // Asterisks and slashes begin pictures too, which may stand on the line after the word PICTURE.
  bool is_awaited_picture(std::string_view text) {
    const std::string_view word = text.substr(0, text.find(' '));
    if (lines_.empty() || word.find_first_not_of("*/") == std::string_view::npos ||
        word.find_first_not_of("*/0123456789(),.+-$BCDRVbcdrv") != std::string_view::npos) {
      return false;
    }
    if (!awaits_picture_) {
      const Line& last = lines_.back();
      awaits_picture_ = ends_with_picture_word(last.text) ||
                        ends_with_picture_word(last.up_to_column(kRightMargin));
    }
    return *awaits_picture_;
  }

  // Whether the last line lacks a period, both at its end and at the margin.
  bool is_within_entry() const {
    if (lines_.empty() || lines_.back().text.ends_with('.')) return false;
    return !strip(uncomment(lines_.back().up_to_column(kRightMargin)).text).ends_with('.');
  }

  std::vector<Line> finish() && { return std::move(lines_); }

 private:
  bool is_comment(std::string_view text, bool in_place) {
    if (text[0] == '*' || text[0] == '/') return in_place || !is_awaited_picture(text);
    return upper(text[0]) == 'D' && has_indicator(text) &&
           (in_place || begins_entry(text.substr(1)));
  }

  // A hyphen also begins negative numbers, pictures and SQL's comments.
  bool is_continuation(const Line& line, bool in_place) const {
    if (line.text[0] != '-') return false;
    const std::string_view rest = line.text.substr(1);
    if (!rest.empty() && is_quote(rest[indent_of(rest)])) return true;
    if (in_place) return rest.empty() || (!is_digit(rest[0]) && rest[0] != '-');
    return rest.starts_with(' ') && !lines_.empty() && line.column < lines_.back().column;
  }

  std::vector<Line> lines_;
  std::optional<bool> awaits_picture_;  // of the last line, once asked
};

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

std::string_view after_first_word(std::string_view text) {
  text.remove_prefix(indent_of(text));
  return strip(text.substr(std::min(text.find(' '), text.size())));
}

bool begins_entry(std::string_view text) {
  text.remove_prefix(indent_of(text));
  const std::string_view level = first_word(text);
  if (!is_level_number(level)) {
    return is_one_of(level, "COPY", "REPLACE", "EXEC", "FD", "SD");
  }
  const std::string_view name = first_word(text.substr(level.size()));
  return is_data_name(name) && name[0] != '-' && !is_one_of(name, "THRU", "THROUGH", "TIMES", "TO");
}

std::vector<Line> standard_code(const std::vector<Line>& lines, const SourceName& source) {
  std::vector<Line> code;
  for (Line line : lines) {
    check_interrupts();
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
  CodeLines code;
  for (const Line& line : lines) code.add(line, 0);
  return std::move(code).finish();
}

std::vector<Line> auto_code(std::vector<Line> lines, const SourceName& source) {
  const size_t shift = drop_indentation(lines);
  Habits habits;
  std::vector<Area> areas;
  areas.reserve(lines.size());
  for (const Line& line : lines) {
    check_interrupts();
    habits.learn(line, areas.emplace_back(area_of(line)));
  }

  CodeLines kept;
  for (size_t i = 0; i < lines.size(); ++i) {
    Line& line = lines[i];
    const bool is_doubtful = areas[i] == Area::Comment || areas[i] == Area::Unclear;
    const bool is_within_entry = is_doubtful && kept.is_within_entry();
    if (areas[i] == Area::Comment && !kept.is_awaited_picture(strip(line.text))) {
      check_not_tagged_code(line, is_within_entry, source);
    }
    const bool has_sequence = habits.has_sequence_area(line, areas[i], is_within_entry);
    const size_t own_shift = line.column - 1;
    if (has_sequence) line.drop(kSequenceWidth);
    const bool keeps_columns = has_sequence || !habits.has_code_in_area;
    kept.add(line, keeps_columns ? kIndicatorColumn + own_shift : 0);
  }
  std::vector<Line> code = std::move(kept).finish();
  drop_labels(code, shift);
  return code;
}

}  // namespace cobol_fdw::copybook
