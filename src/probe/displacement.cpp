// Each likely place is tried by mending a few records there, and weighing them again.

#include "cobol_fdw/probe/displacement.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/probe/candidates.hpp"
#include "cobol_fdw/probe/objections.hpp"
#include "cobol_fdw/probe/rhythm.hpp"

namespace cobol_fdw::probe {
namespace {

using layout::Item;
using PlacedField = RecordJudge::PlacedField;
using Fields = std::vector<PlacedField>;

constexpr size_t kMaxRecords = 32;
constexpr size_t kFewestRecords = 3;
constexpr size_t kScoutingRecords = 6;
constexpr size_t kMaxPlaces = 100;
constexpr size_t kMaxBytesWeighed = size_t{1} << 17;  // for one place
// Unless the records' length points to it, no larger difference than this is looked for.
constexpr int kMaxUnannounced = 8;
constexpr int kAnnouncedScore = 4;

// Several places can leave all values valid. These scores then favour values that look natural.
constexpr std::pair<Clue, int> kLooks[] = {
    {Clue::Indented, -4},   {Clue::InnerGap, -4},     {Clue::Brimful, -1},     {Clue::Formal, 2},
    {Clue::LeadingZero, 1}, {Clue::LeadingSpace, -4}, {Clue::NeedlessSign, -8}};

// Bytes that the data has, or lacks, at one edge of a field.
struct Displacement {
  enum class Edge { Start, End };
  static constexpr int64_t kEveryOccurrence = -1;

  const Item* item = nullptr;
  int64_t occurrence = 0;  // counted straight through a record
  Edge edge = Edge::End;   // missing bytes lie within the field, from this edge on
  int bytes = 0;           // negative if they are missing
};

struct Outcome {
  Displacement displacement;
  Evidence evidence;
  int64_t merit = 0;
};

int64_t merit_of(const Evidence& found) {
  int64_t merit = found.score;
  for (const auto& [clue, score] : kLooks) merit += score * found[clue];
  return merit;
}

int64_t misfits_in(const Evidence& found) {
  return found[Clue::Fault] + found[Clue::Oversize] + found[Clue::BlankNumber];
}

bool cures_values(const Evidence& mended, const Evidence& unmended) {
  const int64_t tidied = mended[Clue::Formal] - unmended[Clue::Formal] +
                         unmended[Clue::LeadingSpace] - mended[Clue::LeadingSpace];
  return misfits_in(mended) < misfits_in(unmended) || tidied * 2 > mended[Clue::Record];
}

// The first records of a file under one reading, and where the copybook would put their fields.
class Sample {
 public:
  Sample(const Candidate& reading, const storage::Head& head)
      : reading_(reading), judge_(reading.convention->judge) {
    const size_t wanted = std::clamp(kMaxBytesWeighed / bytes_weighed(reading.layout()),
                                     kScoutingRecords, kMaxRecords);
    for (std::string& bytes : first_records(reading, head, wanted)) {
      Record& record = records_.emplace_back(Record{std::move(bytes)});
      record.evidence = judge_.weigh(as_bytes(record.bytes), 0, record_end_of(reading),
                                     {.placed = &record.fields});
    }
  }

  const Candidate& reading() const { return reading_; }
  size_t size() const { return records_.size(); }

  // With no item, this weighs the records as they are.
  Outcome weigh(const Displacement& displacement, size_t most = kMaxRecords) const {
    Outcome outcome{displacement, {}};
    for (const Record& record : std::span(records_).first(std::min(most, size()))) {
      std::optional<Evidence> mended = weigh_mended(record, displacement);
      // A record may use another view than the one that has changed.
      if (mended && is_in_view(*displacement.item) &&
          merit_of(*mended) < merit_of(record.evidence)) {
        mended.reset();
      }
      outcome.evidence += mended.value_or(record.evidence);
    }
    outcome.merit = merit_of(outcome.evidence);
    return outcome;
  }

  double merit_per_byte(const Outcome& outcome) const {
    size_t bytes = 1;
    for (const Record& record : std::span(records_).first(outcome.evidence[Clue::Record])) {
      bytes += record.bytes.size();
    }
    return static_cast<double>(outcome.merit) / static_cast<double>(bytes);
  }

  // The fields of the record that has most of them.
  const Fields& fields() const {
    return std::ranges::max_element(records_, {},
                                    [](const Record& record) { return record.fields.size(); })
        ->fields;
  }

  // The index in fields() of the first that has a trait in a fair share of the records.
  std::optional<size_t> first_that(bool PlacedField::*trait) const {
    std::map<const Item*, size_t> counts;
    for (const Record& record : records_) {
      for (const PlacedField& field : record.fields)
        counts[field.item] += field.*trait && field.is_in_use;
    }
    const auto found = std::ranges::find_if(
        fields(), [&](const PlacedField& field) { return counts[field.item] * 8 > size(); });
    return found != fields().end() ? std::optional(found - fields().begin()) : std::nullopt;
  }

  std::pair<uint32_t, uint32_t> shortest_and_longest() const {
    const auto [shortest, longest] = std::ranges::minmax_element(
        records_, {}, [](const Record& record) { return record.bytes.size(); });
    return {shortest->bytes.size(), longest->bytes.size()};
  }

  // By how much the longest record differs from the copybook.
  int excess() const {
    return static_cast<int>(shortest_and_longest().second) -
           static_cast<int>(reading_.layout().length());
  }

 private:
  struct Record {
    std::string bytes;
    Fields fields = {};
    Evidence evidence = {};
  };

  static bool is_in_view(const Item& item) {
    return item.has_alternatives() || (item.parent != nullptr && is_in_view(*item.parent));
  }

  // Takes the added bytes out, or puts zeros for the missing ones, which are then not weighed.
  std::optional<Evidence> weigh_mended(const Record& record,
                                       const Displacement& displacement) const {
    const size_t count = std::abs(displacement.bytes);
    std::string bytes = record.bytes;
    std::vector<RecordJudge::Gap> gaps;
    Evidence added;
    bool is_mended = false;
    int64_t occurrence = 0;
    for (const PlacedField& field : record.fields) {
      if (field.item != displacement.item) continue;
      if (displacement.occurrence != occurrence++ &&
          displacement.occurrence != Displacement::kEveryOccurrence) {
        continue;
      }
      const bool is_end = displacement.edge == Displacement::Edge::End;
      const size_t edge = field.offset + (is_end ? field.size : 0);
      const size_t at = is_end && displacement.bytes < 0 ? edge - std::min(edge, count) : edge;
      if (at + (displacement.bytes > 0 ? 1 : 0) > bytes.size()) break;
      if (displacement.bytes > 0) {
        judge_.weigh_unknown(as_bytes(std::string_view(bytes).substr(at, count)), added);
        bytes.erase(at, count);
      } else {
        bytes.insert(at, count, '\0');
        gaps.push_back({at, at + count});
      }
      is_mended = true;
    }
    if (!is_mended) return std::nullopt;
    return added += judge_.weigh(as_bytes(bytes), 0, record_end_of(reading_), {.gaps = gaps});
  }

  Candidate reading_;
  RecordJudge& judge_;
  std::vector<Record> records_;
};

// The displacements of one size at each of some fields.
std::vector<Displacement> displacements_at(const Fields& fields, size_t first, size_t end,
                                           int bytes) {
  using Edge = Displacement::Edge;
  std::vector<Displacement> all;
  std::map<const Item*, int64_t> occurrences;
  for (size_t i = 0; i < std::min(end, fields.size()); ++i) {
    const Item* item = fields[i].item;
    const int64_t occurrence = occurrences[item]++;
    if (i < first) continue;
    const auto add = [&](int64_t which) {
      if (bytes < 0 || i == 0) all.push_back({item, which, Edge::Start, bytes});
      // Text that has lost its start looks the same as text that has lost its end.
      const auto size = static_cast<int>(fields[i].size);
      const bool is_same_as_start = size == -bytes || (item->field.is_text() && size > -bytes);
      if (bytes > 0 || !is_same_as_start) all.push_back({item, which, Edge::End, bytes});
    };
    if (item->occurs_item != nullptr && (occurrence == 0 || i == first)) {
      add(Displacement::kEveryOccurrence);
    }
    add(occurrence);
  }
  return all;
}

// The numbers of bytes that could have moved a field.
std::set<int> likely_sizes(const Sample& sample, const Item& moved) {
  const bool has_any_length = !sample.reading().is(RecordFormat::Fixed) || sample.excess() == 0;
  std::set<int> sizes = {sample.excess()};
  for (int size = -kMaxUnannounced; size <= kMaxUnannounced; ++size) {
    // The rest of the difference may be padding, or the same change in a table's other elements.
    if (has_any_length || sample.excess() > size || moved.occurs_item != nullptr)
      sizes.insert(size);
  }
  return sizes;
}

// Finds the number of bytes, by mending the records just before the first field that does not fit.
std::optional<Outcome> scout(const Sample& sample) {
  const Fields& fields = sample.fields();
  std::optional<Outcome> best;
  for (const std::optional<size_t> misfit : std::set{sample.first_that(&PlacedField::is_odd),
                                                     sample.first_that(&PlacedField::is_faulty)}) {
    const size_t last = misfit.value_or(fields.size() - 1);
    for (const int bytes :
         misfit ? likely_sizes(sample, *fields[last].item) : std::set{sample.excess()}) {
      if (bytes == 0) continue;
      for (const Displacement& displacement :
           displacements_at(fields, last - std::min<size_t>(last, 2), last + 1, bytes)) {
        Outcome outcome = sample.weigh(displacement, kScoutingRecords);
        if (bytes == sample.excess())
          outcome.merit += kAnnouncedScore * outcome.evidence[Clue::Record];
        if (!best || outcome.merit > best->merit) best = outcome;
      }
    }
  }
  return best;
}

bool fits(const Evidence& found) {
  const int64_t records = found[Clue::Record];
  return found[Clue::FaultyRecord] * 10 <= records && found[Clue::LongRecord] * 10 <= records &&
         found[Clue::Control] * 50 <= found[Clue::Character] &&
         found[Clue::Oversize] * 4 <= found[Clue::Binary] && found[Clue::ShortRecord] < records;
}

// Nearly any text fits, so the proof lies in numbers: in those that become valid or, where the
// records' length announces the difference, in those that stay so.
bool is_proven(const Sample& sample, const Outcome& best, const Outcome& unmended) {
  const Displacement& displacement = best.displacement;
  const int64_t records = best.evidence[Clue::Record];
  const int64_t cured = misfits_in(unmended.evidence) - misfits_in(best.evidence);
  const bool has_numbers = best.evidence[Clue::Decimal] >= records;
  if (best.merit < unmended.merit) return false;
  if (displacement.bytes != sample.excess()) return cured * 8 > records && has_numbers;
  const auto [shortest, longest] = sample.shortest_and_longest();
  if (cured > 0) {
    // If the only numbers are those that the data lacks, the text has to be flawless.
    const Evidence& found = best.evidence;
    const bool is_tidy =
        std::abs(displacement.bytes) <= std::min<int64_t>(kMaxUnannounced, longest / 4) &&
        shortest == longest && found[Clue::Character] > 0 &&
        found[Clue::Control] + found[Clue::Indented] + found[Clue::InnerGap] +
                found[Clue::Variant] ==
            0;
    return is_tidy || found[Clue::Decimal] + found[Clue::Binary] > 0;
  }
  const bool only_adds_to_end =
      displacement.bytes > 0 && displacement.item == sample.fields().back().item;
  return has_numbers && best.evidence[Clue::Fault] == 0 && shortest == longest && !only_adds_to_end;
}

class Describer {
 public:
  explicit Describer(const Fields& fields) : fields_(fields) {}

  // Gives words such as: after field "A", in field "B".
  std::string place_of(const Displacement& displacement) const {
    const size_t index = index_of(displacement);
    const PlacedField& field = fields_[index];
    const bool is_end = displacement.edge == Displacement::Edge::End;
    const bool is_everywhere = displacement.occurrence == Displacement::kEveryOccurrence;
    const std::string where =
        is_everywhere ? concat(", in each element of ", quote(field.item->occurs_item->name()))
                      : "";
    if (displacement.bytes > 0 && !is_end && !is_everywhere) {
      return concat("before ", name_of(index, false), ", in a prefix such as an IMS unload has");
    }
    if (displacement.bytes > 0) {
      return concat(is_end ? "after " : "before ", name_of(index, is_everywhere), where);
    }
    const bool is_whole = field.size == static_cast<size_t>(-displacement.bytes);
    if (is_end) return concat("at the end of ", name_of(index, is_everywhere), where);
    return concat(index == 0 ? "at the start" : "after " + name_of(index - 1, is_everywhere),
                  is_whole ? ", which is all of " : ", in ", name_of(index, is_everywhere), where);
  }

 private:
  size_t index_of(const Displacement& displacement) const {
    int64_t earlier = std::max<int64_t>(displacement.occurrence, 0);
    return std::ranges::find_if(fields_,
                                [&](const PlacedField& field) {
                                  return field.item == displacement.item && earlier-- == 0;
                                }) -
           fields_.begin();
  }

  std::string name_of(size_t index, bool is_everywhere) const {
    const PlacedField& field = fields_[index];
    const std::string name =
        concat(field.item->name(), is_everywhere ? "" : layout::subscript_suffix(field.subscripts));
    return concat("field ", quote(name),
                  field.item->is_filler() ? concat(" (at offset ", field.offset, ")") : "");
  }

  const Fields& fields_;
};

std::string explain(const Sample& sample, const std::vector<Outcome>& ranking) {
  constexpr size_t kMaxRivals = 3;
  const Describer describer(sample.fields());
  const Outcome& best = ranking.front();
  std::vector<std::string> rivals;
  for (const Outcome& rival : std::span(ranking).subspan(1)) {
    const bool is_close = best.merit - rival.merit <= 8 + best.evidence[Clue::Record];
    if (!is_close || rivals.size() > kMaxRivals) break;
    rivals.push_back(rivals.size() < kMaxRivals ? describer.place_of(rival.displacement)
                                                : "elsewhere");
  }
  const int bytes = best.displacement.bytes;
  const auto [shortest, longest] = sample.shortest_and_longest();
  return concat(
      "The copybook would fit, but the data ", bytes > 0 ? "has " : "lacks ",
      count_of(std::abs(bytes), "byte"), bytes > 0 ? " more " : " ",
      describer.place_of(best.displacement), ". ",
      rivals.empty() ? "" : concat("The place could also be ", join(rivals, ", or "), ". "),
      "It reads as ", describe(sample.reading()), ". ",
      compare_lengths(sample.reading(), shortest, longest),
      " Ask the sender for this file's version of the copybook.");
}

// Rejects a fixed length far from the copybook's unless the data repeats at that length, since two
// records, or half of one, could otherwise pass for one record with bytes added or missing.
bool is_plausible(const Candidate& reading, const storage::Head& head) {
  if (!reading.is(RecordFormat::Fixed)) return true;
  const uint32_t length = reading.records.length.value();
  return std::abs(int64_t{length} - reading.layout().length()) <= kMaxUnannounced ||
         shorter_period(as_bytes(head.bytes), 2 * length) == length;
}

// Tries every place up to the first faulty field, and lists them with the best first.
std::vector<Outcome> rank_places(const Sample& sample, int bytes) {
  const Fields& fields = sample.fields();
  const size_t end = sample.first_that(&PlacedField::is_faulty).value_or(fields.size() - 1) + 1;
  std::vector<Outcome> ranking;
  for (const Displacement& displacement :
       displacements_at(fields, end - std::min(end, kMaxPlaces), end, bytes)) {
    ranking.push_back(sample.weigh(displacement));
  }
  std::ranges::stable_sort(ranking, std::greater(), &Outcome::merit);
  return ranking;
}

}  // namespace

std::optional<Displaced> find_displacement(const std::vector<Candidate>& readings,
                                           const storage::Head& head) {
  // Scouting looks at so few records that the best reading may come second or third.
  constexpr size_t kMaxLeads = 3;
  std::multimap<double, std::pair<Sample, int>, std::greater<>> leads;
  double best_merit = 0;
  for (const Candidate& reading : readings) {
    if (!is_plausible(reading, head)) continue;
    Sample sample(reading, head);
    if (sample.size() < kFewestRecords || sample.fields().empty()) continue;
    // A mended reading must beat any that fits as it is, with the copybook's length.
    if (const Outcome plain = sample.weigh({}); sample.excess() == 0 && fits(plain.evidence)) {
      best_merit = std::max(best_merit, sample.merit_per_byte(plain));
    }
    const std::optional<Outcome> outcome = scout(sample);
    if (!outcome || outcome->merit <= 0) continue;
    const double merit = sample.merit_per_byte(*outcome);
    leads.emplace(merit, std::pair(std::move(sample), outcome->displacement.bytes));
    if (leads.size() > kMaxLeads) leads.erase(std::prev(leads.end()));
  }

  std::optional<Displaced> found;
  for (const auto& [rough_merit, lead] : leads) {
    const auto& [sample, bytes] = lead;
    const std::vector<Outcome> ranking = rank_places(sample, bytes);
    const Outcome& best = ranking.front();
    const double merit = sample.merit_per_byte(best);
    if (merit <= best_merit || !fits(best.evidence)) continue;
    const Outcome unmended = sample.weigh({});
    if (!is_proven(sample, best, unmended)) continue;
    best_merit = merit;
    found = {explain(sample, ranking), bytes == sample.excess(),
             cures_values(best.evidence, unmended.evidence)};
  }
  return found;
}

}  // namespace cobol_fdw::probe
