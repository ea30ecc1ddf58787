#include "cobol_fdw/scan/expectations.hpp"

#include <algorithm>
#include <memory>

#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::scan {
namespace {

using layout::FieldKind;
using layout::Item;

constexpr uint32_t kHalfword = 2;

void add_lengths(const Item& item, std::vector<uint32_t>& lengths) {
  if (item.parent != nullptr) lengths.push_back(item.offset + item.total_size());
  if (item.has_occurs() || item.children.empty()) return;
  for (const Item* view : item.children.back()->storage->views) add_lengths(*view, lengths);
}

// Whether some view of an item has a binary halfword at an offset.
bool has_halfword_at(const Item& item, uint32_t offset) {
  if (item.offset > offset) return false;
  if (item.role == layout::Role::Elementary) {
    const FieldKind kind = item.field.kind;
    return (kind == FieldKind::Binary || kind == FieldKind::Raw) && item.field.size == kHalfword &&
           (offset - item.offset) % kHalfword == 0 && offset < item.offset + item.total_size();
  }
  return std::ranges::any_of(item.children,
                             [&](const Item* child) { return has_halfword_at(*child, offset); });
}

bool has_one_length(const Item& item) {
  return !item.has_depending_on() && !item.size_varies() &&
         std::ranges::all_of(item.children,
                             [](const Item* child) { return has_one_length(*child); });
}

// Whether a record is as long as a layout, or as its own counters and lengths make it.
class LengthTest {
 public:
  explicit LengthTest(const table::Table& table)
      : table_(table), lengths_(lengths_of(table.layout().root())) {}

  bool operator()(Bytes record) {
    if (std::ranges::binary_search(lengths_, record.size())) return true;
    try {
      if (!measure_) measure_ = make_measure(table_);
      return measure_({record}) == record.size();
    } catch (const Error&) {
      return false;
    }
  }

 private:
  const table::Table& table_;
  std::vector<uint32_t> lengths_;
  records::Measure measure_;  // few files raise the question, so it is made on demand
};

}  // namespace

std::vector<uint32_t> lengths_of(const Item& item) {
  std::vector<uint32_t> lengths;
  add_lengths(item, lengths);
  std::ranges::sort(lengths);
  lengths.erase(std::unique(lengths.begin(), lengths.end()), lengths.end());
  return lengths;
}

const Item* find_opaque_field(const layout::Layout& layout) {
  const auto found = std::ranges::find_if(layout.items(), [](const Item& item) {
    const FieldKind kind = item.field.kind;
    return item.role == layout::Role::Elementary && item.in_record &&
           (kind == FieldKind::Packed || kind == FieldKind::UnsignedPacked ||
            kind == FieldKind::Binary || kind == FieldKind::Float || kind == FieldKind::Raw);
  });
  return found == layout.items().end() ? nullptr : &*found;
}

records::Expectations expectations_of(const table::Table& table) {
  records::Expectations expected;
  const RecordFormat format = table.options().record_format();
  if (format == RecordFormat::Fixed) {
    expected.is_all_text = find_opaque_field(table.layout()) == nullptr;
  }
  if (format != RecordFormat::Variable) return expected;

  expected.has_layout_length = LengthTest(table);
  for (const Item* record : table.layout().root().children) {
    if (!has_halfword_at(*record, 0)) continue;
    expected.opens_with_halfword = true;
    if (!has_halfword_at(*record, kHalfword) || !has_one_length(*record)) continue;
    expected.lengths_with_descriptor.push_back(record->field.size);
  }
  return expected;
}

}  // namespace cobol_fdw::scan
