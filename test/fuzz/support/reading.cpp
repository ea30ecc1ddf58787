#include "reading.hpp"

#include <unicode/ustring.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "case.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/layout/types.hpp"
#include "test/unit/scan/stand_in_host.hpp"

namespace cobol_fdw::fuzz {
namespace {

using decode::Form;
using layout::TypeKind;

bool is_valid_text(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND && text.find('\0') == std::string_view::npos;
}

// The server takes a value on trust, so it must be one of its column's type.
Cell checked_cell(const scan::ColumnReader& reader, size_t index) {
  const decode::Values& values = reader.values();
  const layout::ColumnType& type = reader.column().type;
  Cell cell = cell_of(values, index);
  if (const auto* number = std::get_if<Int128>(&cell)) {
    require(type.kind != TypeKind::Smallint || *number == static_cast<int16_t>(*number),
            "a smallint has 16 bits");
    require(type.kind != TypeKind::Integer || *number == static_cast<int32_t>(*number),
            "an integer has 32 bits");
    if (type.kind == TypeKind::Numeric && type.precision) {
      const int digits = std::max(*type.precision - type.scale + values.scale, 0);
      require(digits > kMaxDigits ||
                  (*number < kPowersOfTen[digits] && *number > -kPowersOfTen[digits]),
              "a numeric keeps to its precision");
    }
  } else if (const auto* text = std::get_if<std::string>(&cell)) {
    // The names in a source come from SQL, which a fuzzer does not hold to an encoding.
    require(type.kind == TypeKind::Bytea || reader.column().is_metadata() || is_valid_text(*text),
            "a text is UTF-8 without a zero byte");
  }
  return cell;
}

std::string to_text(const Cell& cell) {
  if (const auto* number = std::get_if<Int128>(&cell)) return to_string(Decimal{*number});
  if (const auto* number = std::get_if<Float>(&cell)) return std::to_string(number->value);
  return cell.index() == 0 ? "NULL" : quote(std::get<std::string>(cell));
}

// `element` is the index of the row's first one, and becomes that of the next row's.
Cell array_cell(const scan::ColumnReader& reader, size_t row, size_t& element) {
  std::string text;
  for (size_t left = reader.array()->element_count(row); left > 0; --left) {
    text += to_text(checked_cell(reader, element++));
  }
  if (reader.is_null(row)) return {};
  size_t size = 1;
  for (const uint32_t dimension : reader.array()->dimensions(row)) {
    text += concat('[', dimension, ']');
    size *= dimension;
  }
  require(size == reader.array()->element_count(row), "an array has as many elements as it says");
  return text;
}

void append_rows(const scan::Scan& scan, size_t count, std::vector<Row>& rows) {
  const size_t first = rows.size();
  rows.resize(first + count);
  for (const table::Column& column : scan.table().columns()) {
    const scan::ColumnReader& reader = scan.column(column.index);
    size_t element = 0;
    for (size_t row = 0; row < count; ++row) {
      rows[first + row].push_back(column.is_array ? array_cell(reader, row, element)
                                                  : checked_cell(reader, row));
    }
  }
}

}  // namespace

scan::Host& stand_in_host() {
  static scan::StandInHost host;
  return host;
}

table::ColumnDefinition definition_of(const table::GeneratedColumn& column,
                                      const table::Table& table) {
  const table::Origin& origin = column.origin;
  table::ColumnDefinition definition{column.name};
  definition.settings = {table::binding_option(table.layout(), origin)};
  if (origin.metadata) {
    definition.type = layout::natural_type(*origin.metadata);
    definition.takes_json = definition.type.kind == TypeKind::Jsonb;
  } else if (origin.is_index) {
    definition.type = {TypeKind::Integer};
  } else if (origin.address.item->role == layout::Role::Condition) {
    definition.type = {TypeKind::Boolean};
  } else {
    definition.type =
        layout::natural_type(origin.address.item->field, table.options().values.float_format);
  }
  if (column.type.ends_with("[]")) {
    definition.element_type = std::exchange(definition.type, {TypeKind::Other});
  }
  return definition;
}

std::vector<size_t> all_columns(const table::Table& table) {
  std::vector<size_t> columns(table.columns().size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

scan::OpenInput input_of(const table::Table& table, const std::string& bytes) {
  return {records::open_head_reader({bytes, true}, scan::framing_of(table)), {"fuzz.dat"}};
}

Cell cell_of(const decode::Values& values, size_t index) {
  require(index < values.count, "there is a value for every row");
  if (values.status[index] != decode::Status::Ok) {
    require(!values.all_ok, "all_ok is set only if they are");
    return {};
  }
  if (values.form == Form::Float) return Float{values.floats[index]};
  if (values.form != Form::Text) return values.decimal(index).unscaled;
  const std::string_view text = values.text(index);
  require(!values.all_ascii ||
              std::all_of(text.begin(), text.end(), [](uint8_t byte) { return byte < 0x80; }),
          "all_ascii is set only if they are");
  return std::string(text);
}

Result read_rows(scan::Scan& scan, scan::OpenInput opened) {
  Result result;
  scan::Stage stage = scan.add_stage(all_columns(scan.table()));
  scan.open(std::move(opened));
  try {
    for (scan::Rows rows = scan.next(); !rows.empty(); rows = scan.next()) {
      stage.read(rows);
      const size_t reached = stage.reach_all();
      append_rows(scan, reached, result.rows);
      if (reached < rows.size()) throw stage.error_at(reached);
    }
  } catch (const Error& error) {
    check_error(error);
    result.error = concat(error.message, error.detail, error.evidence, error.hint, error.context);
  }
  return result;
}

Result read_with_both_kernels(const table::Table& table,
                              const std::function<scan::OpenInput()>& open) {
  const auto read = [&](decode::Kernels kernels) {
    scan::ScanCounters counters;
    scan::Scan scan(table, stand_in_host(), kernels, counters, all_columns(table));
    return read_rows(scan, open());
  };
  Result result = read(decode::Kernels::Vector);
  require(result == read(decode::Kernels::Scalar), "vector and scalar kernels agree");
  return result;
}

}  // namespace cobol_fdw::fuzz
