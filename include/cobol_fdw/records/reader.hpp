#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/options/options.hpp"
#include "cobol_fdw/records/batch.hpp"
#include "cobol_fdw/records/files.hpp"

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
  // Of the layouts that have one length and begin with two such numbers, as a descriptor does.
  std::vector<uint32_t> lengths_with_descriptor;
  bool is_all_text = false;  // no field is packed, binary or float
};

// How to cut a file into records.
struct Framing {
  RecordOptions options;
  // Of fixed records, the length; of text lines, that to which they are padded; of computed ones,
  // the most that `measure` looks at. Longer records are delivered, for the scan to judge.
  uint32_t longest = 0;
  bool ebcdic = true;  // which line ends and spaces the file has
  // Whether the start of a file is plainly ASCII text although `encoding` is unset. Unset where
  // the user has chosen an encoding.
  std::function<bool(const Batch&)> is_unexpected_ascii;
  Measure measure;
  Expectations expected;
  // Whether batches tell a file's first and last records. Each record then waits for the next.
  bool marks_ends = false;
};

struct Input {
  Directory directory;
  std::vector<DataFile> files;
  std::optional<std::string> program;  // instead of files; its batches are of file 0
  std::optional<Compression> compression;
  Slice slice;
  // Each record needs those before it in its file, for `parent`. A file is then read by one
  // process, in order, and what precedes a slice's records is delivered as context.
  bool needs_history = false;
  std::string pattern;  // that from which `files` were listed
};

// The progress of a parallel scan: plain data in memory that its processes share, and a lock.
class SharedCursor {
 public:
  virtual ~SharedCursor() = default;

  static size_t state_size();
  static void initialize(void* state);

  virtual void* state() = 0;
  virtual void lock() = 0;
  virtual void unlock() noexcept = 0;

  // Waits until the condition holds. Whoever makes it hold calls wake_others().
  virtual void wait_until(const std::function<bool()>& holds) {
    while (!holds()) check_interrupts();
  }
  virtual void wake_others() {}
};

// Reads records, with at most one data file open and in memory that does not grow with the input.
// It opens nothing before the first call, and holds nothing after the last. Counting a Gap opens
// its file once more, for that while.
class Reader {
 public:
  virtual ~Reader() = default;

  // The next batch, which is never empty, or null at the end. Records before a framing error are
  // delivered first, except that a fixed file of the wrong size is refused when it is opened.
  virtual const Batch* next() = 0;

  // Passes over the rest and counts its records. Those of plain fixed files are not read.
  virtual uint64_t count_remaining() = 0;

  // Bytes taken from files or the program so far, or leapt over, before decompression, and the
  // bytes that a serial scan of this slice takes in all (0 if that is unknown).
  virtual uint64_t bytes_read() const = 0;
  virtual uint64_t bytes_total() const = 0;
};

// Readers given the same input and cursor deliver each record to exactly one of them.
std::unique_ptr<Reader> open_reader(Input input, Framing framing, SharedCursor* cursor = nullptr);

// For ANALYZE: where every file is plain and fixed, a reader of about `wanted` records chosen at
// random, and the number that the slice has in all. Otherwise nothing.
struct Sample {
  std::unique_ptr<Reader> reader;
  uint64_t population = 0;
};
std::optional<Sample> open_sample(const Input& input, const Framing& framing, uint64_t wanted,
                                  uint64_t seed);

// What a file is compressed with: the option if it is set, or else what the name's ending says.
Compression compression_of(const std::string& name, std::optional<Compression> option);

// The first bytes of the first file or of the program's output, decompressed, for cobol_probe.
struct Head {
  std::string bytes;
  bool is_whole = false;
  std::optional<uint64_t> size;  // of the whole, where it is known
};
Head read_head(const Input& input, size_t most);

// Frames bytes in memory as if they were a file or, unless is_whole, the start of one.
std::unique_ptr<Reader> open_head_reader(Head head, Framing framing);

}  // namespace cobol_fdw::records
