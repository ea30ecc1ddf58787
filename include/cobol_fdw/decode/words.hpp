#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace cobol_fdw::decode {

// The eight bytes at any address, as a number in the given byte order.
template <std::endian kOrder>
uint64_t load_word(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return kOrder == std::endian::native ? word : __builtin_bswap64(word);
}

// A field of one to eight bytes, in the high end of a word whose other bytes are its neighbours'.
template <std::endian kOrder>
uint64_t load_high(const uint8_t* field, size_t size) {
  return load_word<kOrder>(kOrder == std::endian::big ? field : field + size - sizeof(uint64_t));
}

}  // namespace cobol_fdw::decode
