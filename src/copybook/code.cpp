// From lines of code to one text: continuation, inline comments, and lines that define nothing.

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/copybook/source.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

bool is_listing_statement(std::string_view text) {
  const std::string_view word = first_word(text);
  if (!is_one_of(word, "EJECT", "SKIP1", "SKIP2", "SKIP3", "TITLE")) return false;
  std::string_view rest = after_first_word(text);
  if (!same_word(word, "TITLE")) return rest.empty() || rest == ".";
  if (rest.ends_with('.')) rest = strip(rest.substr(0, rest.size() - 1));
  return rest.size() > 1 && is_quote(rest.front()) && rest.back() == rest.front();
}

// Conditional compilation and Micro Focus's settings could change the layout, so they are refused.
void check_directive(std::string_view text, const TextPosition& position) {
  const std::string_view rest = strip(text.substr(text[0] == '$' ? 1 : 2));
  const std::string_view word = first_word(rest);
  if (is_one_of(word, "SOURCE", "D", "PAGE", "LISTING", "CALLINTERFACE", "TURN")) return;
  const std::string setting = to_upper(after_first_word(rest));
  if (same_word(word, "SET") && setting.starts_with("SOURCEFORMAT") &&
      std::count(setting.begin(), setting.end(), ' ') <= 1) {
    return;
  }
  throw unsupported_directive(text, position);
}

class Joiner {
 public:
  Joiner(CopybookFormat format, const SourceName& source) : format_(format), source_(source) {}

  void add(Line line) {
    const TextPosition position{source_, line.number, line.column};
    const bool continues = line.continued_at != 0;
    if (continues) continue_with(line, position);
    const Uncommented scanned = uncomment(line.text);
    if (!continues && !begin(strip(scanned.text), position)) return;
    if (continues && open_quote_ != 0) line.drop(1);  // the quote that resumes the literal
    open_quote_ = scanned.open_quote;
    line.text = {line.text.data(), scanned.text.data() + scanned.text.size()};
    if (open_quote_ == 0) line.text = without_final_spaces(line.text);

    code_.segments.push_back({code_.text.size(), line.number, line.column});
    code_.text += line.text;
    last_ = line;
  }

  Code finish() && {
    code_.text += '\n';
    return std::move(code_);
  }

 private:
  // False for a line that defines nothing.
  bool begin(std::string_view text, const TextPosition& position) {
    if (text.empty() || is_listing_statement(text)) return false;

    if (is_directive(text)) {
      check_directive(text, position);
      return false;
    }
    if (!code_.text.empty()) code_.text += '\n';
    return true;
  }

  void continue_with(Line& line, const TextPosition& position) {
    if (open_quote_ != 0) {
      if (!line.text.starts_with(open_quote_)) {
        throw error_at(position, "continuation of a literal does not begin with its quote");
      }
      // The literal runs to the right margin, which moves with the indicator column.
      const size_t margin = line.continued_at - 1 + kRightMargin - kSequenceWidth;
      const size_t end = last_.column - 1 + count_characters(last_.text);
      if (format_ != CopybookFormat::Free && end < margin) code_.text.append(margin - end, ' ');
    } else if (!code_.text.empty() && is_quote(code_.text.back())) {
      // A doubled quote that the margin divides is followed by the quote that resumes the literal.
      if (line.text.starts_with(std::string(2, code_.text.back()))) {
        line.drop(1);
      } else {
        code_.text += ' ';
      }
    }
  }

  CopybookFormat format_;
  const SourceName& source_;
  Code code_;
  Line last_;
  char open_quote_ = 0;
};

}  // namespace

Uncommented uncomment(std::string_view text) {
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (is_quote(c)) {
      quote = c;
    } else if (c == '*' && text.substr(at).starts_with("*>")) {
      return {text.substr(0, at)};
    }
  }
  return {text, quote};
}

bool is_directive(std::string_view text) {
  return text.starts_with(">>") || (text.starts_with('$') && is_one_of(first_word(text.substr(1)),
                                                                       "SET", "IF", "ELSE", "END"));
}

Error unsupported_directive(std::string_view text, const TextPosition& position) {
  check_characters(text, position);
  return error_at(position, concat("compiler directive ", excerpt(text), " is not supported"))
      .with_detail("It could change the layout of the record.");
}

bool is_text(std::string_view text) {
  const auto is_control = [](char c) { return static_cast<uint8_t>(c) < ' ' && c != '\t'; };
  return std::none_of(text.begin(), text.end(), is_control) &&
         text.find(kReplacementCharacter) == std::string_view::npos;
}

void check_characters(std::string_view text, const TextPosition& position) {
  if (is_text(text)) return;
  throw error_at(position, "copybook has bytes that are not text in its encoding")
      .with_hint("Set the option copybook_encoding, for example to 'latin1', 'UTF-16' or 'cp037'.");
}

Code join_lines(const std::vector<Line>& lines, CopybookFormat format, const SourceName& source) {
  Joiner joiner(format, source);
  for (const Line& line : lines) {
    check_interrupts();
    joiner.add(line);
  }
  return std::move(joiner).finish();
}

}  // namespace cobol_fdw::copybook
