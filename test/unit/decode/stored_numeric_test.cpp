#include "cobol_fdw/decode/stored_numeric.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <random>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/decode/words.hpp"
#include "test/unit/decode/instruction_sets.hpp"

namespace cobol_fdw::decode {
namespace {

std::string hex_at(const char* numeric) {
  const size_t size = static_cast<uint8_t>(numeric[0]) >> kSizeShift;
  return to_hex(as_bytes({numeric, size}));
}

std::string stored(const NumericFormat& format, Int128 number) {
  char numeric[kMaxNumericBytes];
  write_numeric(format, number, numeric);
  return hex_at(numeric);
}

// Returns whether a kernel took the block.
template <typename Number>
bool expect_as_reference(const NumericFormat& format, const std::vector<Number>& numbers) {
  std::vector<char> room((numbers.size() + kMaxLanes) * kMaxNumericBytes);
  const size_t distance = write_numeric_block(format, std::span(numbers), room.data());
  for (size_t i = 0; distance > 0 && i < numbers.size(); ++i) {
    EXPECT_EQ(hex_at(&room[i * distance]), stored(format, numbers[i])) << to_string({numbers[i]});
  }
  return distance > 0;
}

TEST(StoredNumeric, HasASizeAHeaderAndDigits) {
  EXPECT_EQ(stored({2, 2}, 0), "180000000081");
  EXPECT_EQ(stored({2, 2}, -1234567), "3000000001A1010029092C1A");  // 1, 2345, 6700
  EXPECT_EQ(stored({0, 0}, 500'000'000), "2000000002800500");
  EXPECT_EQ(stored({5, 5}, 1), "20000000FE82E803");
  EXPECT_EQ(stored({1, 64}, -5), "280000004040FFFF8813");
}

TEST(StoredNumeric, EveryKernelAgreesWithTheReference) {
  std::mt19937_64 random(4);
  for_each_instruction_set([&](bool has_kernels) {
    for (int scale = 0; scale < 8; ++scale) {
      for (int digits = 1; digits <= kMaxDigits; ++digits) {
        const Int128 limit = kPowersOfTen[digits];
        std::vector<Int128> numbers = {0, limit - 1, 1 - limit, limit / 10, -limit / 10};
        for (size_t i = random() % 40; i > 0; --i) {
          const Int128 step = kPowersOfTen[random() % digits];
          const auto any = static_cast<Int128>((UInt128{random()} << 64 | random()) % limit);
          numbers.push_back((random() % 2 == 0 ? any % step : any - any % step) * (i % 2 ? 1 : -1));
        }
        const bool is_taken = expect_as_reference({scale, scale}, numbers);
        EXPECT_TRUE(is_taken || digits > 28 || !has_kernels);
        if (digits > std::numeric_limits<int64_t>::digits10) continue;
        expect_as_reference({scale, scale}, std::vector<int64_t>(numbers.begin(), numbers.end()));
      }
      expect_as_reference<int64_t>({scale, 63}, {INT64_MIN, INT64_MAX});
    }
  });
}

}  // namespace
}  // namespace cobol_fdw::decode
