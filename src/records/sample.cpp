#include <random>

#include "cobol_fdw/records/dispatch.hpp"

namespace cobol_fdw::records {
namespace {

// Divides the records into equal strata and draws one from each, so that the draws come in file
// order, never repeat, and take no memory.
class SampleDispatcher final : public Dispatcher {
 public:
  SampleDispatcher(uint32_t length, uint64_t population, uint64_t strata, uint64_t seed)
      : length_(length), population_(population), strata_(strata), random_(seed) {}

  std::optional<Task> next(const std::vector<Share>& shares) override {
    if (stratum_ == strata_) return std::nullopt;
    const uint64_t low = portion(population_, stratum_, strata_);
    const uint64_t high = portion(population_, ++stratum_, strata_);
    const uint64_t drawn = std::uniform_int_distribution(low, high - 1)(random_);
    for (;; ++file_) {
      const Share& share = shares[file_];
      const uint64_t begin = share.read_begin + (drawn - before_file_) * length_;
      if (begin < share.read_end) return Task{file_, begin, begin + length_, nullptr};
      before_file_ += (share.read_end - share.read_begin) / length_;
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
  for (const Share& share : plan_shares(input, framing)) {
    if (share.access == Share::Access::None) continue;
    if (share.access != Share::Access::Direct) return std::nullopt;
    population += (share.end - share.begin) / framing.longest;
  }
  if (population <= wanted) return Sample{open_reader(input, framing), population};
  auto dispatcher = std::make_unique<SampleDispatcher>(framing.longest, population, wanted, seed);
  return Sample{open_dispatched_reader(input, framing, std::move(dispatcher)), population};
}

}  // namespace cobol_fdw::records
