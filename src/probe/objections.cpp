#include "cobol_fdw/probe/objections.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/options/catalog.hpp"
#include "cobol_fdw/probe/rhythm.hpp"
#include "cobol_fdw/records/descriptor.hpp"
#include "cobol_fdw/records/diagnosis.hpp"
#include "cobol_fdw/scan/expectations.hpp"

namespace cobol_fdw::probe {
namespace {

using records::kCheckTransfer;
using storage::Head;
using Objection = std::optional<std::string>;

Objection doubt_long_records(const Trial& trial) {
  constexpr int64_t kFewestRecords = 4;
  const Evidence& evidence = trial.evidence;
  const uint32_t length = trial.candidate.layout().length();
  // A number at the layout's end shows that no field was put in before it.
  const bool only_ends_early = evidence[Clue::UnprovenEnd] == 0 && evidence[Clue::Fault] == 0 &&
                               trial.records() >= kFewestRecords && trial.longest < 2 * length;
  const bool is_announced = trial.candidate.convention->own.records.length == trial.longest;
  if (evidence[Clue::LongRecord] == 0 || only_ends_early || is_announced) return std::nullopt;
  return concat(
      "The data reads as ", describe(trial.candidate), ", but ", evidence[Clue::LongRecord], " of ",
      trial.records(), " hold data after the ", count_of(length, "byte"),
      " of the copybook. Check that the copybook is this file's. If it only leaves out "
      "the end, set record_format '",
      format_name(*trial.candidate.records.format), "' and record_length '", trial.longest, "'.");
}

Objection doubt_fixed_length(const Trial& trial, const Head& head) {
  const Candidate& candidate = trial.candidate;
  const Bytes bytes = as_bytes(head.bytes);
  const uint32_t length = *candidate.records.length;
  std::optional<uint32_t> other;
  if (length != candidate.layout().length()) other = shorter_period(bytes, length);
  if (!other && trial.evidence[Clue::Decimal] == 0) {
    other = better_length(bytes, candidate.skips_bytes() ? std::nullopt : head.size, length);
  }
  if (!other) return std::nullopt;
  return concat("The data repeats every ", count_of(*other, "byte"), ", and the copybook has ",
                candidate.layout().length(), ". Check that the copybook is this file's.");
}

// Whether the bytes that would be skipped at the end could be what is left of a record.
bool may_be_cut_short(const Trial& trial, const Head& head) {
  constexpr size_t kLongestTrailer = 1024;
  const Candidate& candidate = trial.candidate;
  const size_t size = candidate.records.trailer_bytes;
  if (!head.is_whole || size > kLongestTrailer) return true;
  const Bytes trailer = as_bytes(head.bytes).last(size);
  if (size == 1 && trailer.front() == 0x1A) return false;  // Ctrl-Z
  if (candidate.is(RecordFormat::Variable)) {
    if (size < records::kDescriptorBytes) return true;
    const records::DescriptorFormat format{candidate.records.rdw,
                                           candidate.records.length_adjustment};
    // Sound records may follow a damaged descriptor.
    for (size_t at = 0; at + records::kDescriptorBytes <= size; ++at) {
      const auto descriptor = format.record_at(&trailer[at]);
      if (descriptor && descriptor->length <= records::kLongestOrdinaryBlock) return true;
    }
    return candidate.convention->judge.weigh(
               trailer.subspan(records::kDescriptorBytes))[Clue::Decimal] > 0;
  }
  if (trial.trailer.is_foreign) return false;
  // If the bytes begin a record, adding the end of a sound record to them gives a sound one.
  const size_t length = *candidate.records.length;
  std::vector<uint8_t> record(trailer.begin(), trailer.end());
  const Bytes rest = as_bytes(head.bytes).last(length).first(length - size);
  record.insert(record.end(), rest.begin(), rest.end());
  const Evidence found = candidate.convention->judge.weigh(record);
  const bool is_garbled =
      found[Clue::Control] * 2 > static_cast<int64_t>(size) && trial.evidence[Clue::Control] == 0;
  // The field in which the two meet may be faulty for that reason alone.
  const layout::Item* faulty = found.first_faulty;
  const bool is_faulty = faulty != nullptr && faulty->slides_with == nullptr &&
                         faulty->occurs_item == nullptr &&
                         candidate.convention->table.shape().is_checked(*faulty) &&
                         faulty->offset + faulty->field.size <= size;
  return !is_garbled && !is_faulty;
}

// Where bytes are lost within a file, the records on one side of them pass for a header or trailer.
bool skips_sound_records(const Trial& trial, const Head& head) {
  if (!trial.candidate.is(RecordFormat::Fixed)) return false;
  const Bytes bytes = as_bytes(head.bytes);
  const size_t length = *trial.candidate.records.length;
  const auto is_sound = [&](Bytes record) {
    const Evidence found = trial.candidate.convention->judge.weigh(record);
    return found[Clue::Fault] == 0 && found[Clue::Decimal] > 0;
  };
  return (trial.header.is_foreign && is_sound(bytes.first(length))) ||
         (trial.trailer.is_foreign && head.is_whole && is_sound(bytes.last(length)));
}

Objection doubt_ends(const Trial& trial, const Head& head) {
  const Candidate& candidate = trial.candidate;
  const RecordOptions& found = candidate.records;
  const RecordOptions& own = candidate.convention->own.records;
  if (found.header_bytes == own.header_bytes && found.trailer_bytes == own.trailer_bytes) {
    return std::nullopt;
  }
  if (skips_sound_records(trial, head)) {
    return concat("The data reads as ", describe(candidate),
                  ", but some of them are out of step with the others. ", kCheckTransfer);
  }
  if (found.trailer_bytes > 0 && may_be_cut_short(trial, head)) {
    return concat(
        "The data reads as ", describe(candidate), ", but ", count_of(found.trailer_bytes, "byte"),
        " at its end make no whole record: it may be damaged or cut short. ", kCheckTransfer,
        " If they are a trailer, set trailer_bytes '", found.trailer_bytes, "'.");
  }
  const bool is_proven = trial.evidence[Clue::Fault] == 0 && trial.records() >= 3 &&
                         trial.evidence[Clue::Decimal] >= trial.records();
  if (!candidate.skips_bytes() || !candidate.is(RecordFormat::Fixed) || is_proven)
    return std::nullopt;
  return concat("The file is not a whole number of records of ", count_of(*found.length, "byte"),
                ", and too few numbers show where they begin. ", kCheckTransfer,
                " Check the copybook, and any header_bytes and trailer_bytes.");
}

// Whether there are lines of about the copybook's length, even if their fields are ruined.
bool has_ascii_lines(const Trial& trial, const Head& head, size_t window) {
  if (trial.candidate.is(RecordFormat::Text)) return !trial.candidate.ebcdic();
  if (trial.evidence[Clue::EndedRecord] * 2 > trial.records()) return true;
  const std::string_view text = std::string_view(head.bytes).substr(0, window);
  const auto lines = static_cast<size_t>(std::count(text.begin(), text.end(), '\n'));
  return find_misfit(trial) &&
         lines * 3 * (trial.candidate.layout().length() + 2) >= text.size() * 2;
}

}  // namespace

// Unlike ASCII, noise and EBCDIC have many bytes that are above 127 or are EBCDIC's space.
bool begins_in_ascii(const Head& head, size_t window) {
  const Bytes bytes = as_bytes(head.bytes).first(std::min(window, head.bytes.size()));
  const auto others = std::count_if(bytes.begin(), bytes.end(),
                                    [](uint8_t byte) { return byte >= 0x80 || byte == 0x40; });
  return others * 5 < std::ssize(bytes) * 2;
}

std::string describe(const Candidate& candidate) {
  const RecordOptions& options = candidate.records;
  switch (*options.format) {
    case RecordFormat::Fixed:
      return concat("fixed records of ", count_of(*options.length, "byte"),
                    options.blocked == Blocked::Yes ? " in blocks" : "");
    case RecordFormat::Variable:
      return concat("records behind '", rdw_name(options.rdw), "' descriptors",
                    options.blocked == Blocked::Yes ? " in blocks" : "");
    case RecordFormat::Text:
      return "lines";
    case RecordFormat::Computed:
      break;
  }
  if (!options.length_field) return "records as long as their contents make them";
  return concat("records as long as ", quote(*options.length_field), " says");
}

std::string compare_lengths(const Candidate& candidate, uint32_t shortest, uint32_t longest) {
  const uint32_t length = candidate.layout().length();
  if (candidate.is(RecordFormat::Fixed)) {
    return concat("The copybook has ", count_of(length, "byte"), ".");
  }
  return concat("They have ", shortest < longest ? concat(shortest, " to ") : "",
                count_of(longest, "byte"), ", and the copybook has ", length, ".");
}

Objection find_misfit(const Trial& trial) {
  const Evidence& evidence = trial.evidence;
  const int64_t records = trial.records();
  if (records == 0) return "there is no whole record";
  if (evidence[Clue::FaultyRecord] * 4 > records) {
    const std::string count = concat(evidence[Clue::FaultyRecord], " of ", records);
    if (evidence.first_faulty == nullptr) return concat(count, " are empty");
    return concat(count, " have invalid values, first in field ",
                  quote(evidence.first_faulty->name()));
  }
  // Where the line end is chosen, or escaped, the others are ordinary data.
  const RecordOptions& options = trial.candidate.records;
  const bool takes_line_ends = options.line_end || options.line_escape == LineEscape::Null;
  const int64_t line_ends = evidence[Clue::LineEnd];
  const int64_t controls = evidence[Clue::Control] - (takes_line_ends ? line_ends : 0);
  if (line_ends * (takes_line_ends ? 1 : 2) > records) return "there are line ends within them";
  if (evidence[Clue::NotUtf8] > 0 && evidence[Clue::Variant] * 3 > evidence[Clue::Character] * 2) {
    return "little of the text is ASCII";
  }
  const bool has_sound_numbers = evidence[Clue::Decimal] >= records && evidence[Clue::Fault] == 0;
  if (controls * (has_sound_numbers ? 5 : 50) > evidence[Clue::Character]) {
    return concat("text fields hold control characters, first ",
                  quote(evidence.first_garbled->name()));
  }
  // An unusual binary_size has to fit better than the usual one.
  const bool is_resized = trial.candidate.layout().options().binary_size != BinarySize::Words;
  if (evidence[Clue::Oversize] * (is_resized          ? 10
                                  : has_sound_numbers ? 1
                                                      : 2) >
      evidence[Clue::Binary]) {
    return "many binary values have more digits than their pictures";
  }
  return std::nullopt;
}

Objection find_doubt(const Trial& trial, const Head& head) {
  const Candidate& candidate = trial.candidate;
  if (trial.is_broken) {
    return concat("The data begins as ", describe(candidate), ", but that fails after ",
                  count_of(trial.records(), "record"), ": it may be damaged or cut short. ",
                  kCheckTransfer);
  }
  if (candidate.records.line_escape == LineEscape::None && trial.evidence[Clue::Opaque] > 0 &&
      candidate.convention->own.records.line_escape != LineEscape::None) {
    return "The data is in lines, but its packed or binary fields can hold the bytes that end a "
           "line, and have no escapes. Transfer the file again in binary mode or, if it was "
           "written so and no value holds a line end, set line_escape 'none'.";
  }
  if (trial.evidence[Clue::ShortRecord] == trial.records()) {
    return concat("The data reads as ", describe(candidate),
                  ", but each of them ends before some of the copybook's numbers. Check that the "
                  "copybook is this file's.");
  }
  if (auto doubt = doubt_ends(trial, head)) return doubt;
  if (candidate.is(RecordFormat::Fixed) && candidate.records.blocked != Blocked::Yes) {
    if (auto doubt = doubt_fixed_length(trial, head)) return doubt;
  }
  return doubt_long_records(trial);
}

// A database's unload puts a prefix of its own before the segment that the copybook describes.
Objection find_prefix(const Trial& trial, const Head& head) {
  if (!trial.candidate.is(RecordFormat::Variable)) return std::nullopt;
  const std::vector<std::string> records = first_records(trial.candidate, head, 16);
  constexpr size_t kLongestPrefix = 128;
  constexpr int64_t kFewestDecimals = 2;
  size_t best_prefix = 0;
  size_t best_count = 0;
  int64_t best_score = 0;
  for (size_t prefix = 1; prefix <= kLongestPrefix; ++prefix) {
    size_t count = 0;
    int64_t score = 0;
    for (const std::string& record : records) {
      if (record.size() <= prefix) continue;
      const Evidence found =
          trial.candidate.convention->judge.weigh(as_bytes(record).subspan(prefix));
      if (found[Clue::Fault] > 0 || found[Clue::Decimal] < kFewestDecimals) continue;
      ++count;
      score += found.score;
    }
    if (score > best_score)
      std::tie(best_prefix, best_count, best_score) = std::tie(prefix, count, score);
  }
  if (best_count < 2) return std::nullopt;
  return concat("It fits ", best_count, " of the first ", records.size(),
                " records after a prefix of ", count_of(best_prefix, "byte"),
                ", such as an IMS unload has: describe that prefix in the copybook.");
}

// Converted bytes can still be valid numbers, so they are converted back to see which fit better.
Objection find_ruin(const Trial& trial, const Head& head, size_t window) {
  const Evidence& now = trial.evidence;
  const bool is_ebcdic = trial.candidate.ebcdic() && now[Clue::Character] > 0;
  const bool is_escaped =
      trial.candidate.records.line_escape == LineEscape::Null && !trial.is_broken;
  if (is_ebcdic || is_escaped || scan::find_opaque_field(trial.candidate.layout()) == nullptr) {
    return std::nullopt;
  }
  const Trial restored = run_trial(trial.candidate, head, window, Translation::BackToEbcdic);
  const Evidence& before = restored.evidence;
  if (now[Clue::Opaque] + before[Clue::Opaque] == 0) return std::nullopt;

  const auto chance = static_cast<int64_t>(8 + 4 * std::sqrt(now[Clue::Opaque]));
  const bool fits = !find_misfit(trial);
  const bool fitted_better = !find_misfit(restored) && (restored.score > trial.score + chance ||
                                                        before[Clue::Fault] * 2 < now[Clue::Fault]);
  const bool is_intact = fits && trial.score > restored.score + chance;
  const bool was_text = fits
                            ? now[Clue::ConvertedSign] > 0 || has_ascii_lines(trial, head, window)
                            : begins_in_ascii(head, window) && has_ascii_lines(trial, head, window);
  if (!fitted_better && (is_intact || !was_text)) return std::nullopt;
  return concat(fitted_better ? "A text-mode transfer has ruined the file: its packed and binary "
                                "fields fit the copybook better when converted back to EBCDIC."
                              : "A text-mode transfer seems to have ruined the file: it is ASCII "
                                "text, but the copybook has packed or binary fields.",
                " No option can repair that. Transfer the file again in binary mode.");
}

}  // namespace cobol_fdw::probe
