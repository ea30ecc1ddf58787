// The right margin under copybook_format 'auto'. Text past column 72 is either a label, which the
// compiler ignores, or the rest of a long line. In doubt it is kept: a label that is read as code
// is a syntax error, whereas code that is dropped could change the layout unseen.

#include <unordered_set>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/source.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

// Labels stand this far left when the sequence area has been cut off or tabs were narrower.
constexpr size_t kLeastMargin = 60;

bool contains_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

bool is_serial_number(std::string_view text) {
  return text.size() == kLabelWidth && is_digits(text) && text[0] != '9';
}

// Drops a final label such as 00000100 or PAY00100 that stands apart after a whole entry, in
// whatever column. Returns the label, and sets the margin that it shows.
std::string_view drop_evident_label(Line& line, size_t& margin) {
  if (line.text.size() <= kLabelWidth || !is_digit(line.text.back())) return {};
  const std::string_view padded = line.text.substr(0, line.text.size() - kLabelWidth);
  const std::string_view label = line.text.substr(padded.size());
  const std::string_view code = without_final_spaces(padded);
  if (!padded.ends_with(' ') || !code.ends_with('.') ||
      !std::all_of(label.begin(), label.end(), is_name_character)) {
    return {};
  }
  const Uncommented scanned = uncomment(code);
  const size_t columns = line.column - 1 + count_characters(code) + padded.size() - code.size();
  if (scanned.open_quote != 0 || scanned.text.size() < code.size() || columns < kLeastMargin) {
    return {};
  }
  margin = columns;
  line.text = code;
  return label;
}

// A line, cut at the margin.
struct Overhang {
  Overhang(const Line& line, size_t margin) {
    head = line.up_to_column(margin);
    tail = line.text.substr(head.size());
    const Uncommented scanned = uncomment(head);
    in_comment = scanned.text.size() < head.size();
    open_quote = scanned.open_quote;
    fits_area = line.column - 1 + count_characters(line.text) <= margin + kLabelWidth;
    splits_word = !head.empty() && !head.ends_with(' ') && !tail.starts_with(' ');
    tail = strip(tail);
  }

  // Whether an entry ends before the margin. The period in "ZZ9.|99" may be a decimal point.
  bool follows_entry() const {
    if (open_quote != 0 || !without_final_spaces(head).ends_with('.')) return false;
    if (!splits_word || is_serial_number(tail)) return true;
    constexpr std::string_view kNumberSymbols = "0123456789Zz*+-$,.()BbCcRrDdEe";
    return last_word(head).find_first_not_of(kNumberSymbols) != std::string_view::npos ||
           first_word(tail).find_first_not_of(kNumberSymbols) != std::string_view::npos;
  }

  bool holds_entry() const {
    if (begins_entry(tail) && (!fits_area || tail.ends_with('.'))) return true;
    if (fits_area || tail.starts_with('*')) return false;
    const std::string words = concat(' ', to_upper(tail));
    const auto has = [&](const char* word) { return words.find(word) != std::string::npos; };
    return has(" PIC ") || has(" PICTURE ") || has(" COMP-");
  }

  std::string_view head;
  std::string_view tail;
  bool in_comment = false;
  char open_quote = 0;
  bool fits_area = false;  // the tail ends by column 80
  bool splits_word = false;
};

bool awaits_operand(std::string_view word) {
  return word.empty() || is_digits(word) ||
         is_one_of(word, "PIC", "PICTURE", "IS", "ARE", "OCCURS", "TO", "DEPENDING", "ON", "OF",
                   "IN", "REDEFINES", "RENAMES", "THRU", "THROUGH", "VALUE", "VALUES", "COPY",
                   "REPLACING", "BY", "KEY", "INDEXED", "TYPE");
}

bool could_end_clause(std::string_view tail) {
  const std::string_view word = first_word(tail);
  return tail.ends_with('.') || contains_any(tail, "'\"()=") || clause_of(word) ||
         same_word(word.substr(0, 5), "COMP-") ||
         is_one_of(word, "SEPARATE", "THRU", "THROUGH", "TO", "OF", "IN", "BY", "REPLACING", "ZERO",
                   "ZEROS", "ZEROES", "SPACE", "SPACES", "QUOTE", "QUOTES", "NULL", "NULLS",
                   "END-EXEC");
}

// Those of a member's labels that leave no doubt, because they follow whole entries.
class KnownLabels {
 public:
  void add(std::string_view label) {
    // Serial numbers are known without help, and a member has one for each line.
    if (!is_serial_number(label)) texts_.insert(label);
    widths_.insert(label.size());
  }

  bool empty() const { return widths_.empty(); }
  bool contains(std::string_view label) const { return texts_.contains(label); }
  bool has_width(size_t width) const { return widths_.contains(width); }

 private:
  std::unordered_set<std::string_view> texts_;
  std::unordered_set<size_t> widths_;
};

bool is_label(const Overhang& line, const KnownLabels& labels) {
  if (line.in_comment) return false;
  if (line.follows_entry()) return !line.holds_entry();
  if (!line.fits_area) return false;
  if (line.open_quote != 0) return line.tail.find(line.open_quote) == std::string_view::npos;
  if (labels.contains(line.tail)) return true;
  if (could_end_clause(line.tail)) return false;
  if (line.splits_word) {
    const bool ends_word = is_quote(line.head.back()) || line.head.back() == ')';
    return (ends_word || !labels.empty()) && line.tail.size() == kLabelWidth &&
           is_digit(line.tail.back()) && line.tail[0] != '9';
  }
  if (is_serial_number(line.tail)) return true;
  const bool is_number = line.tail.find_first_not_of("0123456789+-., ") == std::string_view::npos;
  if (!is_number && !awaits_operand(last_word(line.head))) return true;
  // The tail could be an operand, so it is a label only if it looks like the other labels.
  return labels.has_width(line.tail.size());
}

}  // namespace

void drop_labels(std::vector<Line>& lines, size_t shift) {
  const size_t usual_margin = kRightMargin + shift;
  size_t margin = usual_margin;
  bool shows_usual_margin = false;
  KnownLabels labels;
  for (Line& line : lines) {
    check_interrupts();
    const std::string_view label = drop_evident_label(line, margin);
    if (label.empty()) continue;
    labels.add(label);
    shows_usual_margin = shows_usual_margin || margin == usual_margin;
  }
  if (shows_usual_margin) margin = usual_margin;

  const auto overhangs = [&](const Line& line) {
    return line.column - 1 + line.text.size() > margin;
  };
  for (const Line& line : lines) {
    if (!overhangs(line)) continue;
    check_interrupts();
    const Overhang cut(line, margin);
    if (cut.tail.empty() || cut.in_comment || !cut.fits_area) continue;
    if (cut.follows_entry() && !cut.holds_entry()) labels.add(cut.tail);
  }

  std::string_view previous = ".";
  for (Line& line : lines) {
    if (overhangs(line)) {
      check_interrupts();
      Overhang cut(line, margin);
      const size_t length = cut.head.size();
      // A line with nothing before its margin is judged by the line before it.
      if (length == 0 && cut.fits_area) cut.head = previous;
      if (is_label(cut, labels)) line.text = line.text.substr(0, length);
    }
    if (const std::string_view code = without_final_spaces(line.text); !code.empty())
      previous = code.substr(code.size() - std::min(code.size(), kRightMargin));
  }
}

}  // namespace cobol_fdw::copybook
