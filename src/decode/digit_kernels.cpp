#include "cobol_fdw/decode/digit_kernels.hpp"

#include <algorithm>

#include "cobol_fdw/decode/targets.hpp"
#include "cobol_fdw/decode/words.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/decode/digit_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Once for each instruction set.
#include "cobol_fdw/decode/vector_words.hpp"

HWY_BEFORE_NAMESPACE();
namespace cobol_fdw::decode::HWY_NAMESPACE {

#if COBOL_FDW_HAS_KERNELS

// Multiplies each 16 bits of a word. Each product must fit 16 bits.
HWY_INLINE Words times_16(Words words, uint16_t factor) {
  const hn::Repartition<uint16_t, WordTag> d;
  asm("" : "+r"(factor));  // or GCC would turn one multiplication into five shifts and sums
  return hn::BitCast(WordTag(), hn::Mul(hn::BitCast(d, words), hn::Set(d, factor)));
}

// These join neighbours of 4, 8, 16 and 32 bits, as two digits of a number in the given base.
HWY_INLINE Words join_nibbles(Words words) {
  return hn::Sub(words, times_16(hn::And(hn::ShiftRight<4>(words), splat(each_byte(0x0F))), 6));
}

HWY_INLINE Words join_bytes(Words words, uint16_t base) {
  const hn::Repartition<uint16_t, WordTag> d;
  const Words high = hn::BitCast(WordTag(), hn::ShiftRight<8>(hn::BitCast(d, words)));
  return hn::Sub(words, times_16(high, 256 - base));
}

HWY_INLINE Words join_halfwords(Words words, int32_t base) {
  const hn::Repartition<int16_t, WordTag> d16;
  const hn::Repartition<int32_t, WordTag> d32;
  const auto weights = hn::BitCast(d16, hn::Set(d32, base << 16 | 1));
  auto more = hn::Zero(d32);
  const auto sums =
      hn::ReorderWidenMulAccumulate(d32, hn::BitCast(d16, words), weights, hn::Zero(d32), more);
  return hn::BitCast(WordTag(), hn::RearrangeToOddPlusEven(sums, more));
}

HWY_INLINE Words join_halves(Words words, uint32_t base) {
  return hn::Sub(words, times_32(hn::ShiftRight<32>(words), (uint64_t{1} << 32) - base));
}

// Applies signs to magnitudes and stores them, noting whether any row had to be deferred.
class Output {
 public:
  explicit Output(bool is_whole) : carry_(splat(is_whole ? ~uint64_t{0} : 0)), flaws_(splat(0)) {}

  // `flaws` has a bit set in each row that is not a usual value.
  HWY_INLINE void store(Words magnitudes, Words signs, Words flaws, int64_t* numbers) {
    const WordTag d;
    const Words minus = hn::VecFromMask(d, hn::TestBit(signs, splat(kMinus)));
    const Words signed_numbers = hn::Sub(hn::Xor(magnitudes, minus), hn::And(minus, carry_));
    flaws = hn::OrAnd(flaws, signs, splat(kNoSign));
    flaws_ = hn::Or(flaws_, flaws);
    const Words result =
        hn::IfThenElse(hn::Eq(flaws, hn::Zero(d)), signed_numbers, splat(kDeferred));
    hn::StoreU(result, d, reinterpret_cast<uint64_t*>(numbers));
  }

  bool any_deferred() const { return !hn::AllTrue(WordTag(), hn::Eq(flaws_, splat(0))); }

 private:
  Words carry_;
  Words flaws_;
};

bool convert_packed(const DigitRun& run, const uint8_t* base, std::span<const uint32_t> offsets,
                    Output output, int64_t* numbers) {
  const WordTag d;
  const hn::Repartition<uint8_t, WordTag> d8;
  HWY_ALIGN_MAX WordBlock block;
  gather<std::endian::big>(base + run.start + run.size - kWordBytes, offsets, block);

  const int sign_bits = run.signs != nullptr ? 4 : 0;
  const auto sign_table = run.signs != nullptr ? hn::LoadDup128(d8, run.signs) : hn::Zero(d8);
  const Words own = splat(low_bits(8 * run.size - sign_bits));
  const Words pad = splat(~low_bits(4 * run.digits));
  const size_t size = run.size;
  for (size_t i = 0; i < offsets.size(); i += hn::Lanes(d)) {
    const Words words = hn::Load(d, block + i);
    const Words signs = hn::TableLookupBytes(sign_table, hn::And(words, splat(0xF)));
    const Words digits = hn::And(hn::ShiftRightSame(words, sign_bits), own);
    // A nibble above 9 has its first bit set, and one of the next two.
    const Words next_two = hn::Or(hn::ShiftLeft<1>(digits), hn::ShiftLeft<2>(digits));
    const Words flaws = hn::And(digits, hn::OrAnd(pad, next_two, splat(each_byte(0x88))));
    const Words fours = join_bytes(join_nibbles(digits), 100);
    const Words eights = size <= 2 ? fours : join_halfwords(fours, 10'000);
    output.store(size <= 4 ? eights : join_halves(eights, 100'000'000), signs, flaws, numbers + i);
  }
  return output.any_deferred();
}

// Eight zoned digits, which end at `end` in the field.
class ZonedWord {
 public:
  ZonedWord(const DigitRun& run, size_t end) : zeros_(splat(each_byte(run.zero))) {
    uint64_t own = low_bits(8 * (end - run.start));
    uint64_t sign_digit = 0;
    if (run.signs != nullptr && run.sign_offset >= run.start && run.sign_offset < end &&
        end - run.sign_offset <= kWordBytes) {
      sign_shift_ = 8 * static_cast<int>(end - 1 - run.sign_offset);
      own &= ~(uint64_t{0xFF} << sign_shift_);
      sign_digit = 0xF;
    }
    own_ = splat(own);
    sign_digit_ = splat(sign_digit);
  }

  HWY_INLINE Words convert(Words words, Words signs, Words& flaws) const {
    const Words digits = hn::OrAnd(hn::ShiftLeftSame(hn::And(signs, sign_digit_), sign_shift_),
                                   hn::Xor(words, zeros_), own_);
    const Words above_nine = hn::Or(digits, hn::Add(digits, splat(each_byte(6))));
    flaws = hn::OrAnd(flaws, above_nine, splat(each_byte(0xF0)));
    return join_halves(join_halfwords(join_bytes(digits, 10), 100), 10'000);
  }

 private:
  Words zeros_;
  Words own_;
  Words sign_digit_;
  int sign_shift_ = 0;
};

template <bool kTwoWords>
bool convert_zoned(const DigitRun& run, const uint8_t* base, std::span<const uint32_t> offsets,
                   Output output, int64_t* numbers) {
  static constexpr uint8_t kAllPlus[256] = {};
  const uint8_t* const sign_table = run.signs != nullptr ? run.signs : kAllPlus;
  const size_t end = run.start + run.size;
  const uint8_t* const low_base = base + end - kWordBytes;
  const uint8_t* const sign_base = base + run.sign_offset;
  HWY_ALIGN_MAX WordBlock high_block, low_block, sign_block;
#pragma GCC unroll 4
  for (size_t i = 0, count = offsets.size(); i < count; ++i) {
    const uint8_t* const low = low_base + offsets[i];
    if (kTwoWords) high_block[i] = load_word<std::endian::big>(low - kWordBytes);
    low_block[i] = load_word<std::endian::big>(low);
    sign_block[i] = sign_table[sign_base[offsets[i]]];
  }
  if (kTwoWords) pad_block(high_block, offsets.size());
  pad_block(low_block, offsets.size());
  pad_block(sign_block, offsets.size());

  const WordTag d;
  const ZonedWord low(run, end);
  const ZonedWord high(run, kTwoWords ? end - kWordBytes : end);
  for (size_t i = 0; i < offsets.size(); i += hn::Lanes(d)) {
    const Words signs = hn::Load(d, sign_block + i);
    Words flaws = hn::Zero(d);
    Words magnitudes = low.convert(hn::Load(d, low_block + i), signs, flaws);
    if (kTwoWords) {
      const Words upper = high.convert(hn::Load(d, high_block + i), signs, flaws);
      magnitudes = hn::Add(magnitudes, times_32(upper, 100'000'000));
    }
    output.store(magnitudes, signs, flaws, numbers + i);
  }
  return output.any_deferred();
}

// Writes whole vectors. A run that is not the whole number gives a negative as its magnitude's
// complement, so that a run of zeros keeps the sign. Returns whether any row is kDeferred.
bool convert_run(const DigitRun& run, const Cells& cells, bool is_whole, int64_t* numbers) {
  const auto convert = run.coding == DigitRun::Coding::Packed ? convert_packed
                       : run.size > kWordBytes                ? convert_zoned<true>
                                                              : convert_zoned<false>;
  bool any_deferred = false;
  for (size_t first = 0; first < cells.count(); first += kBlockRows) {
    const auto offsets = block_at(cells.offsets, first);
    any_deferred |= convert(run, cells.base, offsets, Output(is_whole), numbers + first);
  }
  return any_deferred;
}

#else

bool convert_run(const DigitRun&, const Cells& cells, bool, int64_t* numbers) {
  std::fill_n(numbers, cells.count(), kDeferred);
  return true;
}

#endif

}  // namespace cobol_fdw::decode::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cobol_fdw::decode {
namespace {

HWY_EXPORT(convert_run);

// Adds up the runs of numbers that have several, or that are wanted in 128 bits.
template <size_t kRuns, typename Magnitude, typename Number>
bool join_runs(std::span<const DigitRun> runs, const Cells& cells, Number* all_numbers) {
  int64_t parts[kRuns][kBlockRows];
  uint64_t bases[kRuns];
  for (size_t r = 0; r < kRuns; ++r) bases[r] = kPowersOfTen[runs[r].digits];

  bool any_deferred = false;
  for (size_t first = 0; first < cells.count(); first += kBlockRows) {
    Number* const numbers = all_numbers + first;
    const Cells some{cells.base, block_at(cells.offsets, first)};
    bool flawed = false;
    for (size_t r = 0; r < kRuns; ++r) {
      flawed |= HWY_DYNAMIC_DISPATCH(convert_run)(runs[r], some, false, parts[r]);
    }
    for (size_t i = 0; i < some.count(); ++i) {
      Magnitude magnitude = 0;
      int64_t minus = 0;
#pragma GCC unroll 3
      for (size_t r = 0; r < kRuns; ++r) {
        const int64_t complement = parts[r][i] >> 63;
        magnitude = magnitude * bases[r] + static_cast<uint64_t>(parts[r][i] ^ complement);
        minus |= complement;
      }
      numbers[i] = static_cast<Number>((magnitude ^ static_cast<Magnitude>(minus)) + (minus & 1));
      if (sizeof(Number) < sizeof(Magnitude) && magnitude >> 63 != 0) [[unlikely]] {
        numbers[i] = kDeferred;
        any_deferred = true;
      }
    }
    for (size_t r = 0; flawed && r < kRuns; ++r) {
      for (size_t i = 0; i < some.count(); ++i) {
        if (parts[r][i] == kDeferred) numbers[i] = kDeferred;
      }
    }
    any_deferred |= flawed;
  }
  return any_deferred;
}

template <typename Number>
bool join_runs(std::span<const DigitRun> runs, const Cells& cells, Number* numbers) {
  static_assert(kMaxDigits <= 3 * 15);
  if (runs.size() == 1) return join_runs<1, UInt128>(runs, cells, numbers);
  if (runs.size() == 2) return join_runs<2, UInt128>(runs, cells, numbers);
  return join_runs<3, UInt128>(runs, cells, numbers);
}

}  // namespace

bool read_runs(std::span<const DigitRun> runs, const Cells& cells, Values& out) {
  if (out.form == Form::Wide) return join_runs(runs, cells, out.wides.data());
  if (runs.size() == 2 &&
      runs[0].digits + runs[1].digits <= std::numeric_limits<int64_t>::digits10) {
    return join_runs<2, uint64_t>(runs, cells, out.integers.data());
  }
  if (runs.size() > 1) return join_runs(runs, cells, out.integers.data());
  return HWY_DYNAMIC_DISPATCH(convert_run)(runs[0], cells, true, out.integers.data());
}

}  // namespace cobol_fdw::decode
#endif
