#pragma once

#include "cobol_fdw/copybook/entry.hpp"

// The level numbers that have a meaning of their own.
namespace cobol_fdw::copybook {

inline constexpr int kRecordLevel = 1;
inline constexpr int kDeepestLevel = 49;
inline constexpr int kRenamesLevel = 66;
inline constexpr int kLoneLevel = 77;
inline constexpr int kConstantLevel = 78;
inline constexpr int kConditionLevel = 88;

// Whether an entry is part of no other.
inline bool is_outermost(const Entry& entry) {
  return entry.level == kRecordLevel || entry.level == kLoneLevel;
}

// Whether an entry only gives a name to the bytes or values of others.
inline bool is_alias(const Entry& entry) {
  return entry.level == kRenamesLevel || entry.level == kConditionLevel;
}

}  // namespace cobol_fdw::copybook
