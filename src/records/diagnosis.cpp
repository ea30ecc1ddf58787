#include "cobol_fdw/records/diagnosis.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/options/catalog.hpp"
#include "cobol_fdw/records/text_framer.hpp"

namespace cobol_fdw::records {
namespace {

using namespace std::string_view_literals;

void add_sentence(std::string& text, std::string_view sentence) {
  if (!text.empty() && !sentence.empty()) text += ' ';
  text += sentence;
}

// Whether every piece of this size ends in the same way, and there are enough of them.
bool all_end_with(Bytes bytes, size_t stride, std::string_view ending, size_t least) {
  if (bytes.size() / stride < least) return false;
  for (size_t end = stride; end <= bytes.size(); end += stride) {
    if (!as_text(bytes.first(end)).ends_with(ending)) return false;
  }
  return true;
}

// EBCDIC's letters and digits are all above 0x7F, and its space is ASCII's "@".
bool is_mostly_ascii(Bytes bytes) {
  const auto count = std::count_if(bytes.begin(), bytes.end(), [](uint8_t byte) {
    return (byte >= ' ' && byte <= '~' && byte != '@') || byte == '\n' || byte == '\r';
  });
  return static_cast<size_t>(count) * 10 > bytes.size() * 8;
}

// Packed and binary fields give any bytes, but seldom a long run of letters, digits and spaces.
bool has_ascii_fields(Bytes bytes) {
  constexpr size_t kShortestRun = 8;
  size_t in_runs = 0;
  size_t in_a_row = 0;
  for (const uint8_t byte : bytes) {
    const uint8_t lower = byte | 0x20;
    const bool is_plain =
        byte == ' ' || (byte >= '0' && byte <= '9') || (lower >= 'a' && lower <= 'z');
    in_a_row = is_plain ? in_a_row + 1 : 0;
    if (in_a_row >= kShortestRun) in_runs += in_a_row == kShortestRun ? in_a_row : 1;
  }
  return in_runs * 4 > bytes.size();
}

std::optional<Cause> find_text_transfer(Opening opening, size_t longest_record) {
  const Bytes bytes = opening.bytes;
  const auto lines = static_cast<size_t>(std::count(bytes.begin(), bytes.end(), '\n'));
  // A binary field can hold a line feed too, but not in record after record.
  const bool ends_each_record = lines > 1 && lines * 2 * longest_record >= bytes.size();
  const bool is_text =
      (lines > 0 && is_mostly_ascii(bytes)) || (ends_each_record && has_ascii_fields(bytes));
  if (!is_text) return std::nullopt;
  return Cause{"The data is ASCII text with line ends, as a text-mode transfer leaves it.",
               "Transfer the file again in binary mode or, if it has no packed or binary fields, "
               "set record_format 'text'."};
}

// The lengths nearest to the expected one that divide the size.
std::vector<std::string> fitting_lengths(uint64_t size, uint64_t length) {
  constexpr size_t kMaxOffered = 3;
  std::vector<std::string> found;
  for (uint64_t step = 1; step <= std::min(length, kLongestOrdinaryBlock); ++step) {
    if (size % (length + step) == 0) found.push_back(concat(length + step));
    if (step < length / 2 && size % (length - step) == 0) found.push_back(concat(length - step));
    if (found.size() >= kMaxOffered) break;
  }
  return found;
}

Cause fixed_cause(std::optional<uint64_t> size, uint32_t length) {
  const auto lengths = size ? fitting_lengths(*size, length) : std::vector<std::string>();
  std::string detail =
      "The file has another record length, has a header or trailer of another length, or was cut "
      "short.";
  if (!lengths.empty()) {
    add_sentence(detail, concat("Its size is a multiple of ", join(lengths, " and of "), "."));
  }
  return {detail,
          "Check the copybook, and set record_length to the data set's LRECL. If the records vary "
          "in length and their descriptors were stripped, record_format 'computed' may read them."};
}

// Halfwords form a chain too easily, unless their lengths have to suit the copybook.
bool has_chain(Opening opening, DescriptorFormat format, const Framing& framing) {
  const uint64_t longest = format.style == RdwStyle::Halfword
                               ? framing.options.length.value_or(framing.longest)
                               : kLongestOrdinaryBlock;
  return opens_with_chain(opening, format, longest) == Answer::Yes;
}

Cause damage() {
  return {"The file may be damaged or cut short.", concat(kCheckTransfer)};
}

Cause fixed_block_cause(uint64_t sound_records) {
  if (sound_records > 0) return damage();
  return {"The file may have no block descriptors, or another record length.",
          "Check the options blocked, rdw and record_length."};
}

Cause variable_cause(Opening opening, std::optional<uint64_t> size, uint64_t sound_records,
                     const Framing& framing) {
  const RecordOptions& options = framing.options;
  const DescriptorFormat format{options.rdw, options.length_adjustment};
  if (options.blocked == Blocked::Yes && sound_records == 0 &&
      opens_with_chain(opening, format) == Answer::Yes) {
    return {"The data has record descriptors, but they do not form blocks.",
            "Set blocked 'auto' or 'false'."};
  }
  if (options.rdw == RdwStyle::Microfocus && opens_with_microfocus_header(opening) == Answer::No) {
    return {
        "The data does not begin with the 128-byte header that Micro Focus gives a file of "
        "variable records.",
        "Check the options record_format and rdw, and leave that header to be read."};
  }
  if (sound_records > 1 || options.rdw == RdwStyle::Microfocus) return damage();
  if (opening.bytes.size() >= kDescriptorBytes && format.record_at(opening.bytes.data())) {
    return {"The file may be damaged or cut short, or count its lengths in another way.",
            concat(kCheckTransfer, " Check the options rdw and length_adjustment.")};
  }
  const bool could_be_fixed = size && framing.longest > 0 && *size % framing.longest == 0;
  return {
      "The data does not begin with a descriptor: a transfer may have stripped them, or a header "
      "that header_bytes can skip may come first.",
      concat(could_be_fixed ? "Its size suits record_format 'fb'. " : "",
             "Transfer the file again with its descriptors (in FTP, SITE RDW), or try "
             "record_format 'computed'.")};
}

}  // namespace

std::optional<Signature> find_signature(Bytes bytes) {
  const auto has = [bytes](std::string_view magic, size_t at = 0) {
    return at < bytes.size() && as_text(bytes.subspan(at)).starts_with(magic);
  };
  if (has("\x1F\x8B\x08")) return Signature{"gzip", Compression::Gzip};
  // A block follows, or the end of an empty stream.
  if (has("BZh") && (has("1AY&SY", 4) || has("\x17\x72\x45\x38\x50\x90", 4))) {
    return Signature{"bzip2", Compression::Bzip2};
  }
  // pzstd begins with a skippable frame.
  if (has("\x28\xB5\x2F\xFD") || (has("\x2A\x4D\x18", 1) && bytes.front() >> 4 == 5)) {
    return Signature{"zstd", Compression::Zstd};
  }
  if (has("PK\x03\x04")) return Signature{"zip", std::nullopt};
  if (has("\xFD\x37zXZ\0"sv)) return Signature{"xz", std::nullopt};
  return std::nullopt;
}

Cause cause_of(const Signature& signature) {
  const std::string finding = concat("The data is compressed with ", signature.name);
  if (signature.method) return {finding + ".", concat("Set compression '", signature.name, "'.")};
  return {finding + ", which is not supported.",
          "Unpack the file first, or do so in the option \"program\"."};
}

std::optional<Cause> find_other_descriptors(Opening opening, const Framing& framing) {
  const RecordOptions& options = framing.options;
  const bool is_variable = format_of(framing) == RecordFormat::Variable;
  if (is_variable && has_chain(opening, {options.rdw, options.length_adjustment}, framing)) {
    return std::nullopt;
  }
  for (const int32_t adjustment : {0, -int32_t{kDescriptorBytes}}) {
    for (const RdwStyle style : kRdwStyles) {
      if (!has_chain(opening, {style, adjustment}, framing)) continue;
      std::vector<std::string> settings;
      if (!is_variable) settings.emplace_back("record_format 'vb'");
      if (style != options.rdw) settings.push_back(concat("rdw '", rdw_name(style), "'"));
      if (adjustment != options.length_adjustment) {
        settings.push_back(concat("length_adjustment '", adjustment, "'"));
      }
      return Cause{is_variable ? "The data has record descriptors of another style."
                               : "The data opens with a chain of record descriptors.",
                   concat("Set ", join(settings, " and "), ".")};
    }
  }
  return std::nullopt;
}

std::optional<Cause> find_fixed_blocks(Opening opening, uint32_t length, size_t least) {
  if (opens_with_fixed_blocks(opening, {}, length, least) != Answer::Yes) {
    return std::nullopt;
  }
  return Cause{"The data opens with block descriptors, each before a whole number of records.",
               "Set record_format 'fb' and blocked 'true'."};
}

std::optional<Cause> find_lines(Opening opening, uint32_t length, bool ebcdic) {
  const auto is_feed = [=](const uint8_t& byte) { return has_line_feed({&byte, 1}, ebcdic); };
  size_t lines = 0;
  size_t width = 0;
  size_t since_end = 0;
  bool ends_each_record = true;
  for (size_t at = 0; at < opening.bytes.size(); ++at) {
    const uint8_t& byte = opening.bytes[at];
    const bool is_end = byte == '\r' || is_feed(byte);
    if ((at + 1) % length == 0) ends_each_record = ends_each_record && is_end;
    lines += is_end && since_end > 0;
    since_end = is_end ? 0 : since_end + 1;
    // The later bytes of a UTF-8 character may take no place in the layout.
    width = is_end ? 0 : width + (ebcdic || (byte & 0xC0) != 0x80);
    if (width > length) return std::nullopt;
  }
  // A copybook may describe the line end itself.
  const bool is_convincing = lines >= 3 || (lines > 0 && opening.is_whole && since_end == 0);
  if (!is_convincing || ends_each_record) return std::nullopt;
  return Cause{"Line ends divide the data into pieces that are no longer than a record.",
               "Set record_format 'text'."};
}

std::optional<Cause> find_escapes(Bytes bytes) {
  size_t escapes = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    const auto is_control = [&](size_t i) {
      return bytes[i] > 0 && bytes[i] < ' ' && "\r\n\x1A"sv.find(bytes[i]) == std::string::npos;
    };
    if (is_control(at)) return std::nullopt;
    if (bytes[at] != 0 || ++at == bytes.size()) continue;
    if (bytes[at] >= ' ') return std::nullopt;
    escapes += is_control(at);
  }
  if (escapes == 0) return std::nullopt;
  return Cause{"A zero byte comes before each control character, as Micro Focus writes them.",
               "Set line_escape 'null', or 'none' if the zero bytes are data."};
}

std::optional<Cause> find_line_ends(Opening opening, uint32_t length, size_t least) {
  // ASCII's line ends are tried first, and then EBCDIC's.
  for (const std::string_view ending :
       {"\r\n"sv, "\n"sv, "\r\x25"sv, "\r\x15"sv, "\x25"sv, "\x15"sv}) {
    const size_t stride = length + ending.size();
    if (!all_end_with(opening.bytes, stride, ending, least)) continue;
    if (all_end_with(opening.bytes, length, ending, least)) continue;
    return Cause{
        "A line end follows each record, as a text-mode transfer leaves it.",
        concat("Such a transfer ruins packed and binary fields: repeat it in binary mode. If only "
               "the line ends were added, set record_length '",
               stride, "' or record_format 'text'.")};
  }
  return std::nullopt;
}

Cause likely_cause(Opening opening, std::optional<uint64_t> size, uint64_t sound_records,
                   const Framing& framing) {
  const RecordFormat format = format_of(framing);
  if (const auto signature = find_signature(opening.bytes)) return cause_of(*signature);
  if (format == RecordFormat::Fixed) {
    if (!is_plainly_fixed(framing)) return fixed_block_cause(sound_records);
    // Blocks of one record each would as well be variable records.
    if (auto cause = find_fixed_blocks(opening, framing.longest, 2)) return *cause;
  }
  if (auto cause = find_other_descriptors(opening, framing)) return *cause;
  if (format == RecordFormat::Text) {
    return {"The data has no line ends here.", "Check the options record_format and encoding."};
  }
  if (format == RecordFormat::Fixed) {
    if (auto cause = find_line_ends(opening, framing.longest, 1)) return *cause;
  }
  if (format != RecordFormat::Variable || sound_records == 0) {
    if (auto cause = find_text_transfer(opening, framing.longest)) return *cause;
  }
  if (format == RecordFormat::Fixed) return fixed_cause(size, framing.longest);
  if (format == RecordFormat::Variable) {
    return variable_cause(opening, size, sound_records, framing);
  }
  return {"The file may be cut short, or an earlier record's length was computed wrongly.",
          concat(kCheckTransfer,
                 " Check the copybook, and the options rules, record_length_field and "
                 "length_adjustment.")};
}

Error explained(Error error, const Cause& cause) {
  if (error.hint.empty()) {
    add_sentence(error.detail, cause.detail);
    error.hint = cause.hint;
  }
  add_sentence(error.hint, "The function cobol_probe suggests options from the data.");
  return error;
}

}  // namespace cobol_fdw::records
