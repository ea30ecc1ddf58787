#include "cobol_fdw/scan/ascii.hpp"

#include <algorithm>

namespace cobol_fdw::scan {
namespace {

using layout::FieldKind;

constexpr size_t kBytesPerRecord = 4096;
constexpr size_t kRecords = 64;

// Which of a record's first bytes are characters in the table's encoding, in every view.
std::vector<bool> character_positions(const table::Table& table) {
  std::vector<bool> is_character(kBytesPerRecord);
  const auto mark = [&](const layout::Item& item, bool value) {
    if (item.slides_with != nullptr || item.offset >= kBytesPerRecord) return;
    const size_t size = std::min<size_t>(item.field.size, kBytesPerRecord - item.offset);
    std::fill_n(is_character.begin() + item.offset, size, value);
  };
  for (const bool value : {true, false}) {
    for (const layout::Item& item : table.layout().items()) {
      if (item.role != layout::Role::Elementary || !item.in_record) continue;
      const FieldKind kind = item.field.kind;
      const bool is_display =
          kind == FieldKind::Text || kind == FieldKind::Zoned || kind == FieldKind::Edited;
      if ((is_display && !item.field.national) == value) mark(item, value);
    }
  }
  for (const table::Column& column : table.columns()) {
    const ValueOptions& options = column.options.values;
    const bool reads_another_way = options.encoding != table.options().encoding() ||
                                   options.as_hex || column.type.kind == layout::TypeKind::Bytea ||
                                   (column.options.picture && column.field.kind != FieldKind::Text);
    if (column.is_metadata() || !reads_another_way) continue;
    const layout::Item& item = *column.origin.address.item;
    if (item.role == layout::Role::Elementary) mark(item, false);
  }
  return is_character;
}

// Printable in ASCII, but in EBCDIC a control character or an accented letter.
bool speaks_for_ascii(uint8_t byte) {
  const uint8_t low = byte & 0x0F;
  return (byte >= 0x20 && byte < 0x40) || (byte > 0x40 && byte < 0x7A && low >= 1 && low <= 9 &&
                                           byte != 0x61);  // which is EBCDIC's slash
}

bool speaks_against_ascii(uint8_t byte) {
  const bool is_control = byte > 0 && byte < 0x20 && byte != '\t' && byte != '\n' && byte != '\r';
  return byte == 0x40 || byte > 0x7F || is_control;
}

}  // namespace

bool looks_like_ascii(const table::Table& table, const records::Batch& batch) {
  const std::vector<bool> is_character = character_positions(table);
  size_t in_favor = 0;
  size_t against = 0;
  for (size_t i = 0; i < std::min(batch.size(), kRecords); ++i) {
    const Bytes record = batch.record(i);
    for (size_t at = 0; at < std::min(record.size(), kBytesPerRecord); ++at) {
      if (!is_character[at]) continue;
      in_favor += speaks_for_ascii(record[at]);
      against += speaks_against_ascii(record[at]);
    }
  }
  // Accented letters and the "@" of addresses count against, so a few are allowed.
  return in_favor >= 3 && in_favor >= 3 * against;
}

}  // namespace cobol_fdw::scan
