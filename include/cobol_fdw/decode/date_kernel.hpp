#pragma once

#include <array>

#include "cobol_fdw/decode/date_format.hpp"
#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/field.hpp"

namespace cobol_fdw::decode {

// Converts the usual dates and times of one format, a part at a time for a block of rows. It leaves
// to the scalar reference those that lack a leading zero, are leap days, or may not be valid.
class DateKernel {
 public:
  // Nothing if no value of the format is usual. The values will come in `form`. A number stands for
  // its digits, with zeros before them up to `least_digits`.
  static std::optional<DateKernel> of(const DateFormat& format, layout::TypeKind kind,
                                      std::optional<int> first_year, Form form,
                                      size_t least_digits);

  // Sets the rows of `out`, but for those that it adds to `deferred`.
  void convert(const Values& fields, Values& out, std::vector<uint32_t>& deferred) const;

 private:
  struct Block;

  void split_numbers(std::span<const int64_t> numbers, Block& block) const;
  void split_texts(const Values& texts, size_t first, Block& block) const;
  void count_days(Block& block, int64_t* out) const;
  void add_times(Block& block, int64_t* out) const;

  DateFormat format_;
  layout::TypeKind kind_ = layout::TypeKind::Date;
  size_t width_ = 0;
  uint64_t least_number_ = 0;
  std::array<uint16_t, 100> full_years_{};  // 0 where two digits stand for none
};

}  // namespace cobol_fdw::decode
