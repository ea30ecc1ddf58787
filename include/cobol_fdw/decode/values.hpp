#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/base/decimal.hpp"

namespace cobol_fdw::decode {

// Where one field lies in each row of a batch. kBufferMargin bytes around each can be read.
struct Cells {
  const uint8_t* base = nullptr;
  std::span<const uint32_t> offsets;
  // For text and raw fields whose cells may be shorter than the field; otherwise empty.
  std::span<const uint32_t> sizes = {};

  size_t count() const { return offsets.size(); }
  Bytes at(size_t row, size_t field_size) const {
    return {base + offsets[row], sizes.empty() ? field_size : sizes[row]};
  }
};

enum class Status : uint8_t {
  Ok,
  Null,
  // All the rest are faults. Decoders find those from here to BadDate.
  Malformed,   // no value of the field's kind
  Unmapped,    // a byte that is no character of the encoding
  OutOfRange,  // too large for the column
  Inexact,     // the column would round it
  TooLong,     // more characters than the column takes
  BadDate,
  // scan/ and pg/ find the faults from here on.
  CutShort,        // the record ends inside the field
  BadLength,       // the length of a VARCHAR is out of range
  BadCounter,      // the field's place depends on a counter that is wrong
  Untranslatable,  // a character that the database's encoding lacks
  Rejected,        // by the input function of the column's type
};

inline bool is_fault(Status status) {
  return status > Status::Null;
}

enum class Form {
  // Exact numbers, as multiples of 10^-scale. Dates are days, and timestamps microseconds, since
  // 2000-01-01; times are microseconds since midnight; booleans are 0 or 1.
  Integer,
  Wide,    // exact numbers that may need more than 64 bits
  Float,   // a real is widened
  Text,    // text and bytes
  Opaque,  // a word in `integers` that only the server understands
};

// Each text is preceded by this many spare bytes, aligned to their size, which can take the
// server's header so that the text need not be copied.
inline constexpr size_t kTextHeaderSize = 4;

// In the header of a text or a numeric, the size has two flag bits below it.
inline constexpr int kSizeShift = 2;
static_assert(std::endian::native == std::endian::little);

// Where the text goes that follows one ending here.
inline size_t next_text_offset(size_t end) {
  return (end + 2 * kTextHeaderSize - 1) / kTextHeaderSize * kTextHeaderSize;
}

struct TextSpan {
  uint32_t offset = 0;  // in Values::heap
  uint32_t size = 0;
};

// One column of a batch. The vectors only ever grow, so they may be longer than `count`.
struct Values {
  Form form = Form::Integer;
  int scale = 0;  // never negative
  size_t count = 0;
  bool all_ok = true;        // if set, every status is Ok; if not, some may not be
  bool all_ascii = true;     // likewise, for the bytes of texts
  bool has_headers = false;  // if set, each text that is Ok has its header already
  std::vector<Status> status;

  // Only the vector for `form` is filled. Where the status is not Ok, a number is 0 and a text is
  // empty.
  std::vector<int64_t> integers;
  std::vector<Int128> wides;
  std::vector<double> floats;
  std::vector<TextSpan> texts;

  std::vector<char> heap;  // kBufferMargin bytes can be read after each text
  size_t heap_used = 0;

  // Makes room for a batch whose statuses are all Ok and whose values are still to be set.
  void reset(Form new_form, size_t new_count, int new_scale = 0);

  // Gives a row a status other than Ok, and clears its value.
  void mark(size_t row, Status new_status);

  // Copies a text, which must not lie in this heap, to the heap's end.
  void set_text(size_t row, std::string_view text);

  // These make a text in place: the first gives room for it, and the second takes its true size.
  char* begin_text(size_t most_bytes) {
    const size_t offset = next_text_offset(heap_used);
    if (offset + most_bytes + kBufferMargin > heap.size()) grow_heap(offset + most_bytes);
    return heap.data() + offset;
  }
  void end_text(size_t row, size_t size) {
    const size_t offset = next_text_offset(heap_used);
    texts[row] = {static_cast<uint32_t>(offset), static_cast<uint32_t>(size)};
    heap_used = offset + size;
    has_headers = false;
    assert(heap_used + kBufferMargin <= heap.size());
  }

  // Makes the heap at least this long, and its margin longer still.
  void grow_heap(size_t size);

  std::string_view text(size_t row) const {
    return {heap.data() + texts[row].offset, texts[row].size};
  }

  Decimal decimal(size_t row) const {
    return {form == Form::Wide ? wides[row] : integers[row], scale};
  }
};

}  // namespace cobol_fdw::decode
