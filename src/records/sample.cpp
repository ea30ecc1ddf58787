#include "cobol_fdw/records/sample.hpp"

#include <random>

#include "cobol_fdw/records/assigner.hpp"

namespace cobol_fdw::records {
namespace {

// Divides the records into equal strata and draws a run of neighbours from each, so that the draws
// come in file order, never repeat, and take no memory.
class SampleAssigner final : public Assigner {
 public:
  SampleAssigner(uint32_t length, uint64_t population, uint64_t strata, uint64_t run, uint64_t seed)
      : length_(length), population_(population), strata_(strata), run_(run), random_(seed) {}

  std::optional<Assignment> next(const std::vector<FilePart>& parts) override {
    if (drawn_.begin == drawn_.end) {
      if (stratum_ == strata_) return std::nullopt;
      const uint64_t low = portion(population_, stratum_, strata_);
      const uint64_t high = portion(population_, ++stratum_, strata_);
      drawn_.begin = std::uniform_int_distribution(low, high - run_)(random_);
      drawn_.end = drawn_.begin + run_;
    }
    for (;; ++file_) {
      const FilePart& part = parts[file_];
      const uint64_t begin = part.read_begin + (drawn_.begin - before_file_) * length_;
      if (begin < part.read_end) {
        const uint64_t end = std::min(part.read_end, begin + (drawn_.end - drawn_.begin) * length_);
        drawn_.begin += (end - begin) / length_;
        return Assignment{file_, begin, end};
      }
      before_file_ += (part.read_end - part.read_begin) / length_;
    }
  }

 private:
  uint32_t length_;
  uint64_t population_;
  uint64_t strata_;
  uint64_t run_;
  std::mt19937_64 random_;
  uint64_t stratum_ = 0;
  RecordRange drawn_ = {0, 0};  // what is left of the run
  size_t file_ = 0;
  uint64_t before_file_ = 0;
};

}  // namespace

std::optional<Sample> open_sample(const Input& input, const Framing& framing, uint64_t wanted,
                                  uint64_t seed) {
  if (input.needs_history) return std::nullopt;
  uint64_t population = 0;
  for (const FilePart& part : plan_parts(input, framing)) {
    if (part.kind == FilePart::Kind::None) continue;
    if (part.kind != FilePart::Kind::Fixed) return std::nullopt;
    population += (part.end - part.begin) / framing.longest;
  }
  // Where each draw takes a request, there are few, and a small table is cheaper to read whole.
  constexpr uint64_t kDistantStrata = 50;
  constexpr uint64_t kSmallTableBytes = uint64_t{4} << 20;
  const bool is_distant = input.storage->abilities().is_distant;
  if (population <= wanted || (is_distant && population * framing.longest <= kSmallTableBytes)) {
    return Sample{open_reader(input, framing), population};
  }
  const uint64_t strata = is_distant ? std::min(wanted, kDistantStrata) : wanted;
  auto assigner =
      std::make_unique<SampleAssigner>(framing.longest, population, strata, wanted / strata, seed);
  return Sample{open_assigned_reader(input, framing, std::move(assigner)), population};
}

}  // namespace cobol_fdw::records
