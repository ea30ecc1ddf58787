#include "cobol_fdw/probe/rhythm.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "cobol_fdw/base/interrupt.hpp"

namespace cobol_fdw::probe {
namespace {

constexpr size_t kMaxCompared = 16384;
constexpr size_t kFewestCompared = 64;

// The fraction of bytes that differ from those a stride later; 1 if there are too few to tell.
double irregularity(Bytes bytes, size_t stride) {
  if (bytes.size() < std::max(2 * stride, stride + kFewestCompared)) return 1;
  check_interrupts();
  const Bytes first = bytes.first(std::min(bytes.size() - stride, kMaxCompared));
  const int differing = std::transform_reduce(first.begin(), first.end(), &bytes[stride], 0,
                                              std::plus(), std::not_equal_to());
  return differing / static_cast<double>(first.size());
}

}  // namespace

std::vector<uint32_t> likely_lengths(Bytes bytes, std::optional<uint64_t> size, uint32_t least,
                                     uint32_t most) {
  constexpr uint32_t kMaxStrides = 1024;
  constexpr size_t kMaxKept = 12;
  std::vector<uint32_t> lengths;
  if (size) {
    for (uint32_t length = least; length <= std::min<uint64_t>(most, *size); ++length) {
      if (*size % length == 0) lengths.push_back(length);
    }
    return lengths;
  }
  std::vector<std::pair<double, uint32_t>> ranking;
  for (uint32_t length = least; length <= std::min(most, least + kMaxStrides); ++length) {
    ranking.emplace_back(irregularity(bytes, length), length);
  }
  std::sort(ranking.begin(), ranking.end());
  ranking.resize(std::min(ranking.size(), kMaxKept));
  for (const auto& entry : ranking) {
    // The multiples of a good length are as good, and may have crowded it out.
    const uint32_t period = shorter_period(bytes, entry.second).value_or(0);
    const uint32_t length = period >= least ? period : entry.second;
    if (std::find(lengths.begin(), lengths.end(), length) == lengths.end()) {
      lengths.push_back(length);
    }
  }
  return lengths;
}

std::optional<uint32_t> better_length(Bytes bytes, std::optional<uint64_t> size, uint32_t length) {
  std::optional<uint32_t> best;
  if (bytes.size() < size_t{3} * length) return best;
  double bar = 0.8 * irregularity(bytes, length);
  for (const uint32_t other : likely_lengths(bytes, size, length / 2 + 1, 4 * length)) {
    const double found = other % length == 0 ? 1 : irregularity(bytes, other);
    if (found >= bar) continue;
    best = other;
    bar = 0.9 * found;
  }
  return best;
}

std::optional<uint32_t> shorter_period(Bytes bytes, uint32_t length) {
  constexpr uint32_t kShortestPeriod = 8;  // below which runs of padding repeat well enough
  const double bar = std::min(1.05 * irregularity(bytes, length), 0.95);
  for (uint32_t period = kShortestPeriod; period <= length / 2; ++period) {
    if (length % period == 0 && irregularity(bytes, period) <= bar) return period;
  }
  return std::nullopt;
}

}  // namespace cobol_fdw::probe
