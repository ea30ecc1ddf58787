#include "cobol_fdw/records/descriptor.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "cobol_fdw/base/limits.hpp"

namespace cobol_fdw::records {
namespace {

constexpr int64_t kExtendedFlag = int64_t{1} << 31;
constexpr size_t kConvincingLinks = 16;
constexpr size_t kConvincingBlocks = 8;
constexpr size_t kConvincingBytes = size_t{64} << 10;

// Whether these bytes are a chain of records that would end after `length` bytes. There may be
// fewer, where a block is not all in the span.
bool could_fill(Bytes bytes, uint64_t length, DescriptorFormat format) {
  uint64_t at = 0;
  while (at + kDescriptorBytes <= bytes.size()) {
    const auto descriptor = format.record_at(&bytes[at]);
    if (!descriptor) return false;
    at += kDescriptorBytes + descriptor->length;
  }
  return at == length || at + kDescriptorBytes <= length;
}

bool is_all_zeros(Bytes bytes) {
  return std::all_of(bytes.begin(), bytes.end(), [](uint8_t byte) { return byte == 0; });
}

Answer answer_of(bool is_yes) {
  return is_yes ? Answer::Yes : Answer::No;
}

}  // namespace

std::optional<Descriptor> DescriptorFormat::record_at(const uint8_t* word) const {
  std::array<uint8_t, kDescriptorBytes> bytes = {};
  std::copy_n(word, size(), bytes.begin());
  Segment segment = Segment::Whole;
  if (style == RdwStyle::Ibm && bytes[2] <= static_cast<uint8_t>(Segment::Middle)) {
    segment = static_cast<Segment>(bytes[2]);
    bytes[2] = 0;
  }
  const int64_t length = stated_length(style, bytes.data(), adjustment);
  if (length < 0) return std::nullopt;
  return Descriptor{static_cast<uint64_t>(length), segment};
}

std::optional<uint64_t> DescriptorFormat::block_at(const uint8_t* word, uint64_t least) const {
  const bool is_extended = style == RdwStyle::Ibm && (word[0] & 0x80) != 0;
  const int64_t length = is_extended ? stated_length(RdwStyle::Zowe, word, adjustment) -
                                           kExtendedFlag - int64_t{kDescriptorBytes}
                                     : stated_length(style, word, adjustment);
  if (length < static_cast<int64_t>(least)) return std::nullopt;
  return static_cast<uint64_t>(length);
}

void DescriptorFormat::put_record(Descriptor descriptor, uint8_t* word) const {
  const auto stated = static_cast<uint32_t>(descriptor.length - adjustment +
                                            (style == RdwStyle::Ibm ? kDescriptorBytes : 0));
  uint32_t bytes = stated;
  if (style == RdwStyle::Zowe) {
    bytes = __builtin_bswap32(stated);
  } else if (style == RdwStyle::Cobrix) {
    bytes = stated << 16;
  } else if (style != RdwStyle::LittleEndian && style != RdwStyle::Fujitsu) {
    bytes = __builtin_bswap32(stated << 16 | static_cast<uint32_t>(descriptor.segment) << 8);
  }
  std::memcpy(word, &bytes, size());
}

void DescriptorFormat::put_block(uint64_t length, uint8_t* word) const {
  if (style != RdwStyle::Ibm || length <= longest_record()) return put_record({length}, word);
  DescriptorFormat{RdwStyle::Zowe, adjustment}.put_record(
      {length + kDescriptorBytes + kExtendedFlag}, word);
}

// z/OS takes no descriptor above the length of an ordinary block, although its bits would hold one.
uint64_t DescriptorFormat::longest_record() const {
  const bool is_fullword =
      style == RdwStyle::Zowe || style == RdwStyle::LittleEndian || style == RdwStyle::Fujitsu;
  const int64_t stated = is_fullword              ? INT32_MAX
                         : style == RdwStyle::Ibm ? kLongestOrdinaryBlock - kDescriptorBytes
                                                  : UINT16_MAX;
  return std::max<int64_t>(stated + adjustment, 1);
}

uint64_t DescriptorFormat::longest_block() const {
  return style == RdwStyle::Ibm ? INT32_MAX : longest_record();
}

// A length of 16 bits puts a true descriptor somewhere among the first 64 KiB, so every place there
// is taken for one, and the chain from each is followed. False chains break or join the true one,
// which does neither. Once a single chain is left, it is the true one.
std::optional<size_t> find_proven_record(Bytes bytes, DescriptorFormat format) {
  // Other lengths have 32 bits, or no bytes by which a false chain could break.
  if (format.style != RdwStyle::Ibm && format.style != RdwStyle::Gnucobol &&
      format.style != RdwStyle::Cobrix) {
    return std::nullopt;
  }
  const size_t longest_step = kDescriptorBytes + UINT16_MAX + std::max(format.adjustment, 0);
  if (longest_step >= bytes.size()) return std::nullopt;

  // A ring buffer is enough, since no chain is further ahead than one step.
  std::vector<uint8_t> is_reached(std::bit_ceil(longest_step + 1));
  const size_t ring_mask = is_reached.size() - 1;
  std::fill_n(is_reached.begin(), longest_step, 1);
  size_t chains = longest_step;
  for (size_t at = 0; at + kDescriptorBytes <= bytes.size() && chains > 0; ++at) {
    if (std::exchange(is_reached[at & ring_mask], 0) == 0) continue;
    --chains;
    const auto descriptor = format.record_at(&bytes[at]);
    if (!descriptor) continue;
    const Segment segment = descriptor->segment;
    if (chains == 0 && (segment == Segment::Whole || segment == Segment::First)) return at;
    const size_t next = at + kDescriptorBytes + descriptor->length;
    chains += 1 - std::exchange(is_reached[next & ring_mask], 1);
  }
  return std::nullopt;
}

Answer opens_with_microfocus_header(Opening opening) {
  const std::string_view start = as_text(opening.bytes).substr(0, kShortMicrofocusHeader.size());
  if (!kShortMicrofocusHeader.starts_with(start) && !kLongMicrofocusHeader.starts_with(start))
    return Answer::No;
  if (opening.bytes.size() >= kMicrofocusHeaderBytes) return Answer::Yes;
  return opening.is_whole ? Answer::No : Answer::Undecided;
}

Answer opens_with_chain(Opening opening, DescriptorFormat format, uint64_t longest) {
  if (format.style == RdwStyle::Microfocus) return opens_with_microfocus_header(opening);
  // Any small binary number passes for a descriptor of the other styles, so they need more proof.
  const bool is_ibm = format.style == RdwStyle::Ibm;
  const bool is_distinct = is_ibm || format.style == RdwStyle::Fujitsu;
  // From X'2000' up, any two characters would pass for a halfword.
  if (format.style == RdwStyle::Halfword) longest = std::min<uint64_t>(longest, 0x1FFF);
  const size_t size = opening.bytes.size();
  size_t links = 0;  // those with data, since zeros are a chain of empty records
  size_t at = 0;
  while (at + format.size() <= size) {
    const uint8_t* word = &opening.bytes[at];
    const auto descriptor = format.record_at(word);
    if (!descriptor || descriptor->length > longest) return Answer::No;
    if (descriptor->length == 0 && !is_ibm) return Answer::No;
    if (descriptor->length > 0) ++links;
    if (links >= kConvincingLinks) return Answer::Yes;
    if (at >= kConvincingBytes) return answer_of(links >= 3);
    at += format.step(descriptor->length);
    if (at <= size && !format.is_closed(word, descriptor->length)) return Answer::No;
  }
  if (!opening.is_whole) return Answer::Undecided;
  if (at == size) return answer_of(links >= (is_distinct ? 1 : 2));
  return answer_of(is_distinct && links >= 4);
}

Answer opens_with_blocks(Opening opening, DescriptorFormat blocks, DescriptorFormat records,
                         uint64_t longest) {
  Bytes rest = opening.bytes;
  size_t filled = 0;
  while (rest.size() >= kDescriptorBytes) {
    const auto length = blocks.block_at(rest.data());
    // Bytes that are not even a record's descriptor are damage, and say nothing against blocks.
    if (!length) return answer_of(filled > 0 && !records.record_at(rest.data()));
    rest = rest.subspan(kDescriptorBytes);

    const Bytes block = rest.first(std::min<uint64_t>(*length, rest.size()));
    const bool is_complete = block.size() == *length;
    if (!could_fill(block, *length, records) || (is_complete && is_all_zeros(block))) {
      // If it is too long for a record, it is a damaged block among sound ones.
      return answer_of(filled > 0 && *length > longest);
    }
    rest = rest.subspan(block.size());
    if (is_complete) ++filled;
    const size_t seen = opening.bytes.size() - rest.size();
    if (filled == kConvincingBlocks || seen >= (is_complete ? kConvincingBytes : kMaxRecordBytes)) {
      return Answer::Yes;
    }
  }
  return opening.is_whole ? answer_of(filled > 0) : Answer::Undecided;
}

std::vector<Bytes> lone_records(Bytes bytes, DescriptorFormat format) {
  std::vector<Bytes> contents;
  size_t at = 0;
  while (contents.size() < kConvincingBlocks && at < kConvincingBytes &&
         at + kDescriptorBytes <= bytes.size()) {
    const auto length = format.block_at(&bytes[at]);
    if (!length || at + kDescriptorBytes + *length > bytes.size()) break;
    const auto inner = format.record_at(&bytes[at + kDescriptorBytes]);
    if (!inner || inner->segment != Segment::Whole || format.step(inner->length) != *length) {
      return {};
    }
    contents.push_back(bytes.subspan(at + kDescriptorBytes, *length));
    at += kDescriptorBytes + *length;
  }
  return contents;
}

Answer opens_with_fixed_blocks(Opening opening, DescriptorFormat blocks, uint32_t length,
                               size_t least) {
  constexpr size_t kConvincingFixedBlocks = 3;
  uint64_t at = 0;
  uint64_t fullest = 0;
  for (size_t count = 1; at + kDescriptorBytes <= opening.bytes.size(); ++count) {
    const auto size = blocks.block_at(&opening.bytes[at], length);
    if (!size || *size % length != 0 || *size > kLongestOrdinaryBlock) return Answer::No;
    // Among records of a word or less, a column of small binary numbers is such a chain too.
    const Bytes data = opening.bytes.subspan(at + kDescriptorBytes);
    const bool may_be_numbers = length <= kDescriptorBytes && data.size() >= kDescriptorBytes &&
                                stated_length(blocks.style, data.data(), 0) >= 0;
    fullest = std::max(fullest, may_be_numbers ? 1 : *size / length);
    if (count == kConvincingFixedBlocks) return answer_of(fullest >= least);
    at += kDescriptorBytes + *size;
  }
  if (!opening.is_whole) return Answer::Undecided;
  return answer_of(at == opening.bytes.size() && fullest >= least);
}

}  // namespace cobol_fdw::records
