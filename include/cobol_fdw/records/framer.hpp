#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/records/descriptor.hpp"
#include "cobol_fdw/records/framing.hpp"
#include "cobol_fdw/records/record_index.hpp"

namespace cobol_fdw::records {

inline constexpr uint64_t kEndOfFile = UINT64_MAX;

// A boundary between records, with all that is needed to go on from it.
struct Boundary {
  uint64_t offset = 0;
  uint64_t number = 0;
  uint64_t block_left = 0;  // bytes until the next block descriptor
  uint64_t bare_line = 0;   // the bytes of the line before, with its end, if that was a bare LF
};

// What the options leave open, and a file's first bytes have settled. An append must keep to it.
struct Conventions {
  std::optional<DescriptorFormat> blocks = {};
  std::optional<LineEnd> line_end = {};  // none where both LF and CRLF end a line

  bool operator==(const Conventions&) const = default;
};

// Finds the records of one format in memory. It keeps no state and reads nothing.
class Framer {
 public:
  virtual ~Framer() = default;

  // Adds the records that are wholly in the span and begin before `stop`, and moves the boundary
  // past them. Where it throws, the boundary is that before the faulty record. The Error names no
  // file.
  virtual void frame(const BufferSpan& span, uint64_t stop, Boundary& boundary,
                     RecordIndex& index) const = 0;

  // Finds where a record begins in a span from the middle of a file, if the span alone proves it.
  // The file is taken to be sound up to there.
  virtual std::optional<size_t> find_boundary(const BufferSpan& /*span*/) const {
    return std::nullopt;
  }

  virtual Conventions conventions() const { return {}; }
};

std::unique_ptr<Framer> make_fixed_framer(uint32_t length);
std::unique_ptr<Framer> make_fixed_block_framer(uint32_t length, DescriptorFormat blocks);
std::unique_ptr<Framer> make_computed_framer(const Framing& framing);

// How many bytes of the span lie before the offset.
inline size_t bytes_before(const BufferSpan& span, uint64_t offset) {
  return offset < span.offset ? 0 : std::min<uint64_t>(offset - span.offset, span.size);
}

// Whether a descriptor of this size is in the span. Throws where the data ends within it.
bool has_descriptor(const BufferSpan& span, size_t at, size_t size);

// Throws where the data ends at the boundary, but its block does not.
void check_last_block(const BufferSpan& span, const Boundary& boundary);

Error bad_descriptor(std::string message, const BufferSpan& span, size_t at, size_t size);
Error promises_too_much(const BufferSpan& span, size_t at, size_t size);
Error record_too_long();
Error truncated_record(size_t bytes_left);
Error not_whole_records(uint64_t size, uint32_t length);

}  // namespace cobol_fdw::records
