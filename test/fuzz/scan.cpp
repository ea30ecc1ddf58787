// Reads a table with both kinds of kernel, checks it, and runs queries on it.
// The parts of a case are the copybook and the file, which the setting `size` repeats. Each setting
// `column` adds one to those generated: it gives the type, and the column's options follow it.
// With `way=probe` the file is probed instead.

#include <algorithm>
#include <cstdio>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/probe/probe.hpp"
#include "cobol_fdw/scan/errors/check.hpp"
#include "cobol_fdw/scan/fields/record_map.hpp"
#include "support/case.hpp"
#include "support/query.hpp"
#include "support/reading.hpp"
#include "support/temporary_file.hpp"

namespace cobol_fdw::fuzz {
namespace {

using layout::TypeKind;

// Larger cases would only be slower. The first allows more than a batch of short records.
constexpr size_t kMaxRepeatedBytes = 6000;
constexpr size_t kLongestRecord = 2000;
constexpr size_t kMaxColumns = 60;
constexpr size_t kQueries = 3;
// A probe reads its file hundreds of times.
constexpr size_t kMaxProbedBytes = 400;

// A type as SQL has it, such as "numeric(5,2)[] not null".
table::ColumnDefinition listed_column(const Settings& section) {
  // In the order of TypeKind.
  constexpr std::string_view kNames[] = {"smallint", "integer",   "bigint", "numeric", "real",
                                         "double",   "text",      "bytea",  "boolean", "date",
                                         "time",     "timestamp", "jsonb"};
  const std::string& type = section.front().value;
  const size_t name_end = std::min(type.find_first_of("([ "), type.size());
  const auto* name = std::find(std::begin(kNames), std::end(kNames), type.substr(0, name_end));

  table::ColumnDefinition column{"listed", {static_cast<TypeKind>(name - kNames)}};
  int precision = 0;
  int scale = 0;
  if (std::sscanf(&type[name_end], "(%3d,%3d", &precision, &scale) > 0 && precision >= 0) {
    const TypeKind kind = column.type.kind;
    if (kind == TypeKind::Numeric) column.type = {kind, std::max(precision, 1), scale};
    if (kind == TypeKind::Text) column.type.precision = std::max(precision, 1);
    if (kind == TypeKind::Time || kind == TypeKind::Timestamp) {
      column.type.precision = precision % 7;
    }
  }
  column.takes_json = column.type.kind == TypeKind::Jsonb;
  if (type.find("[]") != std::string::npos) {
    column.element_type = std::exchange(column.type, {TypeKind::Other});
  }
  column.not_null = type.ends_with("not null");
  column.settings.assign(section.begin() + 1, section.end());
  check_settings(Scope::Column, column.settings);
  table::check_syntax(column.settings);
  return column;
}

void add_columns(table::Table& table, const std::vector<Settings>& listed) {
  auto generated = table::generate_columns(table.layout(), table.shape(),
                                           table::Names(table.layout()), table.options())
                       .columns;
  generated.resize(std::min(generated.size(), kMaxColumns));
  for (const auto& column : generated) table.add_column(definition_of(column, table));
  for (const Settings& section : listed) table.add_column(listed_column(section));
}

void check_bad_values(const table::Table& table, const std::string& file) {
  scan::TableCheck check(table, stand_in_host(), decode::Kernels::Vector);
  check.open(input_of(table, file));
  while (const std::optional<scan::Finding> finding = check.next()) {
    require(!finding->message.empty(), "a bad value has a message");
  }
}

// A record's items are found one by one, as the probe finds them, and none may begin before the
// item before it in its view has ended. Returns where this one ends.
uint32_t check_places(scan::RecordMap& map, const layout::Item& item,
                      std::vector<uint32_t>& subscripts, uint32_t start) {
  uint32_t end = start;
  const uint32_t count = item.has_occurs() ? map.count(item, subscripts).count : 1;
  for (uint32_t i = 0; i < count; ++i) {
    if (item.has_occurs()) subscripts.push_back(i);
    if (const scan::RecordMap::Span span = map.find(item, subscripts);
        span.bad_counter == nullptr) {
      require(span.offset >= end, "items do not overlap");
      end = span.offset + span.size;
      require(end <= map.batch().table().layout().length(), "items lie within the layout");
      uint32_t next = span.offset;
      for (const layout::Item* child : item.children) {
        if (child->storage == child) next = check_places(map, *child, subscripts, next);
      }
    }
    if (item.has_occurs()) subscripts.pop_back();
  }
  return end;
}

void check_places(const table::Table& table, const std::string& file) {
  const std::string margin(kBufferMargin, ' ');
  const std::string buffer = concat(margin, file, margin);
  scan::RecordMap map(table);
  map.load(as_bytes(buffer).subspan(kBufferMargin,
                                    std::min<size_t>(file.size(), table.layout().length())));
  std::vector<uint32_t> subscripts;
  check_places(map, table.layout().root(), subscripts, 0);
}

void check_probe(TableOptions options, const std::string& bytes) {
  const TemporaryFile file(bytes.substr(0, kMaxProbedBytes));
  options.input.filename = file.path();
  probe::Suggestions rows;
  try {
    rows = probe::probe_table(options);
  } catch (const Error& error) {
    require(error.kind == ErrorKind::LimitExceeded, "any file is probed, but: " + error.message);
  }
  Settings settings = {{"copybook_text", *options.input.copybook_text}};
  for (const probe::Suggestion& row : rows) {
    require(!row.reason.empty(), "a suggestion has a reason");
    if (!row.value.empty()) settings.push_back({row.option, row.value});
  }
  require(succeeds([&] { check_settings(Scope::Table, settings); }), "a suggestion can be set");
}

}  // namespace

void run(Case input) {
  const std::vector<Settings> listed = input.take_sections("column");
  const std::string file = repeated(input.part(1), input.take_number("size") % kMaxRepeatedBytes);
  const bool probes = input.take("way") == "probe";
  table::Table table(input.options(input.part(0)));
  if (std::max(table.layout().length(), table.record_length()) > kLongestRecord) return;
  if (probes) return check_probe(table.options(), file);
  add_columns(table, listed);

  const Result whole = read_with_both_kernels(table, [&] { return input_of(table, file); });
  succeeds([&] { check_places(table, file); });
  check_bad_values(table, file);
  // A mutation anywhere in the case also tries other queries.
  const size_t seed = std::hash<std::string>{}(concat(input.part(0), file));
  for (size_t i = 0; i < kQueries; ++i) {
    succeeds([&] { check_query(seed + i, table, file, whole); });
  }
}

}  // namespace cobol_fdw::fuzz
