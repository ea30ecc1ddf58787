#pragma once

#include <cstddef>

namespace cobol_fdw {

// Input past these limits is refused with ErrorKind::LimitExceeded.
inline constexpr size_t kMaxCopybookBytes = size_t{8} << 20;  // after COPY and REPLACING
inline constexpr size_t kMaxCopybookEntries = 200'000;
inline constexpr size_t kMaxCopyDepth = 16;
inline constexpr size_t kMaxConditionDepth = 64;
inline constexpr size_t kMaxRecordBytes = size_t{16} << 20;

// The most digits in a number, P positions included.
inline constexpr int kMaxDigits = 38;

}  // namespace cobol_fdw
