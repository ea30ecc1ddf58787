#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/decode/decoder.hpp"
#include "cobol_fdw/records/batch.hpp"
#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::scan {

// The option `widths`: whether a text line's fields are so many bytes or so many characters wide.
// A batch of plain ASCII costs one pass over its bytes, and nothing else.
class LineWidths {
 public:
  // Returns null where widths are in bytes, or every character is one byte.
  static std::unique_ptr<LineWidths> make(const table::Table& table);

  explicit LineWidths(const table::Table& table);

  // The batch may be pointed at copies of its lines, which have the layout's width in characters.
  void load(records::Batch& batch);

  // Whether widths is 'characters' and the batch has a multibyte character. lengths() and byte_at()
  // may be called only if so.
  bool counts_characters() const { return by_characters_ && !wide_.empty(); }

  // The length of each line in characters, without padding.
  std::span<const uint32_t> lengths() const { return lengths_; }

  // The offset in a line of the character at a position, which may be in the padding.
  uint32_t byte_at(size_t record, uint32_t position) const;

  // Whether widths is unset and the batch has a multibyte character. is_doubtful() and explain()
  // may be called only if so.
  bool has_doubts() const { return !by_characters_ && !wide_.empty(); }

  // Whether bytes and characters give a line different fields, and its length in bytes is not a
  // layout's. `layout` is the 01 that is in use, or null if that is not known.
  bool is_doubtful(size_t record, const layout::Item* layout) const;
  decode::Explanation explain(size_t record) const;

 private:
  // A multibyte character.
  struct Wide {
    uint32_t position;  // in characters
    uint32_t excess;    // bytes less characters, up to and including this one
  };

  std::span<const Wide> wide_in(size_t record) const {
    return std::span(wide_).subspan(firsts_[record], firsts_[record + 1] - firsts_[record]);
  }
  uint32_t excess_in(size_t record) const {
    return wide_in(record).empty() ? 0 : wide_in(record).back().excess;
  }
  uint32_t add_line(Bytes line);
  size_t character_size(Bytes bytes);
  void pad(records::Batch& batch);

  const table::Table& table_;
  bool by_characters_;
  IcuConverter converter_;
  bool is_utf8_;
  std::vector<uint32_t> last_fields_;  // by item: where its last field begins
  std::vector<uint32_t> layout_lengths_;

  std::vector<Wide> wide_;
  std::vector<uint32_t> firsts_;  // by record, and one more: its first entry in wide_
  std::vector<uint32_t> lengths_;
  std::vector<uint8_t> padded_;
  std::vector<uint32_t> starts_;
  std::vector<uint64_t> offsets_;
};

}  // namespace cobol_fdw::scan
