#include "cobol_fdw/records/inspection.hpp"

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/records/diagnosis.hpp"
#include "cobol_fdw/records/microfocus_framer.hpp"
#include "cobol_fdw/records/text_framer.hpp"
#include "cobol_fdw/records/variable_framer.hpp"

namespace cobol_fdw::records {
namespace {

constexpr size_t kOpeningBytes = 4096;
constexpr size_t kMaxInspectedBytes = size_t{64} << 10;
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
        return choose_variable_framer();
      case RecordFormat::Text:
        check_for_escapes();
        return make_text_framer(framing_, !framing_.options.line_end && seems_cr());
      case RecordFormat::Computed:
        return make_computed_framer(framing_);
      case RecordFormat::Fixed:
        break;
    }
    return choose_fixed_framer();
  }

  void check_encoding(const Framer& framer) {
    look_at_first_records(framer, [this](const Batch& batch, bool /*is_all*/) {
      if (framing_.is_unexpected_ascii(batch)) refuse_ascii();
      return true;
    });
  }

 private:
  Opening opening() {
    const BufferSpan span = window_.span();
    return {{span.data, span.size}, span.is_final};
  }

  DescriptorFormat records() const {
    return {framing_.options.rdw, framing_.options.length_adjustment};
  }

  bool read_more() {
    const size_t size = window_.span().size;
    return window_.extend(size < kChunkBytes ? 1 : size, std::max(size, kOpeningBytes));
  }

  // Reads no more than the question takes, since a program may be slow to send it.
  template <typename Question>
  bool decide(Question ask) {
    Answer answer = ask(opening());
    while (answer == Answer::Undecided && read_more()) answer = ask(opening());
    // Only the head of a file can end undecided, and it is then judged as if it were the whole.
    if (answer == Answer::Undecided) answer = ask(Opening{opening().bytes, true});
    return answer == Answer::Yes;
  }

  // Shows the judge more and more of the first records after the header, until it returns true.
  // Its second argument is whether there will be no more.
  template <typename Judge>
  void look_at_first_records(const Framer& framer, Judge judge) {
    for (bool is_all = false;;) {
      // A copy is framed, because framing joins segments and removes escapes in place.
      BufferSpan span = window_.span();
      std::vector<uint8_t> copy(span.data - kBufferMargin, span.data + span.size + kBufferMargin);
      span.data = copy.data() + kBufferMargin;
      Boundary boundary{span.offset};
      RecordIndex index;
      try {
        framer.frame(span, kEndOfFile, boundary, index);
      } catch (const Error&) {
        // The scan reports the fault when it gets there.
        is_all = true;
      }
      is_all = is_all || span.is_final || span.size > kMaxInspectedBytes + framing_.longest;
      const uint64_t first = framing_.options.header_records;
      if (index.size() > first) {
        Batch batch = index.batch(span, first, std::min(index.size() - first, kMaxBatchRecords));
        batch.first_number = {first};
        if (judge(batch, is_all)) return;
      }
      if (is_all) return;
      is_all = !read_more();
    }
  }

  // A file of small binary numbers is full of would-be descriptors, so these count only if their
  // lengths suit the copybook.
  bool has_chain(RdwStyle style) {
    const uint64_t longest = std::min(
        kLongestOrdinaryBlock, uint64_t{framing_.longest} * (style == RdwStyle::Ibm ? 2 : 1));
    return decide([&](Opening start) { return opens_with_chain(start, {style}, longest); }) &&
           (style != RdwStyle::Halfword || are_halfwords_convincing());
  }

  // A chain of halfwords is the weakest sign of descriptors, so they must also be large, and not
  // just the first field of each fixed record.
  bool are_halfwords_convincing() {
    constexpr size_t kShortestRecord = 8;
    constexpr DescriptorFormat kFormat{RdwStyle::Halfword};
    const Bytes bytes = opening().bytes;
    uint64_t longest = 0;
    bool is_in_step = true;
    for (size_t at = 0; at + kFormat.size() <= std::min(bytes.size(), kOpeningBytes);) {
      const uint64_t length = kFormat.record_at(&bytes[at]).value().length;
      longest = std::max(longest, length);
      at += kFormat.step(length);
      is_in_step = is_in_step && at % framing_.longest == 0;
    }
    return !is_in_step && longest >= kShortestRecord && 2 * longest >= framing_.longest;
  }

  bool has_fixed_blocks(DescriptorFormat blocks, size_t least) {
    return decide([&](Opening start) {
      return opens_with_fixed_blocks(start, blocks, framing_.longest, least);
    });
  }

  bool has_blocks(DescriptorFormat blocks, DescriptorFormat inner) {
    const uint64_t longest = framing_.options.length.value_or(framing_.longest);
    return decide([&](Opening start) { return opens_with_blocks(start, blocks, inner, longest); });
  }

  std::unique_ptr<Framer> choose_fixed_framer() {
    const uint32_t length = framing_.longest;
    if (length == 0) throw Error(ErrorKind::OptionValue, "cannot read fixed records of no bytes");
    if (length > kMaxRecordBytes) throw record_too_long();
    if (!is_plainly_fixed(framing_)) {
      if (!framing_.options.format && has_blocks({}, {})) refuse_descriptors();
      const bool are_ibm = !may_have_blocks(records().style) ||
                           (!has_fixed_blocks(records(), 1) && has_fixed_blocks({}, 1));
      return make_fixed_block_framer(length, are_ibm ? DescriptorFormat{} : records());
    }
    check_fixed(length);
    return make_fixed_framer(length);
  }

  void check_fixed(uint32_t length) {
    const RecordOptions& options = framing_.options;
    if (options.blocked == Blocked::Auto) check_for_fixed_blocks();
    if (!options.format) check_for_descriptors();

    const auto size = window_.data_size();
    if (size && *size % length != 0) {
      const Boundary last{window_.begin() + *size - *size % length, *size / length};
      throw locate_fault(not_whole_records(*size, length), window_, last, framing_);
    }
    if (!options.length) check_for_line_ends(length, size);
    if (!options.length && !options.format && framing_.expected.is_all_text) check_for_lines();
  }

  void check_for_fixed_blocks() {
    // Blocks of one record are left to check_for_descriptors. Once the format is set, they are
    // still refused unless their descriptors could be whole records.
    const bool may_be_records = kDescriptorBytes % framing_.longest == 0;
    const size_t least = framing_.options.format && !may_be_records ? 1 : 2;
    if (!has_fixed_blocks({}, least)) return;
    // Variable records of one length fill their blocks as evenly.
    if (!framing_.options.format && has_blocks({}, {})) return;
    Cause cause = find_fixed_blocks(opening(), framing_.longest, least).value_or(Cause{});
    cause.hint += " If those bytes are data after all, set blocked 'false'.";
    refuse("has block descriptors, but blocked is not set", cause);
  }

  // Lines that have lost their trailing spaces can add up to a whole number of records too.
  void check_for_lines() {
    auto cause = find_lines(opening(), framing_.longest, framing_.ebcdic);
    if (!cause) return;
    cause->hint += " If the records are fixed after all, set record_format 'fb'.";
    refuse("has lines, but record_format is not set", *cause);
  }

  // A file with line ends added can still be a whole number of records by chance.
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
    refuse_descriptors();
  }

  [[noreturn]] void refuse_descriptors() {
    Cause cause =
        find_other_descriptors(opening(), framing_).value_or(Cause{"", "Set record_format 'vb'."});
    cause.hint += " If the records are fixed after all, set record_format 'fb'.";
    refuse("has record descriptors, but record_format is not set", cause);
  }

  std::unique_ptr<Framer> choose_variable_framer() {
    if (records().style == RdwStyle::Microfocus) return choose_microfocus_framer();
    check_style();
    auto framer = make_variable_framer(records(), find_blocks());
    if (!framing_.options.length && !framing_.expected.lengths_with_descriptor.empty()) {
      check_for_described_descriptor(*framer);
    }
    return framer;
  }

  std::unique_ptr<Framer> choose_microfocus_framer() {
    const bool has_header = decide(opens_with_microfocus_header);
    try {
      if (has_header || opening().bytes.empty()) return make_microfocus_framer(opening().bytes);
      throw Error(ErrorKind::Framing, "invalid Micro Focus file header");
    } catch (const Error& fault) {
      throw locate_fault(fault, window_, {window_.begin()}, framing_);
    }
  }

  // Under the wrong style, the first record would be delivered with the wrong length.
  void check_style() {
    const Opening start = opening();
    if (opens_with_microfocus_header(start) != Answer::Yes &&
        (opens_with_chain(start, records()) != Answer::No || frames_soundly(start))) {
      return;
    }
    const auto cause = find_other_descriptors(start, framing_);
    if (cause) refuse("has descriptors that do not suit the option rdw", *cause);
  }

  bool frames_soundly(Opening start) const {
    const DescriptorFormat format = records();
    size_t at = 0;
    while (at + format.size() <= start.bytes.size()) {
      const auto descriptor = format.record_at(&start.bytes[at]);
      if (!descriptor) return false;
      // The first half of a big-endian fullword would be an empty record.
      if (at == 0 && descriptor->length == 0 && format.style == RdwStyle::Halfword) return false;
      at += format.step(descriptor->length);
    }
    return !start.is_whole || at == start.bytes.size();
  }

  // Block descriptors are written like those of the records, or else as IBM's.
  std::optional<DescriptorFormat> find_blocks() {
    const Blocked blocked = framing_.options.blocked;
    if (blocked == Blocked::No || !may_have_blocks(records().style)) return std::nullopt;
    if (has_blocks(records(), records())) {
      if (blocked == Blocked::Auto && are_records_with_own_lengths()) return std::nullopt;
      return records();
    }
    if (has_blocks({}, records())) return DescriptorFormat{};
    if (blocked == Blocked::Yes) return records();
    return std::nullopt;
  }

  // A record that begins with its own length, as an IMS segment does, looks like a block of one
  // record. The copybook has to tell which it is.
  bool are_records_with_own_lengths() {
    const Expectations& expected = framing_.expected;
    const std::vector<Bytes> contents = lone_records(opening().bytes, records());
    if (contents.empty() || !expected.has_layout_length) return false;
    const auto all_fit = [&](size_t skipped) {
      return std::all_of(contents.begin(), contents.end(), [&](Bytes content) {
        return expected.has_layout_length(content.subspan(skipped));
      });
    };
    const bool outer_fit = all_fit(0);
    if (outer_fit != all_fit(kDescriptorBytes)) return outer_fit;
    if (!outer_fit && !expected.opens_with_halfword) return false;
    refuse("may have block descriptors or not",
           {"Each record could be a block of one record, or begin with its own length as an IMS "
            "segment does. The copybook does not tell which.",
            "Set blocked 'false' if the copybook's first field is that length, and otherwise "
            "blocked 'true'."});
  }

  // Some copybooks, such as those of SMF records, describe the descriptor as part of the record.
  void check_for_described_descriptor(const Framer& framer) {
    constexpr size_t kConvincingRecords = 8;
    const Expectations& expected = framing_.expected;
    if (records().size() != kDescriptorBytes) return;
    look_at_first_records(framer, [&](const Batch& batch, bool is_all) {
      for (size_t i = 0; i < std::min(batch.size(), kConvincingRecords); ++i) {
        const std::vector<uint32_t>& lengths = expected.lengths_with_descriptor;
        if (std::count(lengths.begin(), lengths.end(), batch.lengths[i] + kDescriptorBytes) == 0 ||
            expected.has_layout_length(batch.record(i))) {
          return true;
        }
      }
      if (batch.size() < kConvincingRecords && !is_all) return false;
      refuse("has records that are 4 bytes shorter than their layout",
             {"The layout begins with two binary halfwords, so the copybook seems to describe the "
              "record descriptor.",
              "Set record_format 'computed', with record_length_field naming the first of them. "
              "If the records are merely short, set record_length."});
      return true;
    });
  }

  bool seems_cr() {
    const size_t most = kMaxInspectedBytes + framing_.longest;
    return decide([&](Opening start) {
      // The last byte looked at could be the first of a CRLF.
      const Bytes bytes = start.bytes.first(std::min(start.bytes.size(), most + 1));
      if (has_line_feed(bytes, framing_.ebcdic)) return Answer::No;
      if (bytes.size() <= most && !start.is_whole) return Answer::Undecided;
      return as_text(bytes).find('\r') < most ? Answer::Yes : Answer::No;
    });
  }

  void check_for_escapes() {
    if (framing_.options.line_escape || framing_.ebcdic) return;
    const auto cause = find_escapes(opening().bytes);
    if (cause) refuse("has escapes in its lines, but line_escape is not set", *cause);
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

Error locate_fault(Error fault, Window& window, const Boundary& boundary, const Framing& framing) {
  storage::ByteSource& source = window.source();
  const std::string first = window.first_bytes();
  const auto size = window.data_size();
  source.report_failure();
  fault.context =
      concat("record ", boundary.number, " at offset ", boundary.offset, " of ", source.name());
  if (fault.kind == ErrorKind::Framing) fault.message += concat(" in ", source.name());
  const Opening opening{as_bytes(first), size == first.size()};
  return explained(std::move(fault), likely_cause(opening, size, boundary.number, framing));
}

}  // namespace cobol_fdw::records
