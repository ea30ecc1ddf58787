// Fields that move: every way of reading them must find what an independent builder wrote.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/fields/record_map.hpp"
#include "cobol_fdw/scan/scan.hpp"
#include "record_builder.hpp"
#include "stand_in_host.hpp"

namespace cobol_fdw::scan {
namespace {

using layout::Item;
using layout::TypeKind;

constexpr uint32_t kSeeds = 240;
constexpr size_t kRecords = 12;

// A random copybook and its records. The seed also chooses among all formats and styles.
struct Sample {
  explicit Sample(uint32_t seed)
      : format(std::array{"vb", "computed", "fb"}[seed % 3]),
        style{seed / 3 % 4 != 0, seed / 12 % 2 != 0,
              std::array{"", "", "", "before", "after"}[seed / 24 % 5]},
        builder(seed, style) {
    for (size_t i = 0; i < kRecords; ++i) records.push_back(builder.next_record());
  }

  TableOptions options(Settings settings) const {
    settings.insert(settings.end(), {{"copybook_text", builder.copybook()},
                                     {"copybook_format", "free"},
                                     {"encoding", "latin1"},
                                     {"record_format", format},
                                     {"odo", style.slides ? "slide" : "max"},
                                     {"varchar", style.pads_varchars ? "padded" : "unpadded"}});
    if (format == "vb") settings.push_back({"blocked", "false"});
    if (!builder.rules().empty()) settings.push_back({"rules", builder.rules()});
    if (!style.null_indicators.empty())
      settings.push_back({"null_indicators", style.null_indicators});
    return table_options({}, settings);
  }

  std::string file(const table::Table& table) const {
    std::string bytes;
    for (const std::string& record : records) {
      const size_t size = record.size() + 4;
      if (format == "vb")
        bytes += {static_cast<char>(size >> 8), static_cast<char>(size), '\0', '\0'};
      bytes += record;
      if (format == "fb") bytes.append(table.record_length() - record.size(), '#');
    }
    return bytes;
  }

  std::string format;
  RecordBuilder::Style style;
  RecordBuilder builder;
  std::vector<std::string> records;
};

// The generated columns that hold texts or subscripts, after one for the record's number.
void add_columns(table::Table& table) {
  table.add_column({"n", {TypeKind::Bigint}, {}, false, false, {{"source", "record_number"}}});
  for (const auto& column : generate_columns(table.layout(), table.shape(),
                                             table::Names(table.layout()), table.options())
                                .columns) {
    const Settings binding = {binding_option(table.layout(), column.origin)};
    if (column.origin.is_index) {
      table.add_column({column.name, {TypeKind::Integer}, {}, false, false, binding});
    } else if (column.type == "text") {
      table.add_column({column.name, {TypeKind::Text}, {}, false, false, binding});
    } else if (column.type == "text[]") {
      table.add_column({column.name,
                        {TypeKind::Other},
                        layout::ColumnType{TypeKind::Text},
                        false,
                        false,
                        binding});
    }
  }
}

// Adds the values that are not NULL. `element` is that of the row's first, and moves on past it.
void collect(const ColumnReader& reader, size_t row, FieldKey key, size_t& element,
             FieldValues& found) {
  const layout::Address& address = reader.column().origin.address;
  std::get<1>(key) = address.item->name();
  std::vector<uint32_t>& subscripts = std::get<2>(key);
  subscripts.resize(address.row_levels);
  subscripts.insert(subscripts.end(), address.fixed.begin(), address.fixed.end());
  const Expansion* array = reader.array();
  const auto dimensions = array != nullptr ? array->dimensions(row) : std::span<const uint32_t>();
  subscripts.resize(subscripts.size() + dimensions.size());

  for (size_t i = 0; i < (array != nullptr ? array->element_count(row) : 1); ++i, ++element) {
    for (size_t level = dimensions.size(), rest = i; level-- > 0; rest /= dimensions[level]) {
      subscripts[address.bound_levels() + level] = rest % dimensions[level];
    }
    if (reader.values().status[element] == decode::Status::Ok)
      found[key] = reader.values().text(element);
  }
}

struct Reading {
  FieldValues values;
  size_t rows = 0;
};

Reading read(table::Table& table, const Sample& sample) {
  add_columns(table);
  std::vector<size_t> columns(table.columns().size());
  std::iota(columns.begin(), columns.end(), 0);
  ScanCounters counters;
  StandInHost host;
  Scan scan(table, host, decode::Kernels::Vector, counters, columns);
  Stage stage = scan.add_stage(columns);
  const std::string file = sample.file(table);
  scan.open({records::open_head_reader({file, true, {}}, framing_of(table)), {}});

  Reading reading;
  for (Rows rows; !(rows = scan.next()).empty(); reading.rows += rows.size()) {
    stage.read(rows);
    std::vector<size_t> elements(columns.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      stage.reach(row);
      const auto subscripts = rows.subscripts_of(row);
      const FieldKey key{static_cast<size_t>(scan.column(0).values().integers[row]),
                         "",
                         {subscripts.begin(), subscripts.end()}};
      for (const table::Column& column : table.columns()) {
        if (!column.is_metadata())
          collect(scan.column(column.index), row, key, elements[column.index], reading.values);
      }
    }
  }
  return reading;
}

TEST(Movement, ColumnsAndArraysHoldWhatWasWritten) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Sample sample(seed);
    for (const char* occurs : {"columns", "arrays"}) {
      table::Table table(sample.options({{"occurs", occurs}}));
      ASSERT_EQ(read(table, sample).values, sample.builder.values())
          << "seed " << seed << ", " << occurs << '\n'
          << sample.builder.copybook();
    }
  }
}

TEST(Movement, UnnestGivesARowForEachElementWritten) {
  size_t tables_tried = 0;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Sample sample(seed);
    for (const std::string& name : sample.builder.tables()) {
      table::Table table(sample.options({{"unnest", name}, {"occurs", "arrays"}}));
      const Item& unnested = *table.shape().row().item;
      const auto item_of = [&](const auto& value) -> const Item& {
        return table::resolve_option(table.layout(), std::get<1>(value.first), "field");
      };
      const auto is_outside = [&](const auto& value) {
        return !is_within(item_of(value), unnested);
      };
      Reading reading = read(table, sample);
      FieldValues expected = sample.builder.values();
      for (const auto& [key, text] : reading.values) ASSERT_EQ(text, expected.at(key));
      std::erase_if(reading.values, is_outside);
      std::erase_if(expected, is_outside);
      ASSERT_EQ(reading.values, expected) << "seed " << seed << ", " << name << '\n'
                                          << sample.builder.copybook();

      // A text that is in no inner table is written once for each element.
      const auto direct = std::ranges::find_if(
          expected, [&](auto& value) { return item_of(value).occurs_item == &unnested; });
      if (direct == expected.end()) continue;
      const auto is_same_field = [&](auto& value) { return &item_of(value) == &item_of(*direct); };
      ASSERT_EQ(reading.rows, std::ranges::count_if(expected, is_same_field)) << "seed " << seed;
      ++tables_tried;
    }
  }
  EXPECT_GT(tables_tried, kSeeds);
}

void walk(RecordMap& map, const Item& item, std::string_view record, FieldKey& key,
          FieldValues& found) {
  std::vector<uint32_t>& subscripts = std::get<2>(key);
  const uint32_t count = item.has_occurs() ? map.count(item, subscripts).count : 1;
  for (uint32_t i = 0; i < count; ++i) {
    if (item.has_occurs()) subscripts.push_back(i);
    for (const Item* child : item.children) walk(map, *child, record, key, found);
    if (item.role == layout::Role::Elementary && item.field.is_text() &&
        !map.is_null(item, subscripts)) {
      const RecordMap::Span span = map.find(item, subscripts);
      const std::string_view text = record.substr(span.offset, span.size);
      std::get<1>(key) = item.name();
      found[key] = text.substr(0, text.find('#'));
    }
    if (item.has_occurs()) subscripts.pop_back();
  }
}

TEST(RecordMap, FindsEachFieldAndTheEnd) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Sample sample(seed);
    const table::Table table(sample.options({}));
    RecordMap map(table);
    FieldValues found;
    for (size_t number = 0; number < kRecords; ++number) {
      const std::string& record = sample.records[number];
      const std::string margin(kBufferMargin, '\xFF');
      const std::string buffer = concat(margin, record, margin);
      map.load(as_bytes(buffer).subspan(kBufferMargin, record.size()));
      FieldKey key{number, "", {}};
      walk(map, table.layout().root(), record, key, found);
      ASSERT_EQ(map.find(table.layout().root(), {}).size, record.size()) << "seed " << seed;
    }
    ASSERT_EQ(found, sample.builder.values()) << "seed " << seed << '\n'
                                              << sample.builder.copybook();
  }
}

TEST(RecordMap, NamesTheCounterThatIsBad) {
  const table::Table table(
      table_options({}, {{"copybook_text",
                          "01 R. 05 N PIC 9. 05 BOX OCCURS 0 TO 3 DEPENDING ON N. "
                          "10 M PIC 9. 10 C PIC X OCCURS 0 TO 3 DEPENDING ON M. 05 Z PIC X."},
                         {"encoding", "latin1"}}));
  const auto item = [&](const char* name) {
    return &table::resolve_option(table.layout(), name, "field");
  };
  const std::string buffer =
      std::string(kBufferMargin, ' ') + "21a7bZ" + std::string(kBufferMargin, ' ');
  RecordMap map(table);
  map.load(as_bytes(buffer).subspan(kBufferMargin, 6));
  EXPECT_EQ(map.find(*item("N"), {}).bad_counter, nullptr);
  EXPECT_EQ(map.find(*item("Z"), {}).bad_counter, item("M"));
  EXPECT_EQ(map.count(*item("BOX"), {}).bad_counter, item("M"));
}

}  // namespace
}  // namespace cobol_fdw::scan
