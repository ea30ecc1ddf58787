#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace cobol_fdw::decode {

inline constexpr size_t kWordBytes = sizeof(uint64_t);

// Multiplying by this spreads a word over the high bits, for a hash table.
inline constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

constexpr uint64_t each_byte(uint8_t byte) {
  return uint64_t{0x0101010101010101} * byte;
}

constexpr uint64_t low_bits(size_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

// The eight bytes at any address, as a number in the given byte order.
template <std::endian kOrder>
uint64_t load_word(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return kOrder == std::endian::native ? word : __builtin_bswap64(word);
}

// The text must be in the heap of a Values, since a word past its end is read.
inline bool is_ascii(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  uint64_t seen = 0;
  size_t rest = text.size();
  for (; rest >= kWordBytes; rest -= kWordBytes, bytes += kWordBytes) {
    seen |= load_word<std::endian::little>(bytes);
  }
  seen |= load_word<std::endian::little>(bytes) & low_bits(8 * rest);
  return (seen & each_byte(0x80)) == 0;
}

// A field of one to eight bytes, in the high end of a word whose other bytes are its neighbours'.
template <std::endian kOrder>
uint64_t load_high(const uint8_t* field, size_t size) {
  return load_word<kOrder>(kOrder == std::endian::big ? field : field + size - kWordBytes);
}

// A short field cannot fill a vector, so kernels work across rows: they copy a word from each of a
// block of rows to an array, and then convert as many words at once as a vector has lanes.
inline constexpr size_t kBlockRows = 256;
inline constexpr size_t kMaxLanes = 8;
using WordBlock = uint64_t[kBlockRows];

template <typename Element>
std::span<Element> block_at(std::span<Element> rows, size_t first) {
  return rows.subspan(first, std::min(kBlockRows, rows.size() - first));
}

// Fills the last vector with copies of a real row, so that it has no flaw of its own.
inline void pad_block(WordBlock& block, size_t count) {
  for (; count % kMaxLanes != 0; ++count) block[count] = block[0];
}

template <std::endian kOrder>
void gather(const uint8_t* base, std::span<const uint32_t> offsets, WordBlock& block) {
  const size_t count = offsets.size();
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) block[i] = load_word<kOrder>(base + offsets[i]);
  pad_block(block, count);
}

}  // namespace cobol_fdw::decode
