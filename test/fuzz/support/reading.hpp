#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cobol_fdw/scan/scan.hpp"
#include "cobol_fdw/table/columns.hpp"

// Tables and scans without a server.
namespace cobol_fdw::fuzz {

scan::Host& stand_in_host();

// A generated column as the catalog would have it.
table::ColumnDefinition definition_of(const table::GeneratedColumn& column,
                                      const table::Table& table);

std::vector<size_t> all_columns(const table::Table& table);

// A file with these bytes.
scan::OpenInput input_of(const table::Table& table, const std::string& bytes);

// Equal and ordered as in PostgreSQL, where NaN is like any other value.
struct Float {
  double value = 0;

  bool operator==(const Float& other) const { return compare_floats(value, other.value) == 0; }
  bool operator<(const Float& other) const { return compare_floats(value, other.value) < 0; }
};

// NULL or a value. An array is a text that describes it.
using Cell = std::variant<std::monostate, Int128, Float, std::string>;
using Row = std::vector<Cell>;

Cell cell_of(const decode::Values& values, size_t index);

struct Result {
  std::vector<Row> rows;
  std::optional<std::string> error;  // that came after those rows

  bool operator==(const Result&) const = default;
};

// Every column of the rows that pass the scan's filters.
Result read_rows(scan::Scan& scan, scan::OpenInput opened);

// Every row and column, on which the vector and the scalar kernels must agree.
Result read_with_both_kernels(const table::Table& table,
                              const std::function<scan::OpenInput()>& open);

}  // namespace cobol_fdw::fuzz
