#include "cobol_fdw/scan/fields/line_widths.hpp"

#include <unicode/utf8.h>

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/scan/expectations.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::CodePage;
using layout::Item;

// The loop has no early exit, so that it is vectorized.
bool is_ascii(Bytes bytes) {
  uint8_t seen = 0;
  for (const uint8_t byte : bytes) seen |= byte;
  return seen < decode::CodePage::kNotAscii;
}

// The lines of a batch lie in order, with only line ends or padding between them.
bool is_ascii(const records::Batch& batch) {
  const size_t end = batch.starts.back() + batch.lengths.back();
  return is_ascii({batch.base + batch.starts.front(), batch.base + end});
}

// Children come after their parents, so one pass from the end is enough.
std::vector<uint32_t> last_fields_of(const layout::Layout& layout) {
  std::vector<uint32_t> starts(layout.items().size());
  for (size_t id = starts.size(); id-- > 0;) {
    const Item& item = layout.items()[id];
    uint32_t start = item.offset;
    for (const Item* child : item.children) start = std::max(start, starts[child->id]);
    starts[id] = start + item.total_size() - std::min(item.field.size, item.total_size());
  }
  return starts;
}

}  // namespace

std::unique_ptr<LineWidths> LineWidths::make(const table::Table& table) {
  const TableOptions& options = table.options();
  if (options.record_format() != RecordFormat::Text || options.records.widths == Widths::Bytes) {
    return nullptr;
  }
  const CodePage& page = CodePage::named(options.encoding());
  return page.kind == CodePage::Kind::MultiByte ? std::make_unique<LineWidths>(table) : nullptr;
}

LineWidths::LineWidths(const table::Table& table)
    : table_(table),
      by_characters_(table.options().records.widths == Widths::Characters),
      converter_(open_converter(table.options().encoding())),
      is_utf8_(ucnv_getType(converter_.get()) == UCNV_UTF8),
      last_fields_(last_fields_of(table.layout())),
      layout_lengths_(lengths_of(table.layout().root())) {}

void LineWidths::load(records::Batch& batch) {
  wide_.clear();
  if (batch.size() == 0 || is_ascii(batch)) return;
  firsts_.assign(1, 0);
  lengths_.clear();
  for (size_t record = 0; record < batch.size(); ++record) {
    lengths_.push_back(add_line(batch.record(record)));
    firsts_.push_back(wide_.size());
  }
  if (counts_characters() && batch.padded_to > 0) pad(batch);
}

// Returns the line's length in characters.
uint32_t LineWidths::add_line(Bytes line) {
  uint32_t excess = 0;
  for (size_t at = is_ascii(line) ? line.size() : 0; at < line.size();) {
    const size_t size =
        line[at] < decode::CodePage::kNotAscii ? 1 : character_size(line.subspan(at));
    if (size > 1) {
      const auto position = static_cast<uint32_t>(at - excess);
      excess += size - 1;
      wide_.push_back({position, excess});
    }
    at += size;
  }
  return line.size() - excess;
}

// A byte that begins no character takes one position, and makes its own field a bad value.
size_t LineWidths::character_size(Bytes bytes) {
  if (is_utf8_) {
    int32_t size = 0;
    UChar32 character = 0;
    U8_NEXT(bytes.data(), size, static_cast<int32_t>(bytes.size()), character);
    return character < 0 ? 1 : size;
  }
  const std::string_view text = as_text(bytes);
  const char* next = text.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_resetToUnicode(converter_.get());
  ucnv_getNextUChar(converter_.get(), &next, text.data() + text.size(), &status);
  return U_FAILURE(status) ? 1 : std::max<size_t>(next - text.data(), 1);
}

// The reader pads lines to the layout's width in bytes, which leaves them short of characters.
void LineWidths::pad(records::Batch& batch) {
  const auto is_short = [&](uint32_t length) { return length < batch.padded_to; };
  if (std::ranges::none_of(lengths_, is_short)) return;

  std::vector<uint32_t> starts;
  std::vector<uint64_t> offsets;
  size_t size = 0;
  for (size_t record = 0; record < batch.size(); ++record) {
    starts.push_back(size);
    offsets.push_back(batch.offset(record));
    size += std::max(lengths_[record], batch.padded_to) + excess_in(record);
  }
  std::vector<uint8_t> padded(size + 2 * kBufferMargin, ' ');
  for (size_t record = 0; record < batch.size(); ++record) {
    std::ranges::copy(batch.record(record), &padded[kBufferMargin + starts[record]]);
  }
  // The batch may have been one of these copies itself.
  padded_ = std::move(padded);
  batch.base = &padded_[kBufferMargin];
  batch.starts = starts_ = std::move(starts);
  batch.offsets = offsets_ = std::move(offsets);
}

uint32_t LineWidths::byte_at(size_t record, uint32_t position) const {
  const std::span<const Wide> wide = wide_in(record);
  const auto after = std::ranges::lower_bound(wide, position, {}, &Wide::position);
  return after == wide.begin() ? position : position + std::prev(after)->excess;
}

bool LineWidths::is_doubtful(size_t record, const Item* layout) const {
  if (wide_in(record).empty()) return false;
  const Item& item = layout != nullptr ? *layout : table_.layout().root();
  const uint32_t bytes = lengths_[record] + excess_in(record);
  if (bytes == table_.options().records.length) return false;
  if (layout != nullptr ? std::ranges::binary_search(lengths_of(item), bytes)
                        : std::ranges::binary_search(layout_lengths_, bytes)) {
    return false;
  }
  // Within the last field, counting bytes would cut the text where it runs past the layout.
  const uint32_t first = wide_in(record).front().position;
  return first < last_fields_[item.id] || (first < item.field.size && bytes > item.field.size);
}

decode::Explanation LineWidths::explain(size_t record) const {
  return {ErrorKind::InvalidValue, "line with multibyte characters of doubtful width",
          concat("It has ", count_of(lengths_[record], "character"), " in ",
                 count_of(lengths_[record] + excess_in(record), "byte"),
                 ", and its fields differ by which of these the copybook counts."),
          "Set the option widths to 'characters' if the file was converted from a code page of "
          "single bytes, or to 'bytes' if it was written in this encoding."};
}

}  // namespace cobol_fdw::scan
