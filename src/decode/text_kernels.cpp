// Text may take two passes. The first trims each row's bytes and packs them into the heap, with
// spaces between. The second translates the whole heap, so that its vectors are full however short
// the texts are, and no padding is translated. One pass does where translating is quick, and fields
// that fit a word are read across rows.

#include "cobol_fdw/decode/text_kernels.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "cobol_fdw/decode/targets.hpp"
#include "cobol_fdw/decode/words.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/decode/text_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Once for each instruction set.
#include "cobol_fdw/decode/vector_words.hpp"

HWY_BEFORE_NAMESPACE();
namespace cobol_fdw::decode::HWY_NAMESPACE {

#if COBOL_FDW_HAS_KERNELS

using ByteTag = hn::Repartition<uint8_t, WordTag>;
using Vector = hn::Vec<ByteTag>;
using CopyTag = hn::CappedTag<uint8_t, 32>;  // few texts would fill a longer vector

constexpr size_t kLongestGap = 2 * kTextHeaderSize;

// Copies a vector, and returns a bit for each of its bytes that is neither a space nor a low-value.
HWY_INLINE uint64_t copy_vector(const uint8_t* from, uint8_t* to, uint8_t space) {
  const CopyTag d;
  const auto bytes = hn::LoadU(d, from);
  hn::StoreU(bytes, d, to);
  uint64_t pads = 0;
  hn::StoreMaskBits(d, hn::Or(hn::Eq(bytes, hn::Set(d, space)), hn::Eq(bytes, hn::Zero(d))),
                    reinterpret_cast<uint8_t*>(&pads));
  return pads ^ ((uint64_t{1} << hn::Lanes(d)) - 1);
}

// The place after the last set bit among the first `size`, which is at most 32. It is read from a
// double's exponent, because the instruction that counts leading zeros is slow on AMD's CPUs.
HWY_INLINE size_t end_of_bits(uint64_t bits, size_t size) {
  const auto odd = static_cast<int64_t>(2 * (bits & ((uint64_t{1} << size) - 1)) + 1);
  return (std::bit_cast<uint64_t>(static_cast<double>(odd)) >> 52) - 1023;
}

// These copy a cell, and up to a vector past it, and return its size without trailing padding.
struct CopyShort {
  HWY_INLINE size_t operator()(const uint8_t* from, size_t size, uint8_t* to, uint8_t space) const {
    return end_of_bits(copy_vector(from, to, space), size);
  }
};

struct CopyAny {
  HWY_INLINE size_t operator()(const uint8_t* from, size_t size, uint8_t* to, uint8_t space) const {
    const CopyTag d;
    size_t at = 0;
    size_t last_at = 0;
    uint64_t last_bits = 0;
    const auto keep_if_any = [&](uint64_t bits) {
      // This uses masks, since a branch on where the text ends would be mispredicted.
      const uint64_t any = -static_cast<uint64_t>(bits != 0);
      last_at ^= (last_at ^ at) & any;
      last_bits = (last_bits & ~any) | bits;
    };
    for (; at + hn::Lanes(d) < size; at += hn::Lanes(d)) {
      keep_if_any(copy_vector(from + at, to + at, space));
    }
    keep_if_any(copy_vector(from + at, to + at, space) & ((uint64_t{1} << (size - at)) - 1));
    return last_at + end_of_bits(last_bits, hn::Lanes(d));
  }
};

// Returns whether any cell begins with a low-value. Unless kIsGeneral, each cell has the field's
// size and is trimmed on the right.
template <bool kIsGeneral, typename Copy>
bool pack(uint8_t space, Trim trim, size_t field_size, Cells cells, Values& out, Copy copy) {
  auto* const heap = reinterpret_cast<uint8_t*>(out.heap.data());
  TextSpan* const texts = out.texts.data();
  const bool trims_left = kIsGeneral && (trim == Trim::Left || trim == Trim::Both);
  const bool trims_right = !kIsGeneral || trim == Trim::Right || trim == Trim::Both;
  const uint64_t spaces = each_byte(space);
  static_assert(sizeof spaces == kLongestGap);

  bool any_low = false;
  size_t end = 0;
  std::memcpy(heap, &spaces, sizeof spaces);
  for (size_t row = 0; row < cells.count(); ++row) {
    const uint8_t* from = cells.base + cells.offsets[row];
    size_t size = kIsGeneral && !cells.sizes.empty() ? cells.sizes[row] : field_size;
    any_low |= *from == 0;
    for (; trims_left && size > 0 && (*from == space || *from == 0); --size) ++from;
    const size_t offset = next_text_offset(end);
    const size_t trimmed = copy(from, size, heap + offset, space);
    if (trims_right) size = trimmed;
    texts[row] = {static_cast<uint32_t>(offset), static_cast<uint32_t>(size)};
    end = offset + size;
    std::memcpy(heap + end, &spaces, sizeof spaces);
  }
  hn::StoreU(hn::Set(ByteTag(), space), ByteTag(), heap + end);
  out.heap_used = end;
  return any_low;
}

bool pack_all(uint8_t space, Trim trim, size_t field_size, const Cells& cells, Values& out) {
  const size_t bytes = cells.sizes.empty()
                           ? field_size * cells.count()
                           : std::accumulate(cells.sizes.begin(), cells.sizes.end(), size_t{0});
  out.grow_heap(bytes + kLongestGap * cells.count());
  if (trim != Trim::Right || !cells.sizes.empty()) {
    return pack<true>(space, trim, field_size, cells, out, CopyAny());
  }
  if (field_size <= hn::Lanes(CopyTag())) {
    return pack<false>(space, trim, field_size, cells, out, CopyShort());
  }
  return pack<false>(space, trim, field_size, cells, out, CopyAny());
}

// `yes` where this bit of a byte is set, and `no` elsewhere.
template <int kBit>
HWY_INLINE Vector choose(Vector bytes, Vector yes, Vector no) {
  return hn::IfThenElse(hn::TestBit(bytes, hn::Set(ByteTag(), 1 << kBit)), yes, no);
}

// Looks the low kBits of each byte up in a table. A shuffle takes four, and the rest choose among
// shuffles.
template <int kBits>
HWY_INLINE Vector look_up(const uint8_t* table, Vector bytes) {
  const ByteTag d;
#if HWY_TARGET == HWY_AVX3_DL
  // Highway 1.0 has no name for the shuffle that takes seven.
  if constexpr (kBits == 7) {
    return {
        _mm512_permutex2var_epi8(hn::Load(d, table).raw, bytes.raw, hn::Load(d, table + 64).raw)};
  }
#endif
  if constexpr (kBits == 4) {
    return hn::TableLookupBytes(hn::LoadDup128(d, table), hn::And(bytes, hn::Set(d, 0xF)));
  } else {
    return choose<kBits - 1>(bytes, look_up<kBits - 1>(table + (1 << (kBits - 1)), bytes),
                             look_up<kBits - 1>(table, bytes));
  }
}

// A byte that is no ASCII character comes out with its high bit set.
template <bool kExtendsAscii>
HWY_INLINE Vector translate(const uint8_t* table, Vector bytes) {
  const ByteTag d;
  if (!kExtendsAscii) return look_up<8>(table, bytes);
  return hn::IfThenElse(hn::Eq(bytes, hn::Zero(d)), hn::Set(d, ' '), bytes);
}

HWY_INLINE bool is_ascii(Vector bytes) {
  return hn::AllFalse(ByteTag(), hn::TestBit(bytes, hn::Set(ByteTag(), CodePage::kNotAscii)));
}

// Returns whether every byte became ASCII.
template <bool kExtendsAscii>
bool translate_heap(const uint8_t* table, Values& out) {
  const ByteTag d;
  auto* const heap = reinterpret_cast<uint8_t*>(out.heap.data());
  Vector seen = hn::Zero(d);
  for (size_t at = 0, end = out.heap_used; at < end; at += hn::Lanes(d)) {
    const Vector text = translate<kExtendsAscii>(table, hn::LoadU(d, heap + at));
    hn::StoreU(text, d, heap + at);
    seen = hn::Or(seen, text);
  }
  return is_ascii(seen);
}

// The size of each word's text, without trailing spaces.
HWY_INLINE Words trimmed_sizes(Vector text) {
  const ByteTag d;
  Words kept =
      hn::BitCast(WordTag(), hn::IfThenZeroElse(hn::Eq(text, hn::Set(d, ' ')), hn::Set(d, 1)));
  kept = hn::Or(kept, hn::ShiftRight<8>(kept));
  kept = hn::Or(kept, hn::ShiftRight<16>(kept));
  kept = hn::Or(kept, hn::ShiftRight<32>(kept));
  return hn::SumsOf8(hn::BitCast(d, kept));
}

// For fields of at most a word, trimmed on the right. Each row gets two words of the heap: one for
// the header, and one for the text. Returns whether every row was plain.
template <bool kExtendsAscii>
bool convert_words(const uint8_t* table, uint8_t space, size_t field_size, const Cells& cells,
                   Values& out) {
  constexpr size_t kSlot = 2 * kWordBytes;
  static_assert(sizeof(TextSpan) == kWordBytes && offsetof(TextSpan, offset) == 0);
  out.heap_used = kSlot * cells.count();
  out.grow_heap(out.heap_used + kSlot * kMaxLanes);
  auto* const heap = reinterpret_cast<uint64_t*>(out.heap.data());
  auto* const spans = reinterpret_cast<uint64_t*>(out.texts.data());

  const WordTag d;
  const ByteTag d8;
  const Words own = hn::Set(d, low_bits(8 * field_size));
  const Words padding = hn::AndNot(own, hn::Set(d, each_byte(space)));
  Words starts =
      hn::Add(hn::ShiftLeft<std::countr_zero(kSlot)>(hn::Iota(d, 0)), hn::Set(d, kWordBytes));
  Vector seen = hn::Zero(d8);
  Vector least = hn::Set(d8, 1);
  HWY_ALIGN_MAX WordBlock block;
  for (size_t first = 0; first < cells.count(); first += kBlockRows) {
    const auto offsets = block_at(cells.offsets, first);
    gather<std::endian::little>(cells.base, offsets, block);
    for (size_t i = 0; i < offsets.size(); i += hn::Lanes(d)) {
      const Vector bytes = hn::BitCast(d8, hn::OrAnd(padding, hn::Load(d, block + i), own));
      const Vector text = translate<kExtendsAscii>(table, bytes);
      least = hn::Min(least, bytes);
      seen = hn::Or(seen, text);
      const Words sizes = hn::ShiftLeft<32>(trimmed_sizes(text));
      const Words headers = hn::ShiftLeft<kSizeShift>(hn::Add(sizes, splat(kTextHeaderSize << 32)));
      hn::StoreInterleaved2(headers, hn::BitCast(d, text), d, heap + 2 * (first + i));
      hn::StoreU(hn::Or(starts, sizes), d, spans + first + i);
      starts = hn::Add(starts, hn::Set(d, kSlot * hn::Lanes(d)));
    }
  }
  out.has_headers = true;
  const bool none_begins_low = hn::AllTrue(d, hn::TestBit(hn::BitCast(d, least), hn::Set(d, 1)));
  return none_begins_low && is_ascii(seen);
}

// Puts each text at a fixed distance from the last, so that no row waits for the size of another.
class SpacedTexts {
 public:
  SpacedTexts(size_t field_size, size_t count, Values& out)
      : distance_(next_text_offset(field_size)) {
    out.heap_used = distance_ * count;
    out.grow_heap(out.heap_used);
    out.has_headers = true;
    heap_ = reinterpret_cast<uint8_t*>(out.heap.data());
    texts_ = out.texts.data();
  }

  uint8_t* place(size_t row) const { return heap_ + kTextHeaderSize + row * distance_; }

  // Once nothing more is written for the row before.
  void set_size(size_t row, uint32_t size) const {
    const uint32_t header = (size + kTextHeaderSize) << kSizeShift;
    std::memcpy(place(row) - kTextHeaderSize, &header, sizeof header);
    texts_[row] = {static_cast<uint32_t>(place(row) - heap_), size};
  }

 private:
  size_t distance_;
  uint8_t* heap_;
  TextSpan* texts_;
};

HWY_INLINE uint64_t bits_of_nonspaces(Vector text) {
  const ByteTag d;
  uint64_t bits = 0;
  hn::StoreMaskBits(d, hn::Ne(text, hn::Set(d, ' ')), reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// These two are for fields that are trimmed on the right, where translating is so quick that the
// padding may as well be translated too. They return whether every row was plain.
template <bool kExtendsAscii>
bool convert_half_vectors(const uint8_t* table, size_t field_size, Cells cells, Values& out) {
  const SpacedTexts texts(field_size, cells.count(), out);
  const ByteTag d;
  const hn::Half<ByteTag> half;
  const uint64_t own = low_bits(field_size);
  Vector seen = hn::Zero(d);
  uint8_t least = 1;
  for (size_t row = 0; row < cells.count(); row += 2) {
    const size_t next = std::min(row + 1, cells.count() - 1);
    const uint8_t* const first = cells.base + cells.offsets[row];
    const uint8_t* const second = cells.base + cells.offsets[next];
    least = std::min({least, *first, *second});
    const Vector text = translate<kExtendsAscii>(
        table, hn::Combine(d, hn::LoadU(half, second), hn::LoadU(half, first)));
    seen = hn::Or(seen, text);
    hn::StoreU(hn::LowerHalf(half, text), half, texts.place(row));
    hn::StoreU(hn::UpperHalf(half, text), half, texts.place(next));
    const uint64_t kept = bits_of_nonspaces(text);
    texts.set_size(row, std::bit_width(2 * (kept & own) + 1) - 1);
    texts.set_size(next, std::bit_width(2 * (kept >> hn::Lanes(half) & own) + 1) - 1);
  }
  const auto own_bytes = hn::VecFromMask(half, hn::FirstN(half, field_size));
  return least != 0 && is_ascii(hn::And(seen, hn::Combine(d, own_bytes, own_bytes)));
}

template <bool kExtendsAscii>
bool convert_vectors(const uint8_t* table, size_t field_size, Cells cells, Values& out) {
  const SpacedTexts texts(field_size, cells.count(), out);
  const ByteTag d;
  const size_t last_at = (field_size - 1) / hn::Lanes(d) * hn::Lanes(d);
  const uint64_t own = low_bits(field_size - last_at);
  Vector seen = hn::Zero(d);
  Vector seen_last = hn::Zero(d);
  uint8_t least = 1;
  for (size_t row = 0; row < cells.count(); ++row) {
    const uint8_t* const from = cells.base + cells.offsets[row];
    least = std::min(least, *from);
    size_t size = 0;
    const auto take = [&](size_t at, uint64_t wanted) HWY_ATTR {
      const Vector text = translate<kExtendsAscii>(table, hn::LoadU(d, from + at));
      hn::StoreU(text, d, texts.place(row) + at);
      const uint64_t kept = bits_of_nonspaces(text) & wanted;
      // A branch on whether there is any text would be mispredicted.
      const size_t any = -size_t{kept != 0};
      size = (size & ~any) | ((at + std::bit_width(kept | 1)) & any);
      return text;
    };
    for (size_t at = 0; at < last_at; at += hn::Lanes(d)) seen = hn::Or(seen, take(at, UINT64_MAX));
    seen_last = hn::Or(seen_last, take(last_at, own));
    texts.set_size(row, size);
  }
  seen_last = hn::IfThenElseZero(hn::FirstN(d, field_size - last_at), seen_last);
  return least != 0 && is_ascii(hn::Or(seen, seen_last));
}

// Returns whether every row was plain.
template <bool kExtendsAscii>
bool convert(const CodePage& page, Trim trim, size_t field_size, const Cells& cells, Values& out) {
  HWY_ALIGN_MAX const std::array<uint8_t, 256> table = page.ascii;
  const uint8_t space = page.space[0];
  const bool is_usual = trim == Trim::Right && cells.sizes.empty();
  if (is_usual && field_size <= kWordBytes) {
    return convert_words<kExtendsAscii>(table.data(), space, field_size, cells, out);
  }
  if (is_usual && (kExtendsAscii || HWY_TARGET == HWY_AVX3_DL)) {
    const auto kernel = 2 * field_size <= hn::Lanes(ByteTag()) ? convert_half_vectors<kExtendsAscii>
                                                               : convert_vectors<kExtendsAscii>;
    return kernel(table.data(), field_size, cells, out);
  }
  const bool any_low = pack_all(space, trim, field_size, cells, out);
  return translate_heap<kExtendsAscii>(table.data(), out) && !any_low;
}

PlainText convert_text(const CodePage& page, Trim trim, size_t field_size, const Cells& cells,
                       Values& out) {
  const auto kernel = page.extends_ascii ? convert<true> : convert<false>;
  return kernel(page, trim, field_size, cells, out) ? PlainText::All : PlainText::Most;
}

#else

PlainText convert_text(const CodePage&, Trim, size_t, const Cells&, Values&) {
  return PlainText::None;
}

#endif

}  // namespace cobol_fdw::decode::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cobol_fdw::decode {

HWY_EXPORT(convert_text);

PlainText read_plain_text(const CodePage& page, Trim trim, size_t field_size, const Cells& cells,
                          Values& out) {
  return HWY_DYNAMIC_DISPATCH(convert_text)(page, trim, field_size, cells, out);
}

}  // namespace cobol_fdw::decode
#endif
