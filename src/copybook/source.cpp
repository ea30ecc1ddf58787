// From bytes to lines of text.

#include "cobol_fdw/copybook/source.hpp"

#include <unicode/unistr.h>

#include <new>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

constexpr size_t kCardWidth = kRightMargin + kLabelWidth;
constexpr size_t kTabStop = 8;
constexpr std::string_view kEbcdicLineEnds = "\x15\x25";

// Since bad bytes are replaced, no input is known to fail.
void check_status(UErrorCode status) {
  if (status == U_MEMORY_ALLOCATION_ERROR) throw std::bad_alloc();
  if (U_FAILURE(status)) {
    throw Error(ErrorKind::Copybook, concat("could not decode copybook: ", u_errorName(status)));
  }
}

icu::UnicodeString to_unicode(std::string_view bytes, UConverter* converter) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString text(bytes.data(), static_cast<int32_t>(bytes.size()), converter, status);
  check_status(status);
  if (text.isBogus()) throw std::bad_alloc();
  return text;
}

// A member that was converted byte for byte has no line ends either. Its sequence areas tell it
// from a copybook that is written on one line.
bool are_ascii_cards(std::string_view bytes) {
  if (bytes.size() % kCardWidth != 0 || bytes.find_first_of("\r\n\x85") != std::string_view::npos) {
    return false;
  }
  for (size_t start = 0; start < bytes.size(); start += kCardWidth) {
    if (bytes.substr(start, kSequenceWidth).find_first_not_of(" 0123456789") !=
        std::string_view::npos)
      return false;
  }
  return bytes.size() > kCardWidth;
}

icu::UnicodeString decode_cards(std::string_view bytes, UConverter* converter) {
  icu::UnicodeString text;
  for (size_t start = 0; start < bytes.size(); start += kCardWidth) {
    check_interrupts();
    const std::string_view card = bytes.substr(start, kCardWidth);
    const icu::UnicodeString line = to_unicode(card, converter);
    // After double-byte characters, only the bytes still show where column 73 is.
    const bool keeps_columns = static_cast<size_t>(line.length()) == card.size();
    text += keeps_columns ? line : to_unicode(card.substr(0, kRightMargin), converter);
    text += u'\n';
  }
  return text;
}

std::string to_utf8(std::string_view bytes, const std::string& encoding) {
  const IcuConverter converter = open_converter(encoding);
  UErrorCode status = U_ZERO_ERROR;
  ucnv_setToUCallBack(converter.get(), UCNV_TO_U_CALLBACK_SUBSTITUTE, nullptr, nullptr, nullptr,
                      &status);
  check_status(status);
  const bool ebcdic = is_ebcdic(encoding);
  const bool has_cards = ebcdic ? bytes.find_first_of(kEbcdicLineEnds) == std::string_view::npos
                                : are_ascii_cards(bytes);
  icu::UnicodeString text =
      has_cards ? decode_cards(bytes, converter.get()) : to_unicode(bytes, converter.get());
  // EBCDIC's NL is U+0085, and stays so in a member that iconv has converted. Among line feeds in
  // another encoding, it is more likely a Windows ellipsis that is read as Latin-1.
  if (ebcdic || text.indexOf(u'\n') < 0) text.findAndReplace(u'\u0085', u'\n');
  std::string utf8;
  utf8.reserve(text.length());
  text.toUTF8String(utf8);
  // ICU's strings throw nothing when memory runs out: they lose their text.
  if (text.isBogus() || (utf8.empty() && !text.isEmpty())) throw std::bad_alloc();
  return utf8;
}

void append_with_plain_spaces(std::string& out, std::string_view line) {
  if (is_plain(line)) {
    out += line;
    return;
  }
  char quote = 0;
  for (size_t at = 0, column = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (is_quote(c) && (quote == 0 || quote == c)) quote = quote == 0 ? c : '\0';
    if (c == '\t' && quote == 0) {
      const size_t width = kTabStop - column % kTabStop;
      out.append(width, ' ');
      column += width;
    } else if (const size_t length = quote == 0 ? other_space_length(line.substr(at)) : 0) {
      out += ' ';
      at += length - 1;
      ++column;
    } else if (const size_t hidden = quote == 0 ? invisible_length(line.substr(at)) : 0) {
      at += hidden - 1;
    } else if (c != '\f') {
      out += c;
      column += begins_character(c) ? 1 : 0;
    }
  }
}

}  // namespace

std::string_view Line::head(size_t columns) const {
  size_t end = 0;
  for (; end < text.size(); ++end) {
    if (begins_character(text[end]) && columns-- == 0) break;
  }
  return text.substr(0, end);
}

void Line::drop(size_t columns) {
  text = tail(columns);
  column += columns;
}

std::string decode_source(const SourceText& source, const std::string& encoding) {
  const std::string decoded = source.is_utf8 ? source.bytes : to_utf8(source.bytes, encoding);
  std::string_view rest = decoded;
  rest = rest.substr(0, rest.find_last_not_of(" \r\n\x1A") + 1);

  std::string text;
  text.reserve(rest.size() + 1);
  while (!rest.empty()) {
    check_interrupts();
    const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
    const size_t end = std::find_if(rest.begin(), rest.end(), is_line_end) - rest.begin();
    append_with_plain_spaces(text, rest.substr(0, end));
    text += '\n';
    rest.remove_prefix(end);
    if (rest.starts_with('\r')) rest.remove_prefix(1);
    if (rest.starts_with('\n')) rest.remove_prefix(1);
  }
  return text;
}

std::vector<Line> split_lines(std::string_view text) {
  std::vector<Line> lines;
  uint32_t number = 1;
  for (size_t start = 0; start < text.size(); ++number) {
    const std::string_view line = text.substr(start, text.find('\n', start) - start);
    const std::string_view kept = without_final_spaces(line);
    if (!kept.empty()) lines.push_back({kept, number});
    start += line.size() + 1;
  }
  return lines;
}

Code read_code(const SourceText& source, const CopybookOptions& options, const SourceName& name,
               CompilerOptions& compiler_options) {
  const std::string text = decode_source(source, options.encoding);
  std::vector<Line> lines = split_lines(text);
  // Compiler options may begin in the sequence area, or else after it.
  take_compiler_options(lines, compiler_options);
  std::deque<std::string> rewritten;
  translate_library_lines(lines, rewritten, name);
  if (options.format == CopybookFormat::Standard) {
    lines = standard_code(lines, name);
  } else if (options.format == CopybookFormat::Free) {
    lines = free_code(lines);
  } else {
    lines = auto_code(std::move(lines), name);
  }
  take_compiler_options(lines, compiler_options);
  check_not_program(lines, name);
  return join_lines(lines, options.format, name);
}

}  // namespace cobol_fdw::copybook
