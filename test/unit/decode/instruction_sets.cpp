// Highway falls back in silence when it is held to a set that was not built. This file is built for
// the same sets as the kernels, so it can ask where dispatch leads.

#include "test/unit/decode/instruction_sets.hpp"

#include <gtest/gtest.h>

#include "cobol_fdw/decode/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "test/unit/decode/instruction_sets.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cobol_fdw::decode::HWY_NAMESPACE {

int64_t reached_target() {
  return HWY_TARGET;
}

bool has_kernels() {
  return COBOL_FDW_HAS_KERNELS;
}

}  // namespace cobol_fdw::decode::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cobol_fdw::decode {

HWY_EXPORT(reached_target);
HWY_EXPORT(has_kernels);

void for_each_instruction_set(const std::function<void(bool)>& test) {
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  EXPECT_FALSE(targets.empty());
  for (const int64_t target : targets) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(HWY_DYNAMIC_DISPATCH(reached_target)(), target);
    test(HWY_DYNAMIC_DISPATCH(has_kernels)());
  }
  hwy::SetSupportedTargetsForTest(0);
}

// Whatever this CPU is, it can pretend to have every set, since reached_target needs none.
TEST(InstructionSets, ACpuWithWiderVectorsGetsTheBestSetThatIsBuilt) {
  hwy::SetSupportedTargetsForTest(HWY_TARGETS | HWY_DISABLED_TARGETS);
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  const int64_t reached = HWY_DYNAMIC_DISPATCH(reached_target)();
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_EQ(reached, targets.front());
  for (const int64_t target : targets) EXPECT_EQ(target & HWY_DISABLED_TARGETS, 0);
}

}  // namespace cobol_fdw::decode
#endif
