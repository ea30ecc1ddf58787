#pragma once

#include <cstdint>
#include <memory>

#include "cobol_fdw/records/framing.hpp"
#include "cobol_fdw/records/input.hpp"
#include "cobol_fdw/records/shared_cursor.hpp"

namespace cobol_fdw::records {

// Reads records, with at most one file open and in memory that does not grow with the input. It
// opens nothing before the first call, and holds nothing after the last. Counting UnreadRecords
// opens their file once more, for that while.
class Reader {
 public:
  virtual ~Reader() = default;

  // The next batch, which is never empty, or null at the end. Records before a framing error are
  // delivered first, except that a fixed file of the wrong size is refused when it is opened.
  virtual const Batch* next() = 0;

  // Passes over the rest and counts its records. Those of plain fixed files are not read.
  virtual uint64_t count_remaining() = 0;

  // The bytes taken from storage or jumped over so far, before decompression, and the
  // bytes that a serial scan of this slice takes in all (0 if that is unknown).
  virtual uint64_t bytes_read() const = 0;
  virtual uint64_t bytes_total() const = 0;
};

// Readers given the same input and cursor deliver each record to exactly one of them.
std::unique_ptr<Reader> open_reader(Input input, Framing framing, SharedCursor* cursor = nullptr);

// Reads only the ranges that the assigner gives it.
std::unique_ptr<Reader> open_assigned_reader(Input input, Framing framing,
                                             std::unique_ptr<Assigner> assigner);

// Frames bytes in memory as if they were a file or, unless is_whole, the start of one.
std::unique_ptr<Reader> open_head_reader(storage::Head head, Framing framing);

}  // namespace cobol_fdw::records
