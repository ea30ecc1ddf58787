// A word holds four of a numeric's digits, and a lane builds a numeric of one such word or of two.

#include "cobol_fdw/decode/stored_numeric.hpp"

#include "cobol_fdw/decode/targets.hpp"
#include "cobol_fdw/decode/words.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/decode/numeric_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Once for each instruction set.
#include "cobol_fdw/decode/vector_words.hpp"

HWY_BEFORE_NAMESPACE();
namespace cobol_fdw::decode::HWY_NAMESPACE {

#if COBOL_FDW_HAS_KERNELS

using DigitTag = hn::Repartition<uint16_t, WordTag>;
using HalfTag = hn::Repartition<uint32_t, WordTag>;
using SignedTag = hn::RebindToSigned<WordTag>;

// All ones in the words that are negative.
HWY_INLINE Words signs_of(Words words) {
  return hn::BitCast(WordTag(), hn::BroadcastSignBit(hn::BitCast(SignedTag(), words)));
}

HWY_INLINE Words magnitudes_of(Words words) {
  const Words signs = signs_of(words);
  return hn::Sub(hn::Xor(words, signs), signs);
}

// The digits of numbers below 10^16, as they lie in memory with the most significant first.
HWY_INLINE Words digits_of(Words numbers) {
  constexpr uint32_t kHalfBase = kNumericBase * kNumericBase;
  // This quotient is right or one too small, which is why it starts one too large.
  Words high = hn::ShiftRight<36>(times_32(hn::ShiftRight<22>(numbers), (1ULL << 58) / kHalfBase));
  high = hn::Add(high, splat(1));
  Words low = hn::Sub(numbers, times_32(high, kHalfBase));
  const Words is_over = signs_of(low);
  high = hn::Add(high, is_over);
  low = hn::Add(low, hn::And(is_over, splat(kHalfBase)));

  // Multiplying by the inverse divides exactly below 10^8.
  constexpr uint32_t kInverse = (1ULL << 40) / kNumericBase + 1;
  const Words quotients = hn::Or(hn::ShiftRight<40>(times_32(high, kInverse)),
                                 hn::ShiftLeft<32>(hn::ShiftRight<40>(times_32(low, kInverse))));
  const DigitTag d;
  const auto remainders = hn::Sub(hn::BitCast(d, hn::Or(high, hn::ShiftLeft<32>(low))),
                                  hn::Mul(hn::BitCast(d, quotients), hn::Set(d, kNumericBase)));
  return hn::Or(quotients,
                hn::BitCast(WordTag(), hn::ShiftLeft<16>(hn::BitCast(HalfTag(), remainders))));
}

// This is a pass of its own, since the processor overlaps only so much of a long chain of steps.
void convert_to_digits(const uint64_t* numbers, size_t count, uint32_t factor, uint64_t* digits) {
  const WordTag d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Words magnitudes = magnitudes_of(hn::LoadU(d, numbers + i));
    const Words upper = hn::ShiftLeft<32>(times_32(hn::ShiftRight<32>(magnitudes), factor));
    hn::Store(digits_of(hn::Add(times_32(magnitudes, factor), upper)), d, digits + i);
  }
}

HWY_INLINE Words flag_nonzero(Words digits) {
  const DigitTag d;
  return hn::BitCast(WordTag(), hn::Min(hn::BitCast(d, digits), hn::Set(d, 1)));
}

HWY_INLINE Words count_flags(Words flags) {
  return hn::SumsOf8(hn::BitCast(hn::Repartition<uint8_t, WordTag>(), flags));
}

// How many digits there are from the first that is not zero, and up to the last that is not.
HWY_INLINE Words count_from_first(Words digits) {
  Words flags = flag_nonzero(digits);
  flags = hn::Or(flags, hn::ShiftLeft<16>(flags));
  return count_flags(hn::Or(flags, hn::ShiftLeft<32>(flags)));
}

HWY_INLINE Words count_to_last(Words digits) {
  Words flags = flag_nonzero(digits);
  flags = hn::Or(flags, hn::ShiftRight<16>(flags));
  return count_flags(hn::Or(flags, hn::ShiftRight<32>(flags)));
}

// The bits that the leading zeros take, in a word that is not all zeros.
HWY_INLINE Words leading_bits(Words from_first) {
  return hn::And(hn::ShiftLeft<4>(hn::Sub(splat(0), from_first)), splat(63));
}

class Builder {
 public:
  explicit Builder(const NumericFormat& format)
      : header_(splat(format.short_header())), to_weight_(splat(-1 - format.fraction_digits)) {}

  HWY_INLINE void store(Words numbers, Words digits, uint64_t* out) const {
    const Words from_first = count_from_first(digits);
    digits = hn::Shr(digits, leading_bits(from_first));
    hn::StoreInterleaved2(start(numbers, from_first, count_to_last(digits), digits),
                          hn::ShiftRight<16>(digits), WordTag(), out);
  }

  HWY_INLINE void store(Words numbers, Words high, Words low, uint64_t* out) const {
    const auto has_one_word = hn::Eq(high, splat(0));
    Words first = hn::IfThenElse(has_one_word, low, high);
    Words second = hn::IfThenZeroElse(has_one_word, low);

    const Words from_first = count_from_first(first);
    const Words shift = leading_bits(from_first);
    // The shift takes two steps, since a shift by 64 is undefined.
    const Words carried = hn::Shl(hn::ShiftLeft<1>(second), hn::Xor(shift, splat(63)));
    first = hn::Or(hn::Shr(first, shift), carried);
    second = hn::Shr(second, shift);

    const Words places = hn::Add(from_first, hn::IfThenZeroElse(has_one_word, splat(4)));
    const Words count = hn::IfThenElse(hn::Eq(second, splat(0)), count_to_last(first),
                                       hn::Add(count_to_last(second), splat(4)));
    hn::StoreInterleaved3(start(numbers, places, count, first),
                          hn::Or(hn::ShiftRight<16>(first), hn::ShiftLeft<48>(second)),
                          hn::ShiftRight<16>(second), WordTag(), out);
  }

 private:
  // A numeric's first word: its size, its header, and the first digit.
  // `places` counts the digits with their trailing zeros, and `count` without.
  HWY_INLINE Words start(Words numbers, Words places, Words count, Words digits) const {
    constexpr uint64_t kHeaderBytes = 6;
    const Words size =
        hn::Add(hn::ShiftLeft<1 + kSizeShift>(count), splat(kHeaderBytes << kSizeShift));
    const Words weight = hn::IfThenZeroElse(hn::Eq(count, splat(0)), hn::Add(places, to_weight_));
    Words header = hn::OrAnd(header_, weight, splat(NumericFormat::kShortWeight));
    header = hn::OrAnd(header, signs_of(numbers), splat(NumericFormat::kShortMinus));
    return hn::Or(hn::Or(size, hn::ShiftLeft<32>(header)), hn::ShiftLeft<48>(digits));
  }

  Words header_;
  Words to_weight_;
};

// The blocks are padded to whole vectors. Without `highs`, the numbers have one word.
size_t build(const NumericFormat& format, const uint64_t* highs, const uint64_t* lows, size_t count,
             uint64_t* out) {
  const WordTag d;
  const Builder builder(format);
  HWY_ALIGN_MAX WordBlock high_digits, low_digits;
  convert_to_digits(lows, count, format.alignment, low_digits);
  if (highs == nullptr) {
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      builder.store(hn::LoadU(d, lows + i), hn::Load(d, low_digits + i), out + 2 * i);
    }
    return 2 * kWordBytes;
  }
  convert_to_digits(highs, count, 1, high_digits);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    builder.store(hn::Or(hn::LoadU(d, highs + i), hn::LoadU(d, lows + i)),
                  hn::Load(d, high_digits + i), hn::Load(d, low_digits + i), out + 3 * i);
  }
  return 3 * kWordBytes;
}

#else

size_t build(const NumericFormat&, const uint64_t*, const uint64_t*, size_t, uint64_t*) {
  return 0;
}

#endif

}  // namespace cobol_fdw::decode::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cobol_fdw::decode {
namespace {

HWY_EXPORT(build);

constexpr auto kWordBase = static_cast<int64_t>(kPowersOfTen[16]);

// Splits the numbers into words, each of which has the number's sign.
template <typename Number>
size_t write_block(const NumericFormat& format, std::span<const Number> numbers, char* out) {
  if (!format.has_short_header()) return 0;
  const size_t count = numbers.size();
  WordBlock highs, lows;
  Number bound = 0;  // no magnitude is above this by more than one
  for (size_t i = 0; i < count; ++i) {
    lows[i] = static_cast<uint64_t>(numbers[i]);
    bound |= numbers[i] ^ (numbers[i] >> (8 * sizeof(Number) - 1));
  }

  const int64_t low_base = kWordBase / format.alignment;
  const bool has_highs = bound >= low_base - 1;
  if (has_highs) {
    if (bound >= Int128{low_base} * kWordBase - 1) return 0;
    for (size_t i = 0; i < count; ++i) {
      // Division takes a branch on the sign, which would be mispredicted.
      const Number sign = numbers[i] >> (8 * sizeof(Number) - 1);
      using Magnitude = std::conditional_t<sizeof(Number) == sizeof(Int128), UInt128, uint64_t>;
      const Magnitude magnitude = static_cast<Magnitude>(numbers[i] ^ sign) - sign;
      highs[i] = static_cast<uint64_t>((magnitude / low_base ^ sign) - sign);
      lows[i] -= highs[i] * low_base;
    }
    pad_block(highs, count);
  }
  pad_block(lows, count);
  return HWY_DYNAMIC_DISPATCH(build)(format, has_highs ? highs : nullptr, lows, count,
                                     reinterpret_cast<uint64_t*>(out));
}

}  // namespace

size_t write_numeric_block(const NumericFormat& format, std::span<const int64_t> numbers,
                           char* out) {
  return write_block(format, numbers, out);
}

size_t write_numeric_block(const NumericFormat& format, std::span<const Int128> numbers,
                           char* out) {
  return write_block(format, numbers, out);
}

}  // namespace cobol_fdw::decode
#endif
