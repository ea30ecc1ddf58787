#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/records/descriptor.hpp"
#include "cobol_fdw/records/reader.hpp"
#include "cobol_fdw/records/record_index.hpp"

namespace cobol_fdw::records {

inline constexpr uint64_t kEndOfFile = UINT64_MAX;

// A boundary between records, with all that is needed to go on from it.
struct Position {
  uint64_t offset = 0;
  uint64_t number = 0;
  uint64_t block_left = 0;  // bytes until the next block descriptor
  uint64_t bare_line = 0;   // the bytes of the line before, with its end, if that was a bare LF
};

// Finds the records of one format in memory. It keeps no state and reads nothing.
class Framer {
 public:
  virtual ~Framer() = default;

  // Adds the records that are wholly in view and begin before `stop`, and moves the position past
  // them. Where it throws, the position is that of the faulty record; the Error names no file.
  virtual void frame(const BufferSpan& view, uint64_t stop, Position& position,
                     RecordIndex& run) const = 0;

  // Where in a view from the middle of a file a record begins, if the view alone proves that it
  // does, for a file that is sound up to there.
  virtual std::optional<size_t> find_boundary(const BufferSpan& /*view*/) const {
    return std::nullopt;
  }
};

std::unique_ptr<Framer> make_fixed_framer(uint32_t length);
std::unique_ptr<Framer> make_fixed_block_framer(uint32_t length, DescriptorFormat blocks);
std::unique_ptr<Framer> make_variable_framer(DescriptorFormat records,
                                             std::optional<DescriptorFormat> blocks);
// `seems_cr` is whether the file's start has carriage returns and no other line end.
std::unique_ptr<Framer> make_text_framer(const Framing& framing, bool seems_cr);
std::unique_ptr<Framer> make_computed_framer(const Framing& framing);

inline RecordFormat format_of(const Framing& framing) {
  return framing.options.format.value_or(RecordFormat::Fixed);
}

// Whether records lie end to end and have one length, so that arithmetic finds any of them.
inline bool is_plainly_fixed(const Framing& framing) {
  return format_of(framing) == RecordFormat::Fixed && framing.options.blocked != Blocked::Yes;
}

// How many bytes of the view lie before the offset.
inline size_t bytes_before(const BufferSpan& view, uint64_t offset) {
  return offset < view.offset ? 0 : std::min<uint64_t>(offset - view.offset, view.size);
}

// In EBCDIC, NL counts as one.
bool has_line_feed(Bytes bytes, bool ebcdic);

// Whether a descriptor of this size is in view. Throws where the data ends within it.
bool has_descriptor(const BufferSpan& view, size_t at, size_t size);

// Throws where the data ends at the position, but its block does not.
void check_last_block(const BufferSpan& view, const Position& position);

Error bad_descriptor(std::string message, const BufferSpan& view, size_t at, size_t size);
Error promises_too_much(const BufferSpan& view, size_t at, size_t size);
Error record_too_long();
Error truncated_record(size_t bytes_left);
Error not_whole_records(uint64_t size, uint32_t length);

}  // namespace cobol_fdw::records
