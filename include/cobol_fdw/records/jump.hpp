#pragma once

#include "cobol_fdw/records/file_reader.hpp"

// A slice of a file whose records vary in length need not read all that precedes it. This shortcut
// makes the last of eight slices take an eighth of the time.
namespace cobol_fdw::records {

struct Jump {
  Boundary from;
  uint64_t to;
};

// Moves a reader that is reading in order to a proven boundary shortly before its slice's part, if
// that is far ahead. Where no boundary can be proven, the reader goes on from where it was.
std::optional<Jump> jump_towards(const FilePart& part, FileReader& reader);

// Counts the records that a jump passed over, with a reader that has just been opened.
uint64_t count_records(const Jump& jump, FileReader& reader);

}  // namespace cobol_fdw::records
