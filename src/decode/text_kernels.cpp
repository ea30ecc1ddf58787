// Text takes two passes. The first trims each row's bytes and packs them into the heap, with
// spaces between. The second translates the whole heap, so that its vectors are full however short
// the texts are, and no padding is translated.

#include "cobol_fdw/decode/text_kernels.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "cobol_fdw/decode/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/decode/text_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cobol_fdw::decode::HWY_NAMESPACE {

#if COBOL_FDW_HAS_KERNELS

namespace hn = hwy::HWY_NAMESPACE;

using NarrowTag = hn::CappedTag<uint8_t, 16>;
using WideTag = hn::CappedTag<uint8_t, 32>;
using Vector = hn::Vec<WideTag>;

constexpr size_t kLongestGap = 2 * kTextHeaderSize;

// Copies a vector, and returns a bit for each of its bytes that is neither a space nor a low-value.
template <typename Tag>
HWY_INLINE uint64_t copy_vector(Tag d, const uint8_t* from, uint8_t* to, uint8_t space) {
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
template <typename Tag>
struct CopyShort {
  HWY_INLINE size_t operator()(const uint8_t* from, size_t size, uint8_t* to, uint8_t space) const {
    return end_of_bits(copy_vector(Tag(), from, to, space), size);
  }
};

struct CopyAny {
  HWY_INLINE size_t operator()(const uint8_t* from, size_t size, uint8_t* to, uint8_t space) const {
    const WideTag d;
    size_t at = 0;
    size_t last_at = 0;
    uint64_t last_bits = 0;
    const auto keep_if_any = [&](uint64_t bits) {
      // Masks, since a branch on where the text ends would be mispredicted.
      const uint64_t any = -static_cast<uint64_t>(bits != 0);
      last_at ^= (last_at ^ at) & any;
      last_bits = (last_bits & ~any) | bits;
    };
    for (; at + hn::Lanes(d) < size; at += hn::Lanes(d)) {
      keep_if_any(copy_vector(d, from + at, to + at, space));
    }
    keep_if_any(copy_vector(d, from + at, to + at, space) & ((uint64_t{1} << (size - at)) - 1));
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
  const uint64_t spaces = 0x0101010101010101 * space;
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
  hn::StoreU(hn::Set(WideTag(), space), WideTag(), heap + end);
  out.heap_used = end;
  return any_low;
}

// `yes` where this bit of a byte is set, and `no` elsewhere.
template <int kBit>
HWY_INLINE Vector choose(Vector bytes, Vector yes, Vector no) {
  return hn::IfThenElse(hn::TestBit(bytes, hn::Set(WideTag(), 1 << kBit)), yes, no);
}

// Looks the low kBits of each byte up in a table. A shuffle takes four, and the rest choose among
// shuffles.
template <int kBits>
HWY_INLINE Vector look_up(const uint8_t* table, Vector bytes) {
  const WideTag d;
  if constexpr (kBits == 4) {
    return hn::TableLookupBytes(hn::LoadDup128(d, table), hn::And(bytes, hn::Set(d, 0xF)));
  } else {
    return choose<kBits - 1>(bytes, look_up<kBits - 1>(table + (1 << (kBits - 1)), bytes),
                             look_up<kBits - 1>(table, bytes));
  }
}

// Returns whether every byte became ASCII.
template <bool kExtendsAscii>
bool translate(const CodePage& page, Values& out) {
  const WideTag d;
  HWY_ALIGN_MAX const std::array<uint8_t, 256> table = page.ascii;
  auto* const heap = reinterpret_cast<uint8_t*>(out.heap.data());
  Vector seen = hn::Zero(d);
  for (size_t at = 0, end = out.heap_used; at < end; at += hn::Lanes(d)) {
    const Vector bytes = hn::LoadU(d, heap + at);
    const Vector text = kExtendsAscii
                            ? hn::IfThenElse(hn::Eq(bytes, hn::Zero(d)), hn::Set(d, ' '), bytes)
                            : look_up<8>(table.data(), bytes);
    hn::StoreU(text, d, heap + at);
    seen = hn::Or(seen, text);
  }
  return hn::AllFalse(d, hn::TestBit(seen, hn::Set(d, CodePage::kNotAscii)));
}

PlainText convert_text(const CodePage& page, Trim trim, size_t field_size, const Cells& cells,
                       Values& out) {
  const size_t bytes = cells.sizes.empty()
                           ? field_size * cells.count()
                           : std::accumulate(cells.sizes.begin(), cells.sizes.end(), size_t{0});
  out.grow_heap(bytes + kLongestGap * cells.count());

  const uint8_t space = page.space[0];
  bool any_low = false;
  if (trim != Trim::Right || !cells.sizes.empty()) {
    any_low = pack<true>(space, trim, field_size, cells, out, CopyAny());
  } else if (field_size <= hn::Lanes(NarrowTag())) {
    any_low = pack<false>(space, trim, field_size, cells, out, CopyShort<NarrowTag>());
  } else if (field_size <= hn::Lanes(WideTag())) {
    any_low = pack<false>(space, trim, field_size, cells, out, CopyShort<WideTag>());
  } else {
    any_low = pack<false>(space, trim, field_size, cells, out, CopyAny());
  }
  const bool all_ascii =
      page.extends_ascii ? translate<true>(page, out) : translate<false>(page, out);
  return all_ascii && !any_low ? PlainText::All : PlainText::Most;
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
