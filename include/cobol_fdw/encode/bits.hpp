#pragma once

#include <cstring>

#include "cobol_fdw/encode/field_writer.hpp"

// The stores that the writers of exact numbers and of floats share.
namespace cobol_fdw::encode {

// Stores the low one to eight bytes of a word. Two overlapping stores take the place of a loop.
inline void put_bits(uint64_t bits, bool is_little_endian, Room room) {
  const size_t size = room.size();
  const uint64_t word = is_little_endian ? bits : __builtin_bswap64(bits << (64 - 8 * size));
  const auto put_ends = [&](auto first) {
    const auto last = static_cast<decltype(first)>(word >> 8 * (size - sizeof(first)));
    std::memcpy(room.data(), &first, sizeof(first));
    std::memcpy(room.data() + size - sizeof(last), &last, sizeof(last));
  };
  if (size >= sizeof(uint32_t)) return put_ends(static_cast<uint32_t>(word));
  size >= sizeof(uint16_t) ? put_ends(static_cast<uint16_t>(word))
                           : put_ends(static_cast<uint8_t>(word));
}

// Turns the ASCII characters in the first half of a national field into UTF-16.
inline void widen(Room room, bool is_little_endian) {
  for (size_t i = room.size() / 2; i-- > 0;) {
    put_bits(unsigned{room[i]}, is_little_endian, room.subspan(2 * i, 2));
  }
}

}  // namespace cobol_fdw::encode
