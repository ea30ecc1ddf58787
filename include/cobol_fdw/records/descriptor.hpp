#pragma once

#include <array>
#include <cstdint>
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
  const int64_t b0 = word[0];
  const int64_t b1 = word[1];
  const int64_t b2 = word[2];
  const int64_t b3 = word[3];
  switch (style) {
    case RdwStyle::Ibm:
      return (b2 | b3) != 0 ? -1 : (b0 << 8 | b1) + (adjustment - int64_t{kDescriptorBytes});
    case RdwStyle::Gnucobol:
      return (b2 | b3) != 0 ? -1 : (b0 << 8 | b1) + adjustment;
    case RdwStyle::Zowe:
      return (b0 << 24 | b1 << 16 | b2 << 8 | b3) + adjustment;
    case RdwStyle::Cobrix:
      return (b0 | b1) != 0 ? -1 : (b3 << 8 | b2) + adjustment;
    case RdwStyle::LittleEndian:
      return (b3 << 24 | b2 << 16 | b1 << 8 | b0) + adjustment;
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
