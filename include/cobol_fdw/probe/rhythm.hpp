#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cobol_fdw/base/bytes.hpp"

// The length of fixed records shows without a copybook: each resembles the one before it.
namespace cobol_fdw::probe {

// The lengths from `least` to `most` that divide a size or, if that is unknown, the few at which
// the bytes repeat best.
std::vector<uint32_t> likely_lengths(Bytes bytes, std::optional<uint64_t> size, uint32_t least,
                                     uint32_t most);

// A length, other than a multiple of this one, at which the bytes repeat far better.
std::optional<uint32_t> better_length(Bytes bytes, std::optional<uint64_t> size, uint32_t length);

// A fraction of this length at which they repeat as well.
std::optional<uint32_t> shorter_period(Bytes bytes, uint32_t length);

}  // namespace cobol_fdw::probe
