#include <cstring>

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/records/framer.hpp"

namespace cobol_fdw::records {
namespace {

constexpr uint8_t kCarriageReturn = 0x0D;  // in EBCDIC too
constexpr uint8_t kControlZ = 0x1A;
constexpr uint8_t kEbcdicControlZ = 0x3F;
constexpr uint8_t kEbcdicNewLine = 0x15;
constexpr uint8_t kEbcdicLineFeed = 0x25;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Finds one byte value, and remembers the answer, so that a value which a file does not use is
// looked for once and not for every line.
class ByteFinder {
 public:
  ByteFinder(const View& view, uint8_t value, size_t from)
      : view_(view), value_(value), found_(search(from)) {}

  // The size of the view if there is none.
  size_t next(size_t from) {
    if (found_ < from) found_ = search(from);
    return found_;
  }

 private:
  size_t search(size_t from) const {
    const void* match = std::memchr(view_.data + from, value_, view_.size - from);
    return match == nullptr ? view_.size : static_cast<const uint8_t*>(match) - view_.data;
  }

  const View& view_;
  uint8_t value_;
  size_t found_;
};

// High-values can begin a record, but are not followed by the zeros of UTF-16.
void check_for_utf16(std::string_view first_line) {
  const bool has_mark = first_line.starts_with("\xFF\xFE") || first_line.starts_with("\xFE\xFF");
  if (!has_mark || first_line.find('\0') == std::string_view::npos) return;
  throw Error(ErrorKind::Framing, "cannot find the lines of UTF-16 text")
      .with_hint("Convert the file to UTF-8, or to a code page of one byte per character.");
}

class LineEnds {
 public:
  LineEnds(const View& view, bool ebcdic, size_t from)
      : line_feeds_(view, ebcdic ? kEbcdicLineFeed : '\n', from),
        new_lines_(view, kEbcdicNewLine, ebcdic ? from : view.size) {}

  size_t next(size_t from) { return std::min(line_feeds_.next(from), new_lines_.next(from)); }

 private:
  ByteFinder line_feeds_;
  ByteFinder new_lines_;
};

class TextFramer final : public Framer {
 public:
  TextFramer(bool ebcdic, uint64_t first_offset) : ebcdic_(ebcdic), first_offset_(first_offset) {}

  void frame(const View& view, uint64_t stop, Position& position, Run& run) const override {
    const size_t last = bytes_before(view, stop);
    size_t at = position.offset - view.offset;
    LineEnds line_ends(view, ebcdic_, at);
    while (at < last) {
      const size_t end = line_ends.next(at);
      Bytes line(view.data + at, end - at);
      if (position.offset == first_offset_ && !ebcdic_) check_for_utf16(as_text(line));
      line = without_controls(without_byte_order_mark(line), end == view.size);
      if (line.size() > kMaxRecordBytes) throw record_too_long();
      if (end == view.size && !view.is_final) return;
      if (!line.empty()) {
        run.add(line.data() - view.data, line.size());
        ++position.number;
      }
      at = std::min(end + 1, view.size);
      position.offset = view.offset + at;
    }
  }

  std::optional<size_t> find_boundary(const View& view) const override {
    const size_t at = LineEnds(view, ebcdic_, 0).next(0) + 1;
    return at < view.size ? std::optional(at) : std::nullopt;
  }

 private:
  // On any line, since files are joined with their marks.
  Bytes without_byte_order_mark(Bytes line) const {
    const bool has_mark = !ebcdic_ && as_text(line).starts_with(kByteOrderMark);
    return has_mark ? line.subspan(kByteOrderMark.size()) : line;
  }

  Bytes without_controls(Bytes line, bool is_last) const {
    const auto is_control_z = [this](uint8_t byte) {
      return byte == kControlZ || (ebcdic_ && byte == kEbcdicControlZ);
    };
    if (is_last && !line.empty() && is_control_z(line.back())) line = line.first(line.size() - 1);
    if (!line.empty() && line.back() == kCarriageReturn) line = line.first(line.size() - 1);
    // An editor may have ended the line that the final Ctrl-Z is on.
    return line.size() == 1 && is_control_z(line.front()) ? Bytes() : line;
  }

  bool ebcdic_;
  uint64_t first_offset_;
};

}  // namespace

std::unique_ptr<Framer> make_text_framer(bool ebcdic, uint64_t first_offset) {
  return std::make_unique<TextFramer>(ebcdic, first_offset);
}

}  // namespace cobol_fdw::records
