#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "cobol_fdw/options/options.hpp"
#include "cobol_fdw/records/batch.hpp"

namespace cobol_fdw::records {

// The part of a file that has yet to be cut into records.
struct Remainder {
  // At least Framing::longest bytes, or else all that is left, with kBufferMargin around them.
  Bytes bytes;
  // These two are false unless Framing::marks_ends is set.
  bool opens_file = false;  // the next record is the first after header_records
  // No more than Framing::longest bytes are left, and the file has no trailer_records. The next
  // record is then the last if it takes them all.
  bool may_close_file = false;
};

// The length of the next record, for the format `computed`. The answer may be more than there is.
// It throws an Error without a context where the record does not tell.
using Measure = std::function<size_t(const Remainder&)>;

// What the copybook says, for a file whose bytes allow more than one framing.
struct Expectations {
  // Whether a record is exactly as long as a layout. It has kBufferMargin around it.
  std::function<bool(Bytes)> has_layout_length;
  bool opens_with_halfword = false;  // a layout begins with a binary number of two bytes
  // The lengths of the fixed layouts that begin with two such numbers, as a descriptor does.
  std::vector<uint32_t> lengths_with_descriptor;
  bool is_all_text = false;  // no field is packed, binary or float
};

// How to cut a file into records.
struct Framing {
  RecordOptions options;
  // This is the length of fixed records, that to which text lines are padded, or the most that
  // `measure` looks at. Longer records are delivered, for the scan to judge.
  uint32_t longest = 0;
  bool ebcdic = true;  // which line ends and spaces the file has
  // Whether the start of a file is plainly ASCII text although `encoding` is unset. It is null
  // where the user has chosen an encoding.
  std::function<bool(const Batch&)> is_unexpected_ascii;
  Measure measure;
  Expectations expected;
  // Whether batches tell a file's first and last records. Each record then waits for the next.
  bool marks_ends = false;
};

inline RecordFormat format_of(const Framing& framing) {
  return framing.options.format.value_or(RecordFormat::Fixed);
}

// Whether records lie end to end and have one length, so that arithmetic finds any of them.
inline bool is_plainly_fixed(const Framing& framing) {
  return format_of(framing) == RecordFormat::Fixed && framing.options.blocked != Blocked::Yes;
}

}  // namespace cobol_fdw::records
