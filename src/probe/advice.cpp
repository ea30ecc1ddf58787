#include "cobol_fdw/probe/advice.hpp"

#include <array>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/options/catalog.hpp"
#include "cobol_fdw/probe/objections.hpp"
#include "cobol_fdw/records/descriptor.hpp"

namespace cobol_fdw::probe {
namespace {

using decode::CodePage;

class Adviser {
 public:
  Adviser(const Finding& finding, const TableOptions& own)
      : finding_(finding),
        trial_(finding.trial),
        reading_(trial_.reading),
        found_(reading_.records),
        evidence_(trial_.evidence),
        own_(own) {}

  Suggestions advise() {
    advise_format();
    advise_length();
    advise_ends();
    advise_encoding();
    advise_layout();
    advise_binary();
    advise_floats();
    advise_signs();
    advise_blanks();
    report_faults();
    return std::move(rows_);
  }

 private:
  template <typename... Parts>
  void add(std::string_view option, std::string_view value, const Parts&... reason) {
    rows_.push_back({std::string(option), std::string(value), concat(reason...)});
  }

  bool has(Clue clue) const { return evidence_[clue] > 0; }
  std::string count(Clue clue, std::string_view noun) const {
    return count_of(evidence_[clue], noun);
  }

  void advise_format() {
    add("record_format", format_name(*found_.format), "The copybook fits ", describe(reading_),
        " (", trial_.records(), " sampled).");
    if (reading_.is(RecordFormat::Variable)) {
      add("rdw", records::rdw_option_value(found_.rdw),
          "Each descriptor of this style leads to the next.");
      const bool is_blocked = found_.blocked == Blocked::Yes;
      add("blocked", is_blocked ? "true" : "false",
          is_blocked ? "Records fill each block exactly." : "There are no block descriptors.");
    }
    if (found_.length_field) {
      add("record_length_field", *found_.length_field, "Its value leads to the next record.");
    } else if (own_.records.length_field) {
      add("record_length_field", "", "The records need no such field: drop this option.");
    }
    if (found_.length_adjustment != 0 || own_.records.length_adjustment != 0) {
      add("length_adjustment", concat(found_.length_adjustment),
          found_.length_adjustment < 0   ? "The lengths count their own descriptors."
          : found_.length_adjustment > 0 ? "The lengths leave out the start of the record."
                                         : "The lengths need no adjustment.");
    }
  }

  void advise_length() {
    const uint32_t layout_length = reading_.layout().length();
    const uint32_t length = std::max(trial_.longest, layout_length);
    if (length > layout_length) {
      add("record_length", concat(length), "The copybook has ", count_of(layout_length, "byte"),
          has(Clue::LongRecord)    ? ", and does not describe the data after them."
          : has(Clue::EndedRecord) ? ", and a line end follows."
                                   : ", and the rest is padding.");
    } else if (reading_.is(RecordFormat::Fixed) || own_.records.length.value_or(length) < length) {
      add("record_length", concat(length), "That is the length of the copybook's layout.");
    }
  }

  void advise_ends() {
    advise_end("header", "first", found_.header_bytes, own_.records.header_bytes);
    advise_end("trailer", "last", found_.trailer_bytes, own_.records.trailer_bytes);
    advise_odd_end("header", "first", found_.header_records, trial_.header);
    advise_odd_end("trailer", "last", found_.trailer_records, trial_.trailer);
  }

  void advise_end(std::string_view end, std::string_view which, uint64_t bytes, uint64_t own) {
    if (bytes > 0) {
      add(concat(end, "_bytes"), concat(bytes), "The records fit without the file's ", which, " ",
          count_of(bytes, "byte"), ".");
    } else if (own > 0) {
      add(concat(end, "_bytes"), "0", "The records leave no room for a ", end, ".");
    }
  }

  void advise_odd_end(std::string_view end, std::string_view which, uint64_t own, OddEnd odd) {
    if (odd.records == 0) return;
    const std::string total = concat(own + odd.records);
    add(concat(end, "_records"), odd.is_foreign ? total : "", "No number is valid in the ", which,
        " ", odd.records == 1 ? "record" : count_of(odd.records, "record"),
        ", unlike in all the others.",
        odd.is_foreign ? "" : concat(" If it is a ", end, ", set this option to '", total, "'."));
  }

  void advise_encoding() {
    const CodePage& own_page = CodePage::named(own_.encoding());
    const bool keeps_own = own_.values.encoding && own_page.ebcdic == reading_.dialect.ebcdic;
    if (!finding_.knows_family) {
      add("encoding", "", "Cannot tell: the sample has no characters to go by.");
    } else if (reading_.dialect.ebcdic) {
      advise_ebcdic(keeps_own ? own_page : CodePage::named(kEbcdicPage));
    } else if (keeps_own && !has(Clue::Unmapped) && (has(Clue::NotUtf8) || !has(Clue::HighText))) {
      add("encoding", own_.encoding(), "The text is ASCII, and valid in the table's encoding.");
    } else if (!has(Clue::HighText)) {
      add("encoding", "ascii", "All text is ASCII.");
    } else if (!has(Clue::NotUtf8)) {
      add("encoding", "UTF-8", "The text is ASCII with other characters in valid UTF-8.");
    } else {
      add("encoding", kAsciiPage, "The text is ASCII with other bytes in ",
          count(Clue::HighText, "value"),
          ". The exact code page cannot be told from the bytes: check those characters.");
    }
  }

  void advise_ebcdic(const CodePage& page) {
    if (evidence_[Clue::ShiftedText] > evidence_[Clue::Control] &&
        page.kind != CodePage::Kind::Shifted) {
      return add("encoding", "",
                 "The text is EBCDIC with double-byte characters, whose code page cannot be told "
                 "from the bytes. Ask the sender: ibm-930 and ibm-939 are Japanese, ibm-1388 and "
                 "ibm-937 Chinese, and ibm-1364 Korean.");
    }
    add("encoding", page.name,
        "The text is EBCDIC. The exact code page cannot be told from the bytes",
        has(Clue::Variant) ? concat(", and matters for ", count(Clue::Variant, "sampled character"),
                                    ": ask the sender.")
                           : ", but the Latin ones agree on all sampled characters.");
  }

  void advise_layout() {
    const LayoutOptions& options = reading_.layout().options();
    if (finding_.states_odo) {
      const bool slides = options.slides();
      add("odo", slides ? "slide" : "max",
          slides ? "Tables with DEPENDING ON take only the elements in use."
                 : "Tables with DEPENDING ON always take their full size.");
    }
    if (finding_.states_binary_size) {
      constexpr std::array kNames = {"2-4-8", "1-2-4-8", "1-8"};
      add("binary_size", kNames.at(static_cast<size_t>(options.binary_size)),
          "The fields fit only with binary numbers of these sizes.");
    }
  }

  void advise_binary() {
    if (!has(Clue::Binary) && !has(Clue::Float)) return;
    if (!finding_.knows_byte_order) {
      return add("byte_order", "",
                 "Cannot tell: the binary values are believable in more than one order. "
                 "Mainframes write 'big', and PCs 'mixed' or 'little'.");
    }
    constexpr std::array kNames = {"big", "little", "mixed"};
    add("byte_order", kNames.at(static_cast<size_t>(reading_.dialect.order)),
        "The binary values are most believable in this order.");
    if (has(Clue::Oversize)) {
      add("trunc", "bin", "There are more digits than the picture has in ",
          count(Clue::Oversize, "binary value"), ". Create the table again to widen its columns.");
    }
  }

  void advise_floats() {
    if (!has(Clue::Float)) return;
    const int64_t hex = evidence_[Clue::HexFloat];
    const int64_t ieee = evidence_[Clue::IeeeFloat];
    const auto outweighs = [this](int64_t votes, int64_t others) {
      return votes > 4 * others + 4 && votes * 4 > evidence_[Clue::Float];
    };
    if (!finding_.knows_byte_order) {
      add("float_format", "", "Cannot tell without the byte order.");
    } else if (evidence_[Clue::Unnormalized] * 50 > evidence_[Clue::Float]) {
      add("float_format", "ieee", "As hexadecimal floats, ", count(Clue::Unnormalized, "value"),
          " would not be normalized.");
    } else if (outweighs(ieee, hex) || outweighs(hex, ieee)) {
      add("float_format", ieee > hex ? "ieee" : "hex",
          "Only in this format are the floats short decimal numbers.");
    } else {
      add("float_format", "",
          "Cannot tell: the floats are believable both as 'hex', which z/OS writes, and as 'ieee'. "
          "Compare a value with one that is known.");
    }
  }

  void advise_signs() {
    if (has(Clue::RareSign)) {
      add("comp3_validation", "hardware", "The sign is A, B or E in ",
          count(Clue::RareSign, "packed value"), ".");
    } else if (has(Clue::MismatchedSign)) {
      add("comp3_validation", "lenient", "The sign does not match the picture in ",
          count(Clue::MismatchedSign, "packed value"), ".");
    } else if (has(Clue::Packed)) {
      add("comp3_validation", "strict",
          "Packed values have the signs that their pictures ask for.");
    }
  }

  void advise_blanks() {
    const NullIf own = own_.values.null_if.value_or(NullIf{});
    std::vector<std::string> fills;
    if (has(Clue::PackedSpaces) || own.spaces) fills.emplace_back("spaces");
    if (has(Clue::PackedLowValues) || own.low_values) fills.emplace_back("low_values");
    if (has(Clue::PackedHighValues) || own.high_values) fills.emplace_back("high_values");
    const int64_t blanks = evidence_[Clue::PackedSpaces] + evidence_[Clue::PackedLowValues] +
                           evidence_[Clue::PackedHighValues];
    if (blanks == 0) return;
    add("null_if", join(fills, ","), "The sample has ", count_of(blanks, "blank packed value"),
        ". Text that is filled in the same way becomes NULL too.");
  }

  void report_faults() {
    if (has(Clue::Fault)) {
      add("", "", "There are invalid values in ", count(Clue::FaultyRecord, "sampled record"),
          ", first in field ", quote(evidence_.first_faulty->name()),
          ". The function cobol_check lists them, and the option on_error can pass over them.");
    }
    if (has(Clue::Control)) {
      add("", "", "Text field ", quote(evidence_.first_garbled->name()),
          " holds control characters. If it is not text, read it as bytea or with a picture.");
    }
  }

  const Finding& finding_;
  const Trial& trial_;
  const Reading& reading_;
  const RecordOptions& found_;
  const Evidence& evidence_;
  const TableOptions& own_;
  Suggestions rows_;
};

}  // namespace

Suggestions advise(const Finding& finding, const TableOptions& own) {
  return Adviser(finding, own).advise();
}

}  // namespace cobol_fdw::probe
