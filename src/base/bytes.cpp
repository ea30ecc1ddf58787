#include "cobol_fdw/base/bytes.hpp"

#include <algorithm>

namespace cobol_fdw {

std::string to_hex(Bytes bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string hex;
  hex.reserve(bytes.size() * 2);
  for (const uint8_t byte : bytes) {
    hex += kDigits[byte >> 4];
    hex += kDigits[byte & 0xF];
  }
  return hex;
}

std::string hex_excerpt(Bytes bytes) {
  constexpr size_t kMostShown = 80;
  std::string hex;
  for (size_t i = 0; i < std::min(bytes.size(), kMostShown); ++i) {
    if (i > 0) hex += ' ';
    hex += to_hex(bytes.subspan(i, 1));
  }
  return bytes.size() > kMostShown ? hex + " ..." : hex;
}

}  // namespace cobol_fdw
