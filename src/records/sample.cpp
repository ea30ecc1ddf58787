#include "cobol_fdw/records/sample.hpp"

#include <random>

#include "cobol_fdw/records/assigner.hpp"

namespace cobol_fdw::records {
namespace {

// Divides the records into equal strata and draws one from each, so that the draws come in file
// order, never repeat, and take no memory.
class SampleAssigner final : public Assigner {
 public:
  SampleAssigner(uint32_t length, uint64_t population, uint64_t strata, uint64_t seed)
      : length_(length), population_(population), strata_(strata), random_(seed) {}

  std::optional<Assignment> next(const std::vector<FilePart>& parts) override {
    if (stratum_ == strata_) return std::nullopt;
    const uint64_t low = portion(population_, stratum_, strata_);
    const uint64_t high = portion(population_, ++stratum_, strata_);
    const uint64_t drawn = std::uniform_int_distribution(low, high - 1)(random_);
    for (;; ++file_) {
      const FilePart& part = parts[file_];
      const uint64_t begin = part.read_begin + (drawn - before_file_) * length_;
      if (begin < part.read_end) return Assignment{file_, begin, begin + length_, nullptr};
      before_file_ += (part.read_end - part.read_begin) / length_;
    }
  }

 private:
  uint32_t length_;
  uint64_t population_;
  uint64_t strata_;
  std::mt19937_64 random_;
  uint64_t stratum_ = 0;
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
  if (population <= wanted) return Sample{open_reader(input, framing), population};
  auto assigner = std::make_unique<SampleAssigner>(framing.longest, population, wanted, seed);
  return Sample{open_assigned_reader(input, framing, std::move(assigner)), population};
}

}  // namespace cobol_fdw::records
