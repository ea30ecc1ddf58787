#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace cobol_fdw {

using Bytes = std::span<const uint8_t>;

// Every buffer of records has this many readable bytes before its first byte and after its last,
// so that kernels can load whole words and vectors at either end of a field.
inline constexpr size_t kBufferMargin = 64;

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Upper-case hexadecimal: "C1F2".
std::string to_hex(Bytes bytes);

inline constexpr size_t kMaxExcerptBytes = 80;

// The same for a message: "C1 F2", cut short with "..." when there are many bytes.
std::string hex_excerpt(Bytes bytes);

}  // namespace cobol_fdw
