#include "cobol_fdw/probe/candidates.hpp"

#include <algorithm>
#include <set>

#include "cobol_fdw/probe/rhythm.hpp"
#include "cobol_fdw/records/descriptor.hpp"

namespace cobol_fdw::probe {
namespace {

using layout::FieldKind;
using layout::Item;
using layout::Layout;
using records::DescriptorFormat;
using records::Head;
using records::kDescriptorBytes;

constexpr size_t kLongestHeader = 1024;

// Each style with and without its own four bytes in the length.
constexpr DescriptorFormat kDescriptorFormats[] = {
    {RdwStyle::Ibm},          {RdwStyle::Gnucobol},        {RdwStyle::Zowe},
    {RdwStyle::Zowe, -4},     {RdwStyle::Cobrix},          {RdwStyle::Cobrix, -4},
    {RdwStyle::LittleEndian}, {RdwStyle::LittleEndian, -4}};

template <typename Test>
bool has_field(const Layout& layout, Test test) {
  return std::any_of(layout.items().begin(), layout.items().end(), [&](const Item& item) {
    return item.role == layout::Role::Elementary && item.in_record && test(item.field);
  });
}

template <typename Test>
bool has_table(const Layout& layout, Test test) {
  return std::any_of(layout.elastic_tables().begin(), layout.elastic_tables().end(), test);
}

bool have_same_sizes(const Layout& one, const Layout& other) {
  return std::equal(one.items().begin(), one.items().end(), other.items().begin(),
                    other.items().end(),
                    [](const Item& a, const Item& b) { return a.field.size == b.field.size; });
}

// Other sizes can take a SYNC item off its boundary, or the record past its limit.
bool add_if_valid(std::deque<scan::Table>& tables, const TableOptions& options) {
  try {
    tables.emplace_back(options);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<ByteOrder> byte_orders(const Layout& layout) {
  const bool has_native = has_field(layout, [](const layout::Field& field) {
    return field.kind == FieldKind::Float || (field.native_order && field.size > 1);
  });
  const bool has_portable = has_field(layout, [](const layout::Field& field) {
    return field.kind == FieldKind::Binary && field.size > 1 && !field.native_order &&
           !field.little_endian;
  });
  if (has_native && has_portable) return {ByteOrder::Big, ByteOrder::Mixed, ByteOrder::Little};
  if (has_native || has_portable) return {ByteOrder::Big, ByteOrder::Little};
  return {ByteOrder::Big};
}

// Only the length of a vb record can stand in for a counter.
bool needs_descriptors(const Layout& layout) {
  return has_table(layout,
                   [](const Item* table) { return table->is_variable() && !table->counter; });
}

class Lister {
 public:
  Lister(const Dialect& dialect, const Head& head, const RecordOptions& ends)
      : dialect_(dialect), layout_(dialect.table->layout()), ends_(ends), is_whole_(head.is_whole) {
    bytes_ = as_bytes(head.bytes).subspan(std::min<uint64_t>(ends.header_bytes, head.bytes.size()));
    if (!head.size) return;
    size_ = *head.size - std::min(*head.size, ends.header_bytes + ends.trailer_bytes);
    bytes_ = bytes_.first(std::min<uint64_t>(*size_, bytes_.size()));
  }

  std::vector<Reading> list() {
    add_variable();
    if (needs_descriptors(layout_)) return readings_;
    // A packed or binary field may hold the byte that ends a line.
    const bool prefers_lines = !has_opaque_fields(layout_);
    if (prefers_lines) add_text();
    add_fixed();
    if (!prefers_lines) add_text();
    if (!layout_.elastic_tables().empty() || dialect_.table->options().shape.rules) {
      add(RecordFormat::Computed);
    }
    add_length_fields();
    return readings_;
  }

 private:
  RecordOptions& add(RecordFormat format) {
    RecordOptions& options = readings_.emplace_back(Reading{dialect_, ends_}).records;
    options.format = format;
    return options;
  }

  void add_variable() {
    if (bytes_.size() < kDescriptorBytes) return;
    for (const DescriptorFormat format : kDescriptorFormats) {
      const records::Opening opening{bytes_, is_whole_};
      const bool is_blocked =
          opens_with_blocks(opening, format, format, layout_.length()) == records::Verdict::Yes ||
          opens_with_blocks(opening, {}, format, layout_.length()) == records::Verdict::Yes;
      for (const Blocked blocked : {Blocked::No, Blocked::Yes}) {
        if (blocked == Blocked::Yes ? !is_blocked : !format.record_at(bytes_.data())) continue;
        RecordOptions& options = add(RecordFormat::Variable);
        options.rdw = format.style;
        options.length_adjustment = format.adjustment;
        options.blocked = blocked;
      }
    }
  }

  void add_text() {
    const std::string_view line_ends = dialect_.ebcdic ? "\x15\x25" : "\n";
    if (as_text(bytes_).find_first_of(line_ends) != std::string_view::npos) add(RecordFormat::Text);
  }

  void add_fixed() {
    const uint32_t length = layout_.length();
    if (!size_ || *size_ % length == 0) add(RecordFormat::Fixed).length = length;
    const uint32_t most = std::max<uint32_t>(length + 2, records::kLongestOrdinaryBlock);
    for (const uint32_t longer : likely_lengths(bytes_, size_, length + 1, most)) {
      add(RecordFormat::Fixed).length = longer;
    }
  }

  // A length counts the whole record, what follows the field, or what follows a descriptor.
  void add_length_fields() {
    constexpr size_t kMostFields = 8;
    RecordJudge judge(dialect_);
    size_t tried = 0;
    for (const Item& item : layout_.items()) {
      if (item.role != layout::Role::Elementary || !item.in_record || !item.field.is_decimal() ||
          item.field.scale != 0 || item.is_filler() || item.table || item.slides_with) {
        continue;
      }
      if (++tried > kMostFields) return;
      const auto end = static_cast<int32_t>(item.offset + item.field.size);
      for (const int32_t adjustment : std::set<int32_t>{0, kDescriptorBytes, end}) {
        if (!leads_on(judge, item, adjustment)) continue;
        RecordOptions& options = add(RecordFormat::Computed);
        options.length_field = layout_.spelling_of(item);
        options.length_adjustment = adjustment;
      }
    }
  }

  // Whether each of the first records gives the place of the next, and they differ in length.
  bool leads_on(RecordJudge& judge, const Item& item, int32_t adjustment) const {
    constexpr size_t kConvincingLinks = 8;
    constexpr size_t kMostLinks = 256;
    std::set<int64_t> lengths;
    size_t at = 0;
    size_t links = 0;
    for (; links < kMostLinks && at + item.offset + item.field.size <= bytes_.size(); ++links) {
      const int64_t stated = judge.whole_number(item, bytes_.subspan(at)).value_or(0);
      if (stated <= 0 || stated > int64_t{layout_.length()} - adjustment) return false;
      lengths.insert(stated);
      at += stated + adjustment;
    }
    // A few small numbers can form a chain by chance.
    const bool explains_size = at == size_ && at % layout_.length() != 0;
    return lengths.size() > 1 && (links >= kConvincingLinks || explains_size);
  }

  Dialect dialect_;
  const Layout& layout_;
  RecordOptions ends_;
  Bytes bytes_;
  bool is_whole_;
  std::optional<uint64_t> size_;
  std::vector<Reading> readings_;
};

// The few offsets from which fixed records fit best.
void add_fixed_with_ends(const Dialect& dialect, const Head& head, std::vector<Reading>& readings) {
  constexpr size_t kMostKept = 3;
  constexpr size_t kMostWeighed = 4;
  constexpr size_t kMostBytesPerRecord = size_t{2} << 20;  // over all offsets
  const Bytes bytes = as_bytes(head.bytes);
  const size_t length = dialect.table->layout().length();
  const size_t count = bytes.size() / length;
  if (count < 2) return;

  RecordJudge judge(dialect);
  std::vector<std::pair<int64_t, size_t>> ranking;
  const size_t offsets = std::min({length, kLongestHeader, kMostBytesPerRecord / length + 1});
  for (size_t header = 0; header < offsets; ++header) {
    int64_t score = 0;
    for (size_t i = (count - 1) / 2; i < std::min(count - 1, count / 2 + kMostWeighed); ++i) {
      score += judge.weigh(bytes.subspan(header + i * length, length)).score;
    }
    ranking.emplace_back(-score, header);
  }
  std::sort(ranking.begin(), ranking.end());
  ranking.resize(std::min(ranking.size(), kMostKept));
  for (const auto& entry : ranking) {
    Reading reading{dialect, {}};
    reading.records.format = RecordFormat::Fixed;
    reading.records.length = length;
    reading.records.header_bytes = entry.second;
    reading.records.trailer_bytes = head.size ? (*head.size - entry.second) % length : 0;
    if (reading.skips_bytes()) readings.push_back(reading);
  }
}

// Where a chain of descriptors that begins at an offset stops, unless it has only a few links.
std::optional<size_t> end_of_chain(Bytes bytes, size_t at, DescriptorFormat format) {
  constexpr size_t kFewestLinks = 4;
  size_t links = 0;
  for (; at + kDescriptorBytes <= bytes.size(); ++links) {
    const auto descriptor = format.record_at(&bytes[at]);
    if (!descriptor || descriptor->length == 0 ||
        descriptor->length > records::kLongestOrdinaryBlock ||
        at + kDescriptorBytes + descriptor->length > bytes.size()) {
      break;
    }
    at += kDescriptorBytes + descriptor->length;
  }
  return links >= kFewestLinks ? std::optional(at) : std::nullopt;
}

void add_variable_with_ends(const Dialect& dialect, const Head& head,
                            std::vector<Reading>& readings) {
  const Bytes bytes = as_bytes(head.bytes);
  for (const DescriptorFormat format : kDescriptorFormats) {
    for (size_t header = 0; header <= kLongestHeader; ++header) {
      const auto end = end_of_chain(bytes, header, format);
      if (!end) continue;
      RecordOptions ends;
      ends.header_bytes = header;
      ends.trailer_bytes = head.is_whole ? bytes.size() - *end : 0;
      for (const Reading& reading : framings(dialect, head, ends)) {
        if (reading.is(RecordFormat::Variable) && reading.skips_bytes() &&
            reading.records.rdw == format.style) {
          readings.push_back(reading);
        }
      }
      break;
    }
  }
}

}  // namespace

bool has_opaque_fields(const Layout& layout) {
  return has_field(layout, [](const layout::Field& field) {
    return field.kind == FieldKind::Packed || field.kind == FieldKind::UnsignedPacked ||
           field.kind == FieldKind::Binary || field.kind == FieldKind::Float;
  });
}

void add_other_layouts(std::deque<scan::Table>& tables) {
  TableOptions options = tables.front().options();
  if (has_field(tables.front().layout(),
                [](const layout::Field& field) { return field.kind == FieldKind::Binary; })) {
    for (const BinarySize size :
         {BinarySize::Words, BinarySize::BytesAndWords, BinarySize::AnyBytes}) {
      options.layout.binary_size = size;
      if (!add_if_valid(tables, options)) continue;
      const auto is_same = [&](const auto& table) {
        return have_same_sizes(table.layout(), tables.back().layout());
      };
      if (std::any_of(tables.begin(), tables.end() - 1, is_same)) tables.pop_back();
    }
  }
  if (tables.front().layout().elastic_tables().empty()) return;
  for (size_t i = 0, count = tables.size(); i < count; ++i) {
    options = tables[i].options();
    options.layout.odo = options.layout.slides() ? Odo::Max : Odo::Slide;
    add_if_valid(tables, options);
  }
}

std::vector<Dialect> dialects_of(const std::deque<scan::Table>& tables) {
  std::vector<Dialect> dialects;
  for (const scan::Table& table : tables) {
    for (const ByteOrder order : byte_orders(table.layout())) {
      for (const bool ebcdic : {true, false}) dialects.push_back({&table, ebcdic, order});
    }
  }
  return dialects;
}

std::vector<Reading> framings(const Dialect& dialect, const Head& head, const RecordOptions& ends) {
  return Lister(dialect, head, ends).list();
}

std::vector<Reading> framings_with_ends(const Dialect& dialect, const Head& head) {
  std::vector<Reading> readings;
  add_variable_with_ends(dialect, head, readings);
  if (!needs_descriptors(dialect.table->layout())) add_fixed_with_ends(dialect, head, readings);
  return readings;
}

}  // namespace cobol_fdw::probe
