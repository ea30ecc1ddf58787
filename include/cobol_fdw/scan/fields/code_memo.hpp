#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>

#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::scan {

// Bytes that have the same offset in every record.
struct FixedBytes {
  uint32_t offset;
  uint32_t size;
};

// Some fixed bytes that lie within eight of each other, so that one load reads them as a number.
struct ShortCode {
  static std::optional<ShortCode> of(std::span<const FixedBytes> parts) {
    ShortCode code;
    for (const auto [offset, size] : parts) {
      code.offset = std::min(code.offset, offset);
      code.end = std::max(code.end, offset + size);
    }
    if (parts.empty() || code.end - code.offset > sizeof(code.mask)) return std::nullopt;
    for (const auto [offset, size] : parts) {
      std::memset(reinterpret_cast<uint8_t*>(&code.mask) + offset - code.offset, 0xFF, size);
    }
    return code;
  }

  // The record must reach to `end`. The load may pass that, into the buffer's margin.
  uint64_t in(const uint8_t* record) const {
    return decode::load_word<std::endian::native>(record + offset) & mask;
  }

  uint32_t offset = UINT32_MAX;
  uint32_t end = 0;
  uint64_t mask = 0;
};

// Remembers the outcome for each short code. A code replaces any other that has the same hash.
template <typename Outcome, int kHashBits>
class CodeMemo {
 public:
  CodeMemo() {
    // An empty slot holds a code that hashes to another slot, so no look-up can match it.
    static_assert(slot_of(0) != slot_of(1));
    slots_[slot_of(0)].code = 1;
  }

  bool has(uint64_t code) const { return slots_[slot_of(code)].code == code; }
  Outcome outcome(uint64_t code) const { return slots_[slot_of(code)].outcome; }
  void add(uint64_t code, Outcome outcome = {}) { slots_[slot_of(code)] = {code, outcome}; }

 private:
  struct Slot {
    uint64_t code;
    [[no_unique_address]] Outcome outcome;
  };

  static constexpr size_t slot_of(uint64_t code) {
    return code * decode::kGoldenRatio >> (64 - kHashBits);
  }

  std::array<Slot, size_t{1} << kHashBits> slots_ = {};
};

}  // namespace cobol_fdw::scan
