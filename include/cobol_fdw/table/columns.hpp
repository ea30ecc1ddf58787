#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/layout/layout.hpp"
#include "cobol_fdw/options/catalog.hpp"
#include "cobol_fdw/table/names.hpp"
#include "cobol_fdw/table/shape.hpp"

namespace cobol_fdw::table {

inline constexpr size_t kMaxColumns = 1600;
inline constexpr size_t kMaxArrayDimensions = 6;

// What a column holds: metadata, an unnested subscript, or an item.
struct Origin {
  std::optional<MetadataColumn> metadata = std::nullopt;
  bool is_index = false;
  layout::Address address = {};

  bool is_field() const { return !metadata && !is_index; }
};

struct GeneratedColumn {
  std::string name;
  std::string type;  // in SQL
  Origin origin;
};

struct GeneratedColumns {
  std::vector<GeneratedColumn> columns;  // even with arrays there may be more than kMaxColumns
  bool fell_back_to_arrays = false;
  std::vector<const layout::Item*>
      unruled_alternatives;  // groups of the first storage that lacks rules
};

// The columns of a table that lists none.
GeneratedColumns generate_columns(const layout::Layout& layout, const Shape& shape,
                                  const Names& names, const TableOptions& options);

// The SQL type of a generated column.
std::string generated_type(const layout::Address& address, FloatFormat float_format);

// The option that binds a column to its origin whatever its name, and its comment.
Setting binding_option(const layout::Layout& layout, const Origin& origin);
std::string column_comment(const Origin& origin);

// Whether a comment is one that column_comment() could have made for a field.
bool is_column_comment(std::string_view comment);

// A column for each unnested subscript, and then one for each kind of metadata.
std::vector<GeneratedColumn> extra_columns(const Shape& shape, const Names& names);

}  // namespace cobol_fdw::table
