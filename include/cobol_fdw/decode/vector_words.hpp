// Vectors of 64-bit words, which all kernels work on. Highway compiles a kernel's file once for
// each instruction set, so this guard lets the header in once for each. Include it after Highway's
// own.
#if defined(COBOL_FDW_VECTOR_WORDS) == defined(HWY_TARGET_TOGGLE)
#ifdef COBOL_FDW_VECTOR_WORDS
#undef COBOL_FDW_VECTOR_WORDS
#else
#define COBOL_FDW_VECTOR_WORDS
#endif

#if COBOL_FDW_HAS_KERNELS

HWY_BEFORE_NAMESPACE();
namespace cobol_fdw::decode::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::CappedTag<uint64_t, kMaxLanes>;
using Words = hn::Vec<WordTag>;

HWY_INLINE Words splat(uint64_t word) {
  return hn::Set(WordTag(), word);
}

// Multiplies the low 32 bits of each word.
HWY_INLINE Words times_32(Words words, uint32_t factor) {
  const hn::Repartition<uint32_t, WordTag> d;
  return hn::MulEven(hn::BitCast(d, words), hn::Set(d, factor));
}

}  // namespace cobol_fdw::decode::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
