#include "cobol_fdw/probe/damage.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/probe/candidates.hpp"
#include "cobol_fdw/probe/lenient_reader.hpp"
#include "cobol_fdw/probe/objections.hpp"
#include "cobol_fdw/records/diagnosis.hpp"

namespace cobol_fdw::probe {
namespace {

// Bad values come alone, whereas a byte that is lost or added spoils nearly all that follows.
constexpr uint64_t kFaultsInDamage = 8;
constexpr uint64_t kFitsThatEndDoubt = 4;
constexpr uint64_t kScoutingRecords = 32;
// A file in which no record can be found by arithmetic is followed this far.
constexpr uint64_t kMaxFollowedBytes = uint64_t{256} << 20;

// Goes through a file's records until they stop fitting.
class Follower {
 public:
  enum class Ending { Sound, Misfits, Remnant, FramingError };

  Follower(const Candidate& reading, const records::Input& file)
      : reading_(reading), framing_(reading), reader_(file, framing_.with_ends()) {}

  Ending follow(uint64_t most_records) {
    try {
      if (most_records > kScoutingRecords && reader_.known_count()) skip_sound_records();
      while (reader_.next_number() < most_records) {
        const records::Batch* batch = reader_.next(most_records - reader_.next_number());
        if (batch == nullptr) return faults_ > 1 && fits_ == 0 ? Ending::Misfits : Ending::Sound;
        if (const auto ending = look_at(*batch)) return *ending;
        if (!reader_.known_count() && batch->offset(0) > kMaxFollowedBytes) break;
      }
    } catch (const Error& error) {
      if (error.kind != ErrorKind::Framing && error.kind != ErrorKind::LimitExceeded) throw;
      if (faults_ == 0) first_bad_ = {reader_.next_number(), std::nullopt};
      return faults_ > 1 ? Ending::Misfits : Ending::FramingError;
    }
    return Ending::Sound;
  }

  const Evidence& good() const { return good_; }
  uint64_t first_bad() const { return first_bad_.number; }

  std::string explain(Ending ending) const {
    const std::string start =
        concat("The file is good up to record ", first_bad() - 1, ", as ", describe(reading_), ". ",
               compare_lengths(reading_, shortest_, longest_), " Record ", first_bad(),
               first_bad_.offset ? concat(", at offset ", *first_bad_.offset, ",") : "");
    if (ending == Ending::Misfits) {
      return concat(start,
                    " and those after it do not fit: bytes may have been lost or added there, or "
                    "another layout may begin. The function cobol_inspect shows a record.");
    }
    if (ending == Ending::FramingError) {
      return concat(start, " cannot be found whole: the file may be damaged or cut short there. ",
                    records::kCheckTransfer);
    }
    return concat(start, " has only ", count_of(remnant_, "byte"), ": the file may be cut short. ",
                  records::kCheckTransfer, " If they are a trailer, set trailer_bytes '",
                  remnant_ + reading_.records.trailer_bytes, "'.");
  }

 private:
  struct Place {
    uint64_t number = 0;
    std::optional<uint64_t> offset;
  };

  Evidence weigh(Bytes record) const {
    return reading_.convention->judge.weigh(record, 0, record_end_of(reading_));
  }

  // Damage in fixed records lasts to the end, so it can be found by halving.
  void skip_sound_records() {
    uint64_t sound = 0;
    for (uint64_t end = *reader_.known_count(); end - sound > 8 * kFaultsInDamage;) {
      const uint64_t middle = sound + (end - sound) / 2;
      reader_.seek(middle);
      bool is_sound = false;
      for (uint64_t i = 0; i < kFitsThatEndDoubt && !is_sound; ++i) {
        const records::Batch* batch = reader_.next(1);
        is_sound = batch != nullptr && weigh(batch->record(0))[Clue::Fault] == 0;
      }
      (is_sound ? sound : end) = middle;
    }
    reader_.seek(sound);
  }

  std::optional<Ending> look_at(const records::Batch& batch) {
    // To keep up with the reading, a batch that ends well is taken to be sound.
    const bool is_sampled = good_[Clue::Record] > static_cast<int64_t>(kScoutingRecords);
    const Bytes last = batch.record(batch.size() - 1);
    if (is_sampled && faults_ == 0 && !reader_.is_remnant(last) && weigh(last)[Clue::Fault] == 0) {
      return std::nullopt;
    }
    for (size_t i = 0; i < batch.size(); ++i) {
      const Place place{batch.first_number.value() + i, batch.offset(i)};
      if (place.number < reading_.records.header_records) continue;
      if (reader_.is_remnant(batch.record(i))) {
        remnant_ = batch.lengths[i];
        if (faults_ > 0 && fits_ == 0) return Ending::Misfits;
        first_bad_ = place;
        return Ending::Remnant;
      }
      add(batch.record(i), place);
      if (faults_ == kFaultsInDamage) return Ending::Misfits;
    }
    return std::nullopt;
  }

  void add(Bytes record, const Place& place) {
    const Evidence found = weigh(record);
    if (found[Clue::Fault] > 0) {
      if (faults_++ == 0) first_bad_ = place;
      fits_ = 0;
      return;
    }
    if (faults_ > 0 && ++fits_ < kFitsThatEndDoubt) return;
    faults_ = fits_ = 0;
    good_ += found;
    shortest_ = std::min<uint32_t>(shortest_, record.size());
    longest_ = std::max<uint32_t>(longest_, record.size());
  }

  const Candidate& reading_;
  CandidateFraming framing_;
  LenientReader reader_;
  Evidence good_;
  uint32_t shortest_ = UINT32_MAX;
  uint32_t longest_ = 0;
  Place first_bad_;
  uint64_t faults_ = 0;  // since first_bad_
  uint64_t fits_ = 0;    // since the last fault
  size_t remnant_ = 0;
};

// Nothing but valid numbers shows that fixed records begin where they should.
bool is_convincing(const Candidate& reading, const Evidence& good) {
  const int64_t records = good[Clue::Record];
  return records > 1 && good[Clue::Control] * 50 <= good[Clue::Character] &&
         good[Clue::LongRecord] * 2 < records &&
         (reading.is(RecordFormat::Variable) || good[Clue::Decimal] * 2 > records);
}

}  // namespace

std::optional<Damage> find_damage(const std::vector<Candidate>& readings, const storage::Head& head,
                                  const records::Input& file) {
  const records::Input in_memory{storage::make_memory_storage(head), {storage::Object{}}};
  const Candidate* best = nullptr;
  int64_t best_score = 0;
  for (const Candidate& reading : readings) {
    if (reading.is(RecordFormat::Fixed) && reading.records.length < reading.layout().length())
      continue;
    try {
      Follower scout(reading, in_memory);
      scout.follow(kScoutingRecords);
      if (scout.good().score <= best_score || !is_convincing(reading, scout.good())) continue;
      best = &reading;
      best_score = scout.good().score;
    } catch (const Error&) {
      continue;
    }
  }
  if (best == nullptr) return std::nullopt;

  const bool goes_on = !head.is_whole && file.storage->abilities().can_reread;
  Follower follower(*best, goes_on ? file : in_memory);
  const Follower::Ending ending = follower.follow(UINT64_MAX);
  if (ending == Follower::Ending::Sound || follower.good()[Clue::Record] == 0) return std::nullopt;
  return Damage{follower.first_bad(), follower.explain(ending)};
}

}  // namespace cobol_fdw::probe
