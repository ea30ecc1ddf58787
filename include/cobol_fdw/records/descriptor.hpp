#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/options/options.hpp"

// The four bytes before a variable-length record, a segment or a block.
namespace cobol_fdw::records {

inline constexpr size_t kDescriptorBytes = 4;
inline constexpr uint64_t kLongestOrdinaryBlock = 32760;

inline constexpr std::array kRdwStyles = {RdwStyle::Ibm, RdwStyle::Gnucobol, RdwStyle::Zowe,
                                          RdwStyle::Cobrix, RdwStyle::LittleEndian};

// As the option `rdw` spells it.
std::string_view rdw_option_value(RdwStyle style);

// The data length that a descriptor states. Negative unless it is that of a whole record.
inline int64_t stated_length(RdwStyle style, const uint8_t* word, int64_t adjustment) {
  uint32_t bytes = 0;
  std::memcpy(&bytes, word, sizeof(bytes));
  static_assert(std::endian::native == std::endian::little);
  const int64_t little = bytes;
  const int64_t big = __builtin_bswap32(bytes);
  switch (style) {
    case RdwStyle::Ibm:
      return little > UINT16_MAX ? -1 : (big >> 16) + (adjustment - int64_t{kDescriptorBytes});
    case RdwStyle::Gnucobol:
      return little > UINT16_MAX ? -1 : (big >> 16) + adjustment;
    case RdwStyle::Zowe:
      return big + adjustment;
    case RdwStyle::Cobrix:
      return big > UINT16_MAX ? -1 : (little >> 16) + adjustment;
    case RdwStyle::LittleEndian:
      return little + adjustment;
  }
  return -1;
}

// The values are those of the third byte of IBM's segment descriptor.
enum class Segment { Whole = 0, First = 1, Last = 2, Middle = 3 };

struct Descriptor {
  uint64_t length = 0;  // of what follows it
  Segment segment = Segment::Whole;
};

struct DescriptorFormat {
  RdwStyle style = RdwStyle::Ibm;
  int32_t adjustment = 0;

  // Nothing where the four bytes are no such descriptor.
  std::optional<Descriptor> record_at(const uint8_t* word) const;
  std::optional<uint64_t> block_at(const uint8_t* word) const;
};

// Where a record begins among bytes from the middle of a sound file without blocks, if they prove
// it.
std::optional<size_t> find_proven_record(Bytes bytes, DescriptorFormat format);

// The first bytes of a file's data.
struct Opening {
  Bytes bytes;
  bool is_whole = false;
};

// Undecided means that more bytes would tell.
enum class Verdict { No, Yes, Undecided };

// Whether each descriptor leads to another within `longest` bytes, more often than by chance.
Verdict opens_with_chain(Opening opening, DescriptorFormat format,
                         uint64_t longest = kLongestOrdinaryBlock);

// Whether records fill the first blocks exactly. `longest` is the most that a record should hold.
Verdict opens_with_blocks(Opening opening, DescriptorFormat blocks, DescriptorFormat records,
                          uint64_t longest);

}  // namespace cobol_fdw::records
