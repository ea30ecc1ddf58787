#pragma once

#include <cstdint>
#include <span>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/records/record_number.hpp"

namespace cobol_fdw::records {

inline constexpr size_t kMaxBatchRecords = 1024;

// Consecutive records of one file, valid until the reader is next called. Only the data of a record
// is here, with its segments joined; descriptors and line ends are not part of it.
struct Batch {
  // From every start, kBufferMargin bytes back and kBufferMargin bytes past the record can be read.
  const uint8_t* base = nullptr;
  std::span<const uint32_t> starts;
  std::span<const uint32_t> lengths;
  uint32_t shortest = 0;   // no length is below this
  uint32_t longest = 0;    // or above this
  uint32_t padded_to = 0;  // a shorter record is followed by spaces up to this length: text lines

  size_t file = 0;  // its index in the scan's list
  RecordNumber first_number;
  // A record's first data byte is at first_offset + start in the decompressed file, unless records
  // had to be moved, in which case `offsets` has each one's.
  uint64_t first_offset = 0;
  std::span<const uint64_t> offsets;

  // Records of another slice, delivered only because they may be parents of this one's.
  bool is_context = false;

  // Whether the first record is its file's first after header_records, and whether the last record
  // is its last before trailer_records. Both are false unless Framing::marks_ends is set.
  bool opens_file = false;
  bool closes_file = false;

  size_t size() const { return starts.size(); }
  Bytes record(size_t i) const { return {base + starts[i], lengths[i]}; }
  uint64_t offset(size_t i) const {
    return offsets.empty() ? first_offset + starts[i] : offsets[i];
  }
};

}  // namespace cobol_fdw::records
