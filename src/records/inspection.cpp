#include "cobol_fdw/records/inspection.hpp"

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/records/diagnosis.hpp"

namespace cobol_fdw::records {
namespace {

constexpr size_t kOpeningBytes = 4096;
// Fewer line ends than this could fall into place by chance.
constexpr size_t kConvincingLines = 3;

class Inspector {
 public:
  Inspector(Window& window, const Framing& framing) : window_(window), framing_(framing) {
    window_.extend(1, kOpeningBytes);
  }

  void check_compression() {
    const auto signature = find_signature(opening().bytes);
    if (!signature) return;
    Cause cause = cause_of(*signature);
    cause.hint += " If it is not compressed after all, set compression 'none'.";
    refuse("is compressed", cause);
  }

  std::unique_ptr<Framer> choose_framer() {
    switch (format_of(framing_)) {
      case RecordFormat::Variable:
        check_style();
        return make_variable_framer(records(), find_blocks());
      case RecordFormat::Text:
        return make_text_framer(framing_.ebcdic, window_.begin());
      case RecordFormat::Computed:
        return make_computed_framer(framing_);
      case RecordFormat::Fixed:
        break;
    }
    check_fixed();
    return make_fixed_framer(framing_.longest);
  }

  void check_encoding(const Framer& framer) {
    constexpr size_t kMostBytes = size_t{64} << 10;
    for (;;) {
      // On a copy, because framing joins segments in place.
      View view = window_.view();
      std::vector<uint8_t> copy(view.data - kBufferMargin, view.data + view.size + kBufferMargin);
      view.data = copy.data() + kBufferMargin;
      Position position{view.offset};
      Run run;
      try {
        framer.frame(view, kEndOfFile, position, run);
      } catch (const Error&) {
        // The scan reports the fault when it gets there.
        view.is_final = true;
      }
      const uint64_t first = framing_.options.header_records;
      if (run.size() > first) {
        Batch batch = run.batch(view, first, std::min(run.size() - first, kMaxBatchRecords));
        batch.first_number = {first};
        if (framing_.is_unexpected_ascii(batch)) refuse_ascii();
        return;
      }
      if (view.is_final || view.size > kMostBytes + framing_.longest || !read_more()) return;
    }
  }

 private:
  Opening opening() {
    const View view = window_.view();
    return {{view.data, view.size}, view.is_final};
  }

  DescriptorFormat records() const {
    return {framing_.options.rdw, framing_.options.length_adjustment};
  }

  bool read_more() {
    const size_t size = window_.view().size;
    return window_.extend(size < kChunkBytes ? 1 : size, std::max(size, kOpeningBytes));
  }

  // Reads no more than the question takes, since a program may be slow to send it.
  template <typename Question>
  bool decide(Question ask) {
    Verdict verdict = ask(opening());
    while (verdict == Verdict::Undecided && read_more()) verdict = ask(opening());
    // Only a sample ends undecided, and then it is judged by what there is.
    if (verdict == Verdict::Undecided) verdict = ask(Opening{opening().bytes, true});
    return verdict == Verdict::Yes;
  }

  // A file of small binary numbers is full of would-be descriptors, so these count only if their
  // lengths suit the copybook.
  bool has_chain(RdwStyle style) {
    const uint64_t longest = std::min(
        kLongestOrdinaryBlock, uint64_t{framing_.longest} * (style == RdwStyle::Ibm ? 2 : 1));
    return decide([&](Opening start) { return opens_with_chain(start, {style}, longest); });
  }

  bool has_blocks(DescriptorFormat blocks, DescriptorFormat inner) {
    const uint64_t longest = framing_.options.length.value_or(framing_.longest);
    return decide([&](Opening start) { return opens_with_blocks(start, blocks, inner, longest); });
  }

  void check_fixed() {
    const uint32_t length = framing_.longest;
    if (length == 0) throw Error(ErrorKind::OptionValue, "cannot read fixed records of no bytes");
    if (length > kMaxRecordBytes) throw record_too_long();
    if (!framing_.options.format) check_for_descriptors();

    const auto size = window_.data_size();
    if (size && *size % length != 0) {
      const Position last{window_.begin() + *size - *size % length, *size / length};
      throw locate_fault(not_whole_records(*size, length), window_, last, framing_);
    }
    if (!framing_.options.length) check_for_line_ends(length, size);
  }

  // With line ends added, one file in so many is still a whole number of records.
  void check_for_line_ends(uint32_t length, std::optional<uint64_t> size) {
    if (size && *size % (length + 1) != 0 && *size % (length + 2) != 0) return;
    while (opening().bytes.size() < kConvincingLines * (length + 2)) {
      // A program that pauses after whole records is not waited for.
      if (!size && opening().bytes.size() % length == 0) break;
      if (!read_more()) break;
    }
    const auto cause = find_line_ends(opening(), length, kConvincingLines);
    if (cause) refuse("has line ends between its records", *cause);
  }

  void check_for_descriptors() {
    const auto is_chained = [this](RdwStyle style) { return has_chain(style); };
    if (std::none_of(kRdwStyles.begin(), kRdwStyles.end(), is_chained) && !has_blocks({}, {})) {
      return;
    }
    Cause cause =
        find_other_descriptors(opening(), framing_).value_or(Cause{"", "Set record_format 'vb'."});
    cause.hint += " If the records are fixed after all, set record_format 'fb'.";
    refuse("has record descriptors, but record_format is not set", cause);
  }

  // Under the wrong style, the first record would be delivered with the wrong length.
  void check_style() {
    const Opening start = opening();
    if (opens_with_chain(start, records()) != Verdict::No || frames_soundly(start)) return;
    const auto cause = find_other_descriptors(start, framing_);
    if (cause) refuse("has descriptors that do not suit the option rdw", *cause);
  }

  bool frames_soundly(Opening start) const {
    size_t at = 0;
    while (at + kDescriptorBytes <= start.bytes.size()) {
      const auto descriptor = records().record_at(&start.bytes[at]);
      if (!descriptor) return false;
      at += kDescriptorBytes + descriptor->length;
    }
    return !start.is_whole || at == start.bytes.size();
  }

  // Block descriptors are written like those of the records, or else as IBM's.
  std::optional<DescriptorFormat> find_blocks() {
    if (framing_.options.blocked == Blocked::No) return std::nullopt;
    for (const DescriptorFormat blocks : {records(), DescriptorFormat{}}) {
      if (has_blocks(blocks, records())) return blocks;
    }
    if (framing_.options.blocked == Blocked::Yes) return records();
    return std::nullopt;
  }

  [[noreturn]] void refuse_ascii() {
    refuse("holds ASCII text, but encoding is not set",
           {"The default encoding is EBCDIC code page 037.",
            "Set encoding 'ascii' or the file's own code page, or 'cp037' if it is EBCDIC after "
            "all. A text-mode transfer also makes ASCII, and ruins packed and binary fields."});
  }

  [[noreturn]] void refuse(std::string_view finding, const Cause& cause) {
    window_.source().report_failure();
    throw explained({ErrorKind::Framing, concat(window_.source().name(), " ", finding)}, cause);
  }

  Window& window_;
  const Framing& framing_;
};

}  // namespace

std::unique_ptr<Framer> inspect(Window& window, const Framing& framing, bool compression_is_set) {
  Inspector inspector(window, framing);
  if (!compression_is_set) inspector.check_compression();
  auto framer = inspector.choose_framer();
  if (framing.is_unexpected_ascii) inspector.check_encoding(*framer);
  return framer;
}

Error locate_fault(Error fault, Window& window, const Position& position, const Framing& framing) {
  Source& source = window.source();
  const std::string first = window.first_bytes();
  const auto size = window.data_size();
  source.report_failure();
  fault.context =
      concat("record ", position.number, " at offset ", position.offset, " of ", source.name());
  if (fault.kind == ErrorKind::Framing) fault.message += concat(" in ", source.name());
  const Opening opening{as_bytes(first), size == first.size()};
  return explained(std::move(fault), likely_cause(opening, size, position.number, framing));
}

}  // namespace cobol_fdw::records
