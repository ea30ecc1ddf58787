// Tries each likely way to read a file, and takes one only if it fits and clearly beats the rest.

#include "cobol_fdw/probe/probe.hpp"

#include <algorithm>
#include <compare>
#include <tuple>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/probe/advice.hpp"
#include "cobol_fdw/probe/candidates.hpp"
#include "cobol_fdw/probe/code_page_words.hpp"
#include "cobol_fdw/probe/damage.hpp"
#include "cobol_fdw/probe/displacement.hpp"
#include "cobol_fdw/probe/objections.hpp"
#include "cobol_fdw/probe/rehearsal.hpp"
#include "cobol_fdw/records/diagnosis.hpp"
#include "cobol_fdw/scan/expectations.hpp"
#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::probe {
namespace {

using storage::Head;

constexpr size_t kWindowBytes = size_t{64} << 10;
constexpr std::string_view kCheckBoth =
    "Check that the copybook is this file's, and that the whole file arrived in binary mode.";

Suggestions cannot_tell(std::string reason) {
  return {{"record_format", "", std::move(reason)},
          {"encoding", "", "No encoding is suggested until the records fit the copybook."}};
}

// Whether two trials found the same fields in the same places.
bool are_alike(const Trial& one, const Trial& other) {
  return one.cuts == other.cuts &&
         (one.candidate.convention->mainframe == other.candidate.convention->mainframe ||
          one.evidence.places == other.evidence.places);
}

// By how much a trial must beat another. It grows with the records, as chance differences do.
int64_t margin_of(const Trial& trial) {
  return 8 + trial.records();
}

std::string_view family_of(const Trial& trial) {
  return trial.candidate.ebcdic() ? "EBCDIC" : "ASCII";
}

// Every view is laid over every record, so a copybook of many views is given fewer records.
size_t bytes_allowed(size_t bytes, const layout::Layout& layout) {
  constexpr size_t kFreeViews = 8;
  constexpr size_t kFewestRecords = 40;
  const size_t length = std::max<size_t>(layout.length(), 1);
  const size_t views = bytes_weighed(layout) / length;
  if (views <= kFreeViews) return bytes;
  return std::min(bytes, std::max(bytes / views * kFreeViews, kFewestRecords * length));
}

class Search {
 public:
  Search(const table::Table& own, const Head& head, const records::Input& file)
      : own_(own),
        head_(head),
        file_(file),
        conventions_(conventions_of(own)),
        window_(std::max(bytes_allowed(kWindowBytes, own.layout()),
                         size_t{4} * own.layout().length())) {}

  Suggestions run() {
    RecordOptions ends = own_ends();
    if (ends.header_bytes > 0 || ends.trailer_bytes > 0) {
      try_all([&](const Convention& convention) { return framings(convention, head_, ends); });
    }
    ends.header_bytes = ends.trailer_bytes = 0;
    try_all([&](const Convention& convention) { return framings(convention, head_, ends); });
    const auto is_proven = [this](const Trial& trial) {
      return trial.evidence[Clue::Decimal] > 0 && trial.evidence[Clue::Fault] == 0 &&
             is_sound(trial);
    };
    if (best_of(is_proven) == nullptr) {
      try_all([&](const Convention& convention) { return framings_with_ends(convention, head_); });
    }
    const Trial* best = best_of([this](const Trial& trial) { return is_sound(trial); });
    return best != nullptr ? conclude(*best) : diagnose();
  }

 private:
  RecordOptions own_ends() const {
    const RecordOptions& own = own_.options().records;
    RecordOptions ends;
    ends.header_bytes = own.header_bytes;
    ends.trailer_bytes = own.trailer_bytes;
    ends.header_records = own.header_records;
    ends.trailer_records = own.trailer_records;
    return ends;
  }

  template <typename Lister>
  void try_all(Lister list) {
    for (const Convention& convention : conventions_) {
      for (const Candidate& candidate : list(convention)) {
        Trial trial = run_trial(candidate, head_, window_);
        if (trial.records() > 0) trials_.push_back(std::move(trial));
      }
    }
  }

  // Of the trials that pass the test, this gives the first with the highest score.
  template <typename Test>
  const Trial* best_of(Test test) const {
    const Trial* best = nullptr;
    for (const Trial& trial : trials_) {
      if ((best == nullptr || trial.score > best->score) && test(trial)) best = &trial;
    }
    return best;
  }

  bool is_sound(const Trial& trial) const {
    return !find_misfit(trial) && !find_doubt(trial, head_);
  }

  // Among trials that are alike, the score says nothing about the framing or the layout.
  const Trial& plainest_like(const Trial& best) const {
    return *std::find_if(trials_.begin(), trials_.end(), [&](const Trial& trial) {
      return are_alike(trial, best) && trial.candidate.ebcdic() == best.candidate.ebcdic() &&
             trial.candidate.order() == best.candidate.order() &&
             trial.candidate.records.widths == best.candidate.records.widths && is_sound(trial);
    });
  }

  const Trial* rival_of(const Trial& best) const {
    return best_of([&](const Trial& trial) {
      if (are_alike(trial, best) || trial.is_abandoned) return false;
      // Skipping bytes gives many more chances to fit, so it has to fit better.
      const bool is_handicapped =
          find_misfit(trial) || (trial.candidate.skips_bytes() && !best.candidate.skips_bytes());
      return trial.score > best.score + (is_handicapped ? margin_of(best) : -margin_of(best));
    });
  }

  Suggestions conclude(const Trial& leader) const {
    if (auto ruin = find_ruin(leader, head_, window_)) return cannot_tell(*ruin);
    if (const Trial* rival = rival_of(leader)) return explain_rivalry(leader, *rival);

    Finding finding;
    const Trial& best = plainest_like(choose_widths(choose_byte_order(leader, finding), finding));
    const Trial* other_family = best_of([&](const Trial& trial) {
      return are_alike(trial, best) && trial.candidate.ebcdic() != best.candidate.ebcdic() &&
             !find_misfit(trial);
    });
    finding.knows_family = other_family == nullptr || best.score > other_family->score + 3;

    // Rare values, and the file's end, show only in the whole head.
    const size_t whole = std::max(bytes_allowed(head_.bytes.size(), own_.layout()), window_);
    finding.trial = run_trial(best.candidate, head_, whole);
    if (!is_sound(finding.trial)) return explain(finding.trial);
    if (auto displaced = find_hidden_descriptors(finding.trial))
      return cannot_tell(displaced->explanation);
    Suggestions rows = advise(finding, own_.options());
    std::ranges::find(rows, "encoding", &Suggestion::option)->evidence =
        words_in_code_pages(finding.trial, head_, whole);
    rehearse(rows, finding.trial, head_);
    if (auto fault = point_at_lesser_fault(finding.trial)) rows.push_back({"", "", *fault});
    return rows;
  }

  // Few lines may have multibyte characters, so this counts faults in the whole head, not scores.
  const Trial& choose_widths(const Trial& best, Finding& finding) const {
    if (!best.candidate.records.widths) return best;
    const Trial* twin = best_of([&](const Trial& trial) {
      RecordOptions records = trial.candidate.records;
      records.widths = best.candidate.records.widths;
      return trial.candidate.convention == best.candidate.convention && &trial != &best &&
             records == best.candidate.records && is_sound(trial);
    });
    if (twin == nullptr) return best;
    const auto misgivings = [this](const Trial& trial) {
      const size_t bytes = bytes_allowed(head_.bytes.size(), own_.layout());
      const Evidence found = run_trial(trial.candidate, head_, bytes).evidence;
      return std::tuple(found[Clue::Fault] + found[Clue::NotUtf8] + found[Clue::LongRecord],
                        found[Clue::Indented], -found[Clue::FullLine]);
    };
    const auto order = misgivings(best) <=> misgivings(*twin);
    finding.knows_widths = std::is_neq(order);
    if (std::is_eq(order)) {
      return best.candidate.records.widths == own_.options().records.widths.value_or(Widths::Bytes)
                 ? best
                 : *twin;
    }
    return std::is_lt(order) ? best : *twin;
  }

  const Trial& choose_byte_order(const Trial& best, Finding& finding) const {
    const auto is_twin = [&](const Trial& trial) {
      return are_alike(trial, best) && trial.candidate.ebcdic() == best.candidate.ebcdic() &&
             trial.candidate.order() != best.candidate.order() && is_sound(trial);
    };
    const Trial* second = best_of(is_twin);
    if (second == nullptr || best.score > second->score + margin_of(best)) return best;

    // Machines that write EBCDIC are big-endian, which settles a close contest.
    const Trial* big =
        best.candidate.order() == ByteOrder::Big ? &best : best_of([&](const Trial& trial) {
          return trial.candidate.order() == ByteOrder::Big && is_twin(trial);
        });
    finding.knows_byte_order = best.candidate.ebcdic() && best.evidence[Clue::Character] > 0 &&
                               big != nullptr && big->score >= best.score - margin_of(best);
    return finding.knows_byte_order ? *big : best;
  }

  Suggestions explain_rivalry(const Trial& best, const Trial& rival) const {
    if (!is_sound(rival)) return explain(rival);
    const Settings one = layout_settings(best.candidate.layout().options());
    const Settings other = layout_settings(rival.candidate.layout().options());
    const auto differing =
        std::ranges::mismatch(one, other, {}, &Setting::value, &Setting::value).in1;
    if (differing != one.end()) {
      return cannot_tell(concat("Cannot tell: the copybook fits ", describe(best.candidate),
                                " under more than one value of the option ", differing->name,
                                ". Ask the sender what wrote the file."));
    }
    if (best.candidate.is(RecordFormat::Text) && rival.candidate.is(RecordFormat::Text)) {
      const bool differ_in_ends =
          best.candidate.records.line_end != rival.candidate.records.line_end;
      return cannot_tell(
          concat("Cannot tell: the copybook fits lines under more than one value of "
                 "the option ",
                 differ_in_ends ? "line_end" : "line_escape", "."));
    }
    return cannot_tell(concat("Cannot tell: the copybook fits ", describe(best.candidate), ", and ",
                              describe(rival.candidate), " too. Ask the sender for the data set's ",
                              "RECFM and LRECL."));
  }

  // The ways to cut the data that make sense even if the fields do not fit, in the table's layout.
  std::vector<Candidate> readings() const {
    const auto has_own_layout = [this](const Convention& convention) {
      return convention.mainframe == &conventions_.front();
    };
    std::vector<Candidate> found;
    for (const Trial& trial : trials_) {
      const Candidate& candidate = trial.candidate;
      const bool is_assumed = candidate.is(RecordFormat::Fixed) &&
                              candidate.records.blocked != Blocked::Yes &&
                              trial.evidence[Clue::Decimal] <= trial.evidence[Clue::Fault];
      const bool has_own_ends = candidate.records.header_bytes == own_ends().header_bytes &&
                                candidate.records.trailer_bytes == own_ends().trailer_bytes;
      if (has_own_layout(*candidate.convention) && has_own_ends && !is_assumed) {
        found.push_back(candidate);
      }
    }
    const std::vector<Candidate> nearby = nearby_framings(conventions_.front(), head_, own_ends());
    for (const Convention& convention : conventions_) {
      if (!has_own_layout(convention)) break;
      for (const Candidate& candidate : nearby) {
        const Candidate reading{&convention, candidate.records};
        if (std::ranges::count(found, reading) == 0) found.push_back(reading);
      }
    }
    return found;
  }

  std::optional<std::string> point_at_fault() const {
    // A few records can fit by chance although their fields have moved.
    constexpr uint64_t kConvincingRecords = 5;
    const std::vector<Candidate> all = readings();
    const std::optional<Damage> damage = find_damage(all, head_, file_);
    const bool is_convincing = damage && damage->good_records >= kConvincingRecords;
    const std::optional<Displaced> displaced = find_displacement(all, head_);
    if (displaced && (!is_convincing || (displaced->is_announced && displaced->cures_values))) {
      return displaced->explanation;
    }
    if (is_convincing || (damage && advice_on_rules().empty())) return damage->explanation;
    return std::nullopt;
  }

  // A reading that fits well enough to be suggested may still have fields out of line.
  std::optional<std::string> point_at_lesser_fault(const Trial& trial) const {
    const Evidence& found = trial.evidence;
    if (found[Clue::Fault] > 0 || !head_.is_whole) {
      if (auto damage = find_damage({trial.candidate}, head_, file_)) return damage->explanation;
    }
    if (found[Clue::Fault] == 0 && trial.longest <= trial.candidate.layout().length())
      return std::nullopt;
    const std::optional<Displaced> displaced = find_displacement({trial.candidate}, head_);
    return displaced && displaced->cures_values ? std::optional(displaced->explanation)
                                                : std::nullopt;
  }

  // Variable records that are shorter than the copybook by the size of a descriptor can pass for
  // fixed ones, with the descriptor read as the start of the first text field.
  std::optional<Displaced> find_hidden_descriptors(const Trial& trial) const {
    const layout::Item* first = &own_.layout().root();
    while (!first->children.empty()) first = first->children.front();
    const bool opens_with_text = first->field.is_text() && !first->is_filler() &&
                                 first->field.size > records::kDescriptorBytes;
    if (!trial.candidate.is(RecordFormat::Fixed) || !opens_with_text) return std::nullopt;
    std::vector<Candidate> variable = readings();
    std::erase_if(variable, [](const Candidate& each) { return !each.is(RecordFormat::Variable); });
    return find_displacement(variable, head_);
  }

  Suggestions diagnose() const {
    // A candidate that is only shifted, stops early or skips much of the file explains little.
    const bool has_descriptors = has_foreign_descriptors(head_, own_.layout().length());
    const Trial* closest = best_of([&](const Trial& trial) {
      if (has_descriptors) {
        return trial.candidate.is(RecordFormat::Variable) ||
               trial.candidate.records.blocked == Blocked::Yes;
      }
      const uint64_t header = trial.candidate.records.header_bytes;
      const bool is_rotated = trial.candidate.is(RecordFormat::Fixed) && header > 0 && head_.size &&
                              *head_.size % *trial.candidate.records.length == 0;
      return !is_rotated && (!trial.is_broken || trial.records() > 2) &&
             trial.longest <= 4 * trial.candidate.layout().length() + 80;
    });
    if (closest != nullptr) return explain(*closest);
    if (auto fault = point_at_fault()) return cannot_tell(*fault);
    return cannot_tell(concat(
        "Cannot tell: the data has no descriptors or lines, and is not a whole number of records "
        "of the copybook's ",
        count_of(own_.layout().length(), "byte"), ". ", kCheckBoth, advice_on_rules()));
  }

  Suggestions explain(const Trial& trial) const {
    if (auto ruin = find_ruin(trial, head_, window_)) return cannot_tell(*ruin);
    if (auto fault = point_at_fault()) return cannot_tell(*fault);
    const auto misfit = find_misfit(trial);
    const std::string lengths = compare_lengths(trial.candidate, trial.shortest, trial.longest);
    if (const auto prefix = misfit ? find_prefix(trial, head_) : std::nullopt) {
      return cannot_tell(concat("The data reads as ", describe(trial.candidate),
                                ", but the copybook does not fit them. ", lengths, " ", *prefix));
    }
    if (!misfit) return cannot_tell(find_doubt(trial, head_).value() + advice_on_rules());
    const bool was_converted = !trial.candidate.ebcdic() &&
                               scan::find_opaque_field(own_.layout()) != nullptr &&
                               begins_in_ascii(head_, window_);
    return cannot_tell(concat("The copybook does not fit the data. The closest reading is ",
                              family_of(trial), " in ", describe(trial.candidate), ", but ",
                              *misfit, ". ", lengths, " ",
                              was_converted ? "If the file comes from a mainframe, a text-mode "
                                              "transfer has ruined its packed and binary fields. "
                                            : "",
                              kCheckBoth, advice_on_rules()));
  }

  std::string advice_on_rules() const {
    if (own_.layout().root().children.size() < 2 || own_.options().shape.rules) return "";
    return " Records of several lengths without descriptors need the option rules: set it, and "
           "probe again.";
  }

  const table::Table& own_;
  const Head& head_;
  const records::Input& file_;
  std::deque<Convention> conventions_;
  size_t window_;
  std::vector<Trial> trials_;
};

struct FileStart {
  std::optional<storage::Head> head;  // decompressed; nothing if that is impossible
  std::optional<Suggestion> compression;
  Compression method = Compression::None;
  records::Input file = {};
};

constexpr size_t kStartBytes = size_t{4} << 20;

// The head is decompressed in memory, since a storage may not be able to give its bytes twice.
std::optional<Head> decompressed(const Head& raw, Compression method, size_t most) {
  // The compressed bytes of a long file must not run out first.
  if (!raw.is_whole) most /= 2;
  Head head;
  try {
    head.bytes = read_up_to(*decompress(open_memory(raw), method), most);
  } catch (const Error& error) {
    if (error.kind != ErrorKind::Framing) throw;
    return std::nullopt;
  }
  head.is_whole = raw.is_whole && head.bytes.size() < most;
  if (head.is_whole) head.size = head.bytes.size();
  return head;
}

FileStart start_of(const records::Input& input, const storage::Object& file, size_t most) {
  const Compression expected = input.compression_of(file);
  uint64_t bytes_read = 0;
  Head raw = read_head(*input.storage->open(file, bytes_read), most);

  const auto signature = records::find_signature(as_bytes(raw.bytes));
  if (!signature) {
    if (expected == Compression::None) return {std::move(raw), std::nullopt};
    if (raw.bytes.empty()) {
      return {std::nullopt, Suggestion{"compression", "",
                                       "The data should be compressed, but has no bytes at all, "
                                       "as a failed transfer leaves it."}};
    }
    return {std::move(raw), Suggestion{"compression", "none", "The data is not compressed."}};
  }
  const std::string finding = cause_of(*signature).detail;
  if (auto head = signature->method ? decompressed(raw, *signature->method, most) : std::nullopt) {
    return {std::move(head), Suggestion{"compression", concat(signature->name), finding},
            *signature->method};
  }
  return {std::nullopt,
          Suggestion{"compression", "",
                     concat(finding,
                            " It could not be unpacked: check that the whole file arrived in "
                            "binary mode, or unpack it in the option \"program\".")}};
}

// Gives the start of the first file that holds any data.
FileStart read_file_start(const TableOptions& options, uint32_t layout_length) {
  const size_t most = kStartBytes + size_t{2} * layout_length;
  const records::Input input = scan::input_of(options.input, scan::find_files(options.input));
  FileStart start{storage::Head(), std::nullopt};
  for (const storage::Object& file : input.files) {
    start = start_of(input, file, most);
    start.file = {.storage = input.storage, .files = {file}, .compression = start.method};
    if (!start.head || !start.head->bytes.empty()) break;
  }
  return start;
}

}  // namespace

Suggestions probe_table(const TableOptions& options) {
  const table::Table table(options);
  const FileStart start = read_file_start(options, table.layout().length());

  Suggestions rows;
  if (!start.head) {
    rows = cannot_tell("Cannot tell while the data is compressed.");
  } else if (start.head->bytes.empty()) {
    rows = cannot_tell("Cannot tell: there is no data.");
  } else {
    rows = Search(table, *start.head, start.file).run();
  }
  if (start.compression) rows.insert(rows.begin(), *start.compression);
  return rows;
}

}  // namespace cobol_fdw::probe
