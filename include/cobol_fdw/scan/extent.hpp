#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "cobol_fdw/scan/field_reader.hpp"
#include "cobol_fdw/scan/frame.hpp"

namespace cobol_fdw::scan {

// How far an elastic table reaches in each record of a frame.
class Extent {
 public:
  Extent(Frame& frame, const layout::Item& table);

  // The extents of the tables before this one must be up to date.
  void measure();

  // Whether this table's own counter is a number, but not one that the table or record allows.
  bool is_miscounted(size_t record) const { return verdicts_[record] >= Verdict::OutOfRange; }

  BadValue describe(size_t record) const;

  // The records that have this element, which are listed once for all its fields.
  const Presence& holders_of(uint32_t subscript) const;

  std::vector<uint32_t> counts;
  std::vector<uint32_t> element_sizes;
  std::vector<uint32_t> shifts;  // how much earlier what follows the table starts
  // The table, this or another, whose counter makes all that meaningless; usually null.
  std::vector<const Extent*> culprits;
  bool is_sound = true;  // no record has a culprit

 private:
  enum class Verdict : uint8_t { Good, Invalid, Blank, OutOfRange, PastEnd };

  struct Holders {
    Presence presence;
    bool is_current = false;
  };

  void count_from_counter(const Extent* before);
  void count_from_length(const Extent* before);
  uint32_t position(const Extent* before, size_t record) const {
    return table_.offset - (before != nullptr ? before->shifts[record] : 0);
  }

  Frame& frame_;
  const layout::Item& table_;
  std::optional<FieldReader> counter_;
  bool is_outermost_ = true;  // no table with DEPENDING ON is around it
  std::vector<Verdict> verdicts_;
  mutable std::map<uint32_t, Holders> holders_;  // by subscript
};

}  // namespace cobol_fdw::scan
