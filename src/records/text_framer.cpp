#include "cobol_fdw/records/text_framer.hpp"

#include <algorithm>
#include <cstring>

#include "cobol_fdw/base/limits.hpp"

namespace cobol_fdw::records {
namespace {

constexpr uint8_t kCarriageReturn = 0x0D;  // in EBCDIC too

// Finds one byte value, and remembers the answer, so that a value which a file does not use is
// looked for once and not for every line.
class ByteFinder {
 public:
  ByteFinder(const BufferSpan& span, uint8_t value, size_t from)
      : span_(span), value_(value), found_(search(from)) {}

  // Gives the size of the span if there is none.
  size_t next(size_t from) {
    if (found_ < from) found_ = search(from);
    return found_;
  }

 private:
  size_t search(size_t from) const {
    const void* match = std::memchr(span_.data + from, value_, span_.size - from);
    return match == nullptr ? span_.size : static_cast<const uint8_t*>(match) - span_.data;
  }

  const BufferSpan& span_;
  uint8_t value_;
  size_t found_;
};

// A record may begin with bytes like UTF-16's byte order mark, so its zero bytes must be there too.
void check_for_utf16(std::string_view first_line) {
  const bool has_mark = first_line.starts_with("\xFF\xFE") || first_line.starts_with("\xFE\xFF");
  if (!has_mark || first_line.find('\0') == std::string_view::npos) return;
  throw Error(ErrorKind::Framing, "cannot find the lines of UTF-16 text")
      .with_hint("Convert the file to UTF-8, or to a code page of one byte per character.");
}

// Whether the byte follows an odd number of zeros. Whatever is at `from` has no escape before it.
bool is_escaped(const uint8_t* data, size_t from, size_t at) {
  size_t first_zero = at;
  while (first_zero > from && data[first_zero - 1] == 0) --first_zero;
  return (at - first_zero) % 2 == 1;
}

// Removes the escapes from a line, where it lies.
Bytes unescape(uint8_t* line, size_t size) {
  constexpr uint8_t kFirstUnescaped = 0x20;
  size_t kept = 0;
  for (size_t at = 0; at < size; ++at) {
    const bool is_escape = line[at] == 0;
    if (is_escape) ++at;
    const bool is_line_end = !is_escape && (line[at] == '\n' || line[at] == kCarriageReturn);
    if (at == size || (!is_line_end && is_escape != (line[at] < kFirstUnescaped))) {
      throw Error(ErrorKind::Framing, "invalid escape in a line")
          .with_detail(is_escape ? "A zero byte is not followed by a byte below X'20'."
                                 : "A byte below X'20' has no zero byte before it.")
          .with_hint("If the file was written without such zero bytes, set line_escape 'none'.");
    }
    line[kept++] = line[at];
  }
  return {line, kept};
}

struct LineFormat {
  bool ebcdic;
  std::optional<LineEnd> end;  // none for either of LF and CRLF
  bool has_escapes;
};

class LineEnds {
 public:
  LineEnds(const BufferSpan& span, LineFormat format, size_t from)
      : span_(span),
        format_(format),
        ends_(span,
              format.end == LineEnd::Cr ? kCarriageReturn
              : format.ebcdic           ? kEbcdicLineFeed
                                        : '\n',
              from),
        new_lines_(span, kEbcdicNewLine,
                   format.ebcdic && format.end != LineEnd::Cr ? from : span.size),
        may_be_data_(format.has_escapes || format.end == LineEnd::Crlf) {}

  // The last byte of the end of the line that begins here, or else the size of the span.
  size_t next(size_t from) {
    size_t at = candidate(from);
    while (may_be_data_ && at < span_.size && is_data(from, at)) at = candidate(at + 1);
    return at;
  }

  // Whether a carriage return that is not data comes just before this place.
  bool follows_return(size_t from, size_t at) const {
    return at > from && span_.data[at - 1] == kCarriageReturn && !is_escaped_at(from, at - 1);
  }

  bool is_escaped_at(size_t from, size_t at) const {
    return format_.has_escapes && is_escaped(span_.data, from, at);
  }

 private:
  size_t candidate(size_t from) { return std::min(ends_.next(from), new_lines_.next(from)); }

  bool is_data(size_t from, size_t at) const {
    return format_.end == LineEnd::Crlf ? !follows_return(from, at) : is_escaped_at(from, at);
  }

  const BufferSpan& span_;
  LineFormat format_;
  ByteFinder ends_;
  ByteFinder new_lines_;
  bool may_be_data_;
};

class TextFramer final : public Framer {
 public:
  TextFramer(const Framing& framing, bool seems_cr)
      : options_(framing.options),
        format_{framing.ebcdic, seems_cr ? LineEnd::Cr : options_.line_end,
                options_.line_escape == LineEscape::Null},
        seems_cr_(seems_cr),
        longest_(options_.length.value_or(framing.longest)) {}

  void frame(const BufferSpan& span, uint64_t stop, Boundary& boundary,
             RecordIndex& index) const override {
    const size_t last = bytes_before(span, stop);
    size_t at = boundary.offset - span.offset;
    LineEnds line_ends(span, format_, at);
    Boundary before_last_line = boundary;
    while (at < last) {
      const size_t end = line_ends.next(at);
      const bool is_first = boundary.offset == options_.header_bytes;
      if (is_first && !format_.ebcdic && !options_.line_escape) {
        check_for_utf16(as_text({span.data + at, end - at}));
      }
      const size_t start = at + byte_order_mark_size({span.data + at, end - at}, is_first);
      Bytes line(span.data + start, data_end(span, line_ends, start, end) - start);
      if (line.size() > kMaxRecordBytes) throw record_too_long();
      if (end == span.size && !span.is_final) return;

      const bool is_bare = !format_.end && end < span.size && !line_ends.follows_return(at, end);
      if (boundary.bare_line > 0 && !is_bare && end < span.size &&
          boundary.bare_line + line.size() <= longest_) {
        index.drop_last(boundary.number - before_last_line.number);
        boundary = before_last_line;
        throw stray_line_feed(
            "A line ends in LF alone and the next in CRLF, and the two would "
            "fit the layout together.");
      }
      if (seems_cr_) check_for_line_feed(line);
      if (format_.has_escapes) line = unescape(span.data + start, line.size());

      before_last_line = boundary;
      if (!line.empty() || boundary.number < options_.header_records) {
        index.add(start, line.size());
        ++boundary.number;
      }
      at = std::min(end + 1, span.size);
      boundary.offset = span.offset + at;
      boundary.bare_line = is_bare ? line.size() + 1 : 0;
    }
  }

  std::optional<size_t> find_boundary(const BufferSpan& span) const override {
    // Whatever came before, no escape is open after a byte other than zero.
    const size_t other = as_text({span.data, span.size}).find_first_not_of('\0');
    if (other == std::string_view::npos) return std::nullopt;
    const size_t at = LineEnds(span, format_, other + 1).next(other + 1) + 1;
    return at < span.size ? std::optional(at) : std::nullopt;
  }

  Conventions conventions() const override { return {.line_end = format_.end}; }

 private:
  // Joined files keep their marks, so any line may have one, unless lines may hold binary fields.
  size_t byte_order_mark_size(Bytes line, bool is_first) const {
    const bool has_mark = as_text(line).starts_with(kByteOrderMark) && !format_.ebcdic &&
                          (is_first || !options_.line_escape);
    return has_mark ? kByteOrderMark.size() : 0;
  }

  // Leaves out the carriage return of a CRLF, and a final Ctrl-Z.
  size_t data_end(const BufferSpan& span, const LineEnds& line_ends, size_t start,
                  size_t end) const {
    const auto follows_control_z = [&] {
      const uint8_t byte = span.data[end - 1];
      return (byte == kControlZ || (format_.ebcdic && byte == kEbcdicControlZ)) &&
             !line_ends.is_escaped_at(start, end - 1);
    };
    const bool is_last = end == span.size;
    if (is_last && end > start && follows_control_z()) --end;
    const bool takes_return = !format_.end || (format_.end == LineEnd::Crlf && !is_last);
    if (takes_return && line_ends.follows_return(start, end)) --end;
    // An editor may have ended the line that the final Ctrl-Z is on.
    return end == start + 1 && follows_control_z() ? start : end;
  }

  void check_for_line_feed(Bytes line) const {
    if (!has_line_feed(line, format_.ebcdic)) return;
    throw stray_line_feed("The first lines of the file end in CR, and this one holds an LF.");
  }

  static Error stray_line_feed(std::string detail) {
    return Error(ErrorKind::Framing, "line feed that may be data")
        .with_detail(std::move(detail))
        .with_hint(
            "Set line_end to the file's own line end: 'crlf', 'lf' or 'cr'. The others "
            "are then data.");
  }

  const RecordOptions& options_;
  LineFormat format_;
  bool seems_cr_;
  uint32_t longest_;
};

}  // namespace

bool has_line_feed(Bytes bytes, bool ebcdic) {
  return std::any_of(bytes.begin(), bytes.end(), [=](uint8_t byte) {
    return ebcdic ? byte == kEbcdicLineFeed || byte == kEbcdicNewLine : byte == '\n';
  });
}

std::unique_ptr<Framer> make_text_framer(const Framing& framing, bool seems_cr) {
  return std::make_unique<TextFramer>(framing, seems_cr);
}

}  // namespace cobol_fdw::records
