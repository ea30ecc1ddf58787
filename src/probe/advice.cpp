#include "cobol_fdw/probe/advice.hpp"

#include <algorithm>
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
        candidate_(trial_.candidate),
        found_(candidate_.records),
        evidence_(trial_.evidence),
        own_(own) {}

  Suggestions advise() {
    advise_format();
    advise_lines();
    advise_length();
    advise_ends();
    advise_encoding();
    advise_layout();
    advise_binary();
    advise_floats();
    advise_signs();
    advise_zones();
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
    add("record_format", format_name(*found_.format), "The copybook fits ", describe(candidate_),
        " (", trial_.records(), " sampled).",
        candidate_.is(RecordFormat::Fixed)
            ? ""
            : " " + compare_lengths(candidate_, trial_.shortest, trial_.longest));
    const bool is_blocked = found_.blocked == Blocked::Yes;
    const bool has_descriptors = candidate_.is(RecordFormat::Variable) || is_blocked;
    if (has_descriptors) {
      add("rdw", rdw_name(found_.rdw), "Each descriptor of this style leads to the next.");
    }
    if (has_descriptors || own_.records.blocked == Blocked::Yes) {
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

  void advise_lines() {
    if (!candidate_.is(RecordFormat::Text)) {
      for (const std::string_view option : {"widths", "line_end", "line_escape"}) {
        if (own_.own.contains(option))
          add(option, "", "The records are not lines: drop this option.");
      }
      return;
    }
    if (found_.line_end) {
      constexpr std::array kNames = {"lf", "crlf", "cr"};
      add("line_end", kNames.at(static_cast<size_t>(*found_.line_end)),
          "The lines fit with this end, and any other is data.");
    } else if (own_.records.line_end) {
      add("line_end", "", "The lines do not all have this end: drop this option.");
    }
    if (found_.line_escape == LineEscape::Null) {
      add("line_escape", "null", "A zero byte comes before each byte below X'20'.");
    } else if (found_.line_escape) {
      add("line_escape", "none", "The lines fit as they are.");
    }
    if (found_.widths && finding_.knows_widths) {
      const std::string_view unit = found_.widths == Widths::Bytes ? "bytes" : "characters";
      add("widths", unit, "The lines with multibyte characters fit when ", unit, " are counted.");
    }
  }

  void advise_length() {
    const uint32_t layout_length = candidate_.layout().length();
    const uint32_t length = std::max(trial_.longest, layout_length);
    if (length > layout_length) {
      add("record_length", concat(length), "The copybook has ", count_of(layout_length, "byte"),
          has(Clue::LongRecord)    ? ", and does not describe the data after them."
          : has(Clue::EndedRecord) ? ", and a line end follows."
                                   : ", and the rest is padding.");
    } else if (candidate_.is(RecordFormat::Fixed) ||
               own_.records.length.value_or(length) < length) {
      add("record_length", concat(length), "The copybook has ", count_of(layout_length, "byte"),
          " too.");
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
    const bool keeps_own = own_.values.encoding && own_page.ebcdic == candidate_.ebcdic();
    if (!finding_.knows_family) {
      add("encoding", "", "Cannot tell: the sample has no characters to go by.");
    } else if (candidate_.ebcdic()) {
      advise_ebcdic(keeps_own ? own_page : CodePage::named(kEbcdicPage));
    } else if (found_.widths) {
      add("encoding", multibyte_encoding(own_), "The text is ASCII with multibyte characters.");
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
    const auto is_bare_national = [](const layout::Item& item) {
      return item.field.needs_nsymbol && item.field.kind == layout::FieldKind::National;
    };
    if (page.has_double_bytes &&
        std::ranges::any_of(candidate_.layout().items(), is_bare_national)) {
      add("nsymbol", "",
          "Cannot tell whether PIC N is UTF-16 ('national') or in the code page ('dbcs'), and a "
          "scan has to be told. Ask for the compiler's NSYMBOL option.");
    }
    add("encoding", page.name,
        "The text is EBCDIC. The exact code page cannot be told from the bytes",
        has(Clue::Variant) ? concat(", and matters for ", count(Clue::Variant, "sampled character"),
                                    ": ask the sender.")
                           : ", but the Latin ones agree on all sampled characters.");
  }

  void advise_layout() {
    const Settings found = layout_settings(candidate_.layout().options());
    const Settings own = layout_settings(own_.layout);
    // Another dialect has other defaults for the sizes and for odo.
    const bool changes_dialect = found.front().value != own.front().value;
    const bool has_counters =
        std::ranges::any_of(candidate_.layout().items(), &layout::Item::has_depending_on);
    for (size_t i = 0; i < found.size(); ++i) {
      const auto& [option, value] = found[i];
      const bool follows_dialect = option == "binary_size" || (option == "odo" && has_counters);
      if (value != own[i].value || (changes_dialect && follows_dialect)) {
        add(option, value, layout_reason(option, value));
      }
    }
  }

  static std::string_view layout_reason(std::string_view option, std::string_view value) {
    if (option == "dialect") return "The fields fit only where this compiler puts them.";
    if (option == "binary_size") return "The fields fit only with binary numbers of these sizes.";
    if (value == "slide") return "Tables with DEPENDING ON take only the elements in use.";
    if (value == "max") return "Tables with DEPENDING ON always take their full size.";
    if (value == "padded") return "Each VARCHAR takes its full size.";
    if (value == "unpadded") return "The next field follows each VARCHAR's last used byte.";
    if (value.empty()) return "The records have no null indicators: drop this option.";
    return "The fields fit only with a null indicator there at each nullable column.";
  }

  // In ASCII, a scan reads these fields only once it has been told how they are stored.
  template <typename Test>
  bool must_be_told(bool is_set, Test test) const {
    return !is_set && !candidate_.ebcdic() &&
           std::ranges::any_of(candidate_.layout().items(), [&](const layout::Item& item) {
             return item.role == layout::Role::Elementary && item.in_record && test(item.field);
           });
  }

  static bool is_float(const layout::Field& field) {
    return field.kind == layout::FieldKind::Float;
  }

  void advise_binary() {
    if (!has(Clue::Binary) && !has(Clue::Float)) {
      const auto is_native = [](const layout::Field& field) {
        return field.native_order || is_float(field);
      };
      if (!must_be_told(own_.values.byte_order_is_set, is_native)) return;
      return add("byte_order", "",
                 "Cannot tell: the sampled binary values are all blank or zero. "
                 "A scan needs this option, or dialect.");
    }
    if (!finding_.knows_byte_order) {
      return add("byte_order", "",
                 "Cannot tell: the binary values are believable in more than one order. "
                 "Mainframes write 'big', and PCs 'mixed' or 'little'.");
    }
    constexpr std::array kNames = {"big", "little", "mixed"};
    add("byte_order", kNames.at(static_cast<size_t>(candidate_.order())),
        "The binary values are most believable in this order.");
    if (has(Clue::Oversize)) {
      add("trunc", "bin", "There are more digits than the picture has in ",
          count(Clue::Oversize, "binary value"), ". Create the table again to widen its columns.");
    }
  }

  void advise_floats() {
    if (!has(Clue::Float)) {
      if (!must_be_told(own_.values.float_format_is_set, is_float)) return;
      return add("float_format", "",
                 "Cannot tell: the sampled floats are all blank or zero. "
                 "A scan needs this option, or dialect.");
    }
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

  // Letters that are not signs would read as numbers, so a laxer option needs more than a few.
  void advise_zones() {
    const int64_t all = evidence_[Clue::SignedZoned];
    if (has(Clue::OnlyFujitsu)) {
      const bool is_sure = evidence_[Clue::FujitsuZone] == all && all > 2;
      add("zoned_signs", is_sure ? "fujitsu" : "",
          is_sure ? "Every signed zoned value has one of Fujitsu's signs."
                  : concat("Cannot tell: the sign is valid only as Fujitsu's in ",
                           count(Clue::OnlyFujitsu, "zoned value"),
                           ", which may be bad values instead."));
    }
    if (has(Clue::UnusualZone) && own_.values.zoned_validation != ZonedValidation::Hardware) {
      add("zoned_validation", "", "The sign's zone is A, B or E in ",
          count(Clue::UnusualZone, "zoned value"), " of ", all,
          ". That is how most letters look, so they are bad values. If they are signs, set this "
          "option to 'hardware'.");
    } else if (has(Clue::LaxZone)) {
      add("zoned_validation", "standard",
          "There are leading spaces, or signs that do not match "
          "the picture, in ",
          count(Clue::LaxZone, "zoned value"), ".");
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
    if (evidence_[Clue::Control] > (found_.line_end ? evidence_[Clue::LineEnd] : 0)) {
      add("", "", "Text field ", quote(evidence_.first_garbled->name()),
          " holds control characters. If it is not text, read it as bytea or with a picture.");
    }
  }

  const Finding& finding_;
  const Trial& trial_;
  const Candidate& candidate_;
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
