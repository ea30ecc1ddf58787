#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/options/options.hpp"

// The bytes before a variable-length record, a segment or a block.
namespace cobol_fdw::records {

inline constexpr size_t kDescriptorBytes = 4;  // of most styles
inline constexpr uint64_t kLongestOrdinaryBlock = 32760;

inline constexpr std::array kRdwStyles = {
    RdwStyle::Ibm,          RdwStyle::Gnucobol,   RdwStyle::Zowe,    RdwStyle::Cobrix,
    RdwStyle::LittleEndian, RdwStyle::Microfocus, RdwStyle::Fujitsu, RdwStyle::Halfword};

// The other styles come from systems that do not block records.
constexpr bool may_have_blocks(RdwStyle style) {
  return style <= RdwStyle::LittleEndian;
}

constexpr size_t bytes_before_data(RdwStyle style) {
  return style == RdwStyle::Halfword ? 2 : kDescriptorBytes;
}

// Fujitsu repeats the descriptor after the data.
constexpr size_t bytes_after_data(RdwStyle style) {
  return style == RdwStyle::Fujitsu ? kDescriptorBytes : 0;
}

// The data length that a descriptor states, which is negative unless it is that of a whole record.
// Micro Focus's descriptors depend on their file's header, and are read in microfocus_framer.cpp.
inline int64_t stated_length(RdwStyle style, const uint8_t* word, int64_t adjustment) {
  uint32_t bytes = 0;
  std::memcpy(&bytes, word, bytes_before_data(style));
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
    case RdwStyle::Fujitsu:
      return little + adjustment;
    case RdwStyle::Halfword:
      return (big >> 16) + adjustment;
    case RdwStyle::Microfocus:
      break;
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

  // These give nothing where the bytes are no such descriptor.
  std::optional<Descriptor> record_at(const uint8_t* word) const;
  std::optional<uint64_t> block_at(const uint8_t* word, uint64_t least = kDescriptorBytes) const;

  // Their inverses, for lengths of at most longest_record() and longest_block().
  void put_record(Descriptor descriptor, uint8_t* word) const;
  void put_block(uint64_t length, uint8_t* word) const;
  uint64_t longest_record() const;
  uint64_t longest_block() const;

  size_t size() const { return bytes_before_data(style); }
  // The distance from a record's descriptor to the next one.
  uint64_t step(uint64_t length) const { return size() + length + bytes_after_data(style); }
  // Whether what follows the data of a record is what the style asks for.
  bool is_closed(const uint8_t* word, uint64_t length) const {
    return std::memcmp(word, word + size() + length, bytes_after_data(style)) == 0;
  }

  bool operator==(const DescriptorFormat&) const = default;
};

// Finds where a record begins in bytes from the middle of a sound, unblocked file, if they prove
// it.
std::optional<size_t> find_proven_record(Bytes bytes, DescriptorFormat format);

// The first bytes of a file's data.
struct Opening {
  Bytes bytes;
  bool is_whole = false;
};

// Undecided means that more bytes would tell.
enum class Answer { No, Yes, Undecided };

// A Micro Focus file begins with a header, whose first bytes show the size of its descriptors.
inline constexpr size_t kMicrofocusHeaderBytes = 128;
inline constexpr std::string_view kShortMicrofocusHeader{"\x30\x7E\x00\x00", 4};
inline constexpr std::string_view kLongMicrofocusHeader{"\x30\x00\x00\x7C", 4};
Answer opens_with_microfocus_header(Opening opening);

// Whether each descriptor leads to another within `longest` bytes, more often than by chance.
Answer opens_with_chain(Opening opening, DescriptorFormat format,
                        uint64_t longest = kLongestOrdinaryBlock);

// Whether records fill the first blocks exactly. `longest` is the most that a record should hold.
Answer opens_with_blocks(Opening opening, DescriptorFormat blocks, DescriptorFormat records,
                         uint64_t longest);

// The contents of those first blocks, if each is one record that is not a segment. Such blocks
// could equally be records that begin with their own length.
std::vector<Bytes> lone_records(Bytes bytes, DescriptorFormat format);

// Whether the first blocks each hold a whole number of fixed records, and one has at least `least`.
Answer opens_with_fixed_blocks(Opening opening, DescriptorFormat blocks, uint32_t length,
                               size_t least);

}  // namespace cobol_fdw::records
