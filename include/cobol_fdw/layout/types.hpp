#pragma once

#include <string>
#include <string_view>

#include "cobol_fdw/layout/layout.hpp"
#include "cobol_fdw/options/options.hpp"

namespace cobol_fdw::layout {

// The type of the column that is generated for a field, or for metadata.
ColumnType natural_type(const Field& field, FloatFormat float_format);
ColumnType natural_type(MetadataColumn metadata);

// Spells a generated column's type in SQL, as in numeric(11,2).
std::string sql_type(const ColumnType& type);

// The usage that applies to an elementary item, such as COMP-3; empty for other items.
std::string_view usage_name(const Item& item);

// The name that the errors column gives a kind of field, such as "packed".
std::string_view kind_name(const Field& field);

}  // namespace cobol_fdw::layout
