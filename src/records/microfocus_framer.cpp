#include "cobol_fdw/records/microfocus_framer.hpp"

#include <algorithm>

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"

// Each record has a big-endian descriptor of two or four bytes, whose first four bits are its type
// and the rest its length, and is padded to a multiple of four bytes. The file's header is a system
// record, whose own descriptor shows the size of the others.
namespace cobol_fdw::records {
namespace {

using namespace std::string_view_literals;

// The values in the file's header that matter.
constexpr uint8_t kRelative = 3;
constexpr uint8_t kFirstSingleFileIndexFormat = 8;

constexpr std::string_view kUnloadHint =
    "Copy its records to an uncompressed sequential file, with Micro Focus's rebuild or mfsort.";

class MicrofocusFramer final : public Framer {
 public:
  explicit MicrofocusFramer(size_t descriptor_bytes) : descriptor_bytes_(descriptor_bytes) {}

  void frame(const BufferSpan& span, uint64_t stop, Boundary& boundary,
             RecordIndex& index) const override {
    const size_t last = bytes_before(span, stop);
    for (size_t at = boundary.offset - span.offset; at < last;) {
      if (!has_descriptor(span, at, descriptor_bytes_)) return;
      const int type = span.data[at] >> 4;
      const size_t length = checked_length(span, at, type);
      const size_t start = at + descriptor_bytes_;
      if (length > span.size - start) {
        if (!span.is_final) return;
        throw promises_too_much(span, at, descriptor_bytes_);
      }
      const std::optional<size_t> next = after_padding(span, at, length);
      if (!next) return;
      if (type == kMicrofocusUserRecord) {
        index.add(start, length);
        ++boundary.number;
      }
      at = *next;
      boundary.offset = span.offset + at;
    }
  }

 private:
  size_t checked_length(const BufferSpan& span, size_t at, int type) const {
    size_t length = span.data[at] & 0x0F;
    for (size_t i = 1; i < descriptor_bytes_; ++i) length = length << 8 | span.data[at + i];
    if (type >= 1 && type <= kMicrofocusUserRecord && length <= kMaxRecordBytes) return length;

    Error error = bad_descriptor("invalid record descriptor", span, at, descriptor_bytes_);
    if (type == 0) throw std::move(error);
    if (type <= kMicrofocusUserRecord)
      throw record_too_long().with_evidence(std::move(error.evidence));
    throw std::move(error)
        .with_detail("The file is damaged, or is an indexed file whose records have been moved.")
        .with_hint(concat("If it is indexed: ", kUnloadHint));
  }

  // Micro Focus documents that the shortest records are padded to eight bytes, which other writers
  // of the format do not do. Padding is all spaces or zeros, and the last record's may be missing.
  std::optional<size_t> after_padding(const BufferSpan& span, size_t at, size_t length) const {
    constexpr size_t kLongestPaddedFurther = 4;
    constexpr size_t kLeastPadded = 8;
    size_t next = at + (descriptor_bytes_ + length + kMicrofocusAlignment - 1) /
                           kMicrofocusAlignment * kMicrofocusAlignment;
    while (length <= kLongestPaddedFurther && next < at + descriptor_bytes_ + kLeastPadded) {
      if (next + kMicrofocusAlignment > span.size && !span.is_final) return std::nullopt;
      if (next + kMicrofocusAlignment > span.size) break;
      const std::string_view word = as_text({span.data + next, kMicrofocusAlignment});
      if (word != "    " && word != "\0\0\0\0"sv) break;
      next += kMicrofocusAlignment;
    }
    if (next > span.size && !span.is_final) return std::nullopt;
    return std::min(next, span.size);
  }

  size_t descriptor_bytes_;
};

[[noreturn]] void refuse(std::string_view kind) {
  throw Error(ErrorKind::Framing,
              concat("cannot read the records of a ", kind, " Micro Focus file"))
      .with_hint(std::string(kUnloadHint));
}

}  // namespace

std::unique_ptr<Framer> make_microfocus_framer(Bytes header) {
  if (header.size() >= kMicrofocusHeaderBytes) {
    if (header[kOrganizationAt] == kRelative) refuse("relative");
    if (header[kIndexFormatAt] >= kFirstSingleFileIndexFormat) refuse("single-file indexed");
    if (header[kCompressionAt] != 0) refuse("compressed");
  }
  return std::make_unique<MicrofocusFramer>(as_text(header).starts_with(kLongMicrofocusHeader) ? 4
                                                                                               : 2);
}

}  // namespace cobol_fdw::records
