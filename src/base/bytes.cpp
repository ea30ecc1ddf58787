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
  std::string hex;
  for (size_t i = 0; i < std::min(bytes.size(), kMaxExcerptBytes); ++i) {
    if (i > 0) hex += ' ';
    hex += to_hex(bytes.subspan(i, 1));
  }
  return bytes.size() > kMaxExcerptBytes ? hex + " ..." : hex;
}

}  // namespace cobol_fdw
