#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/options/options.hpp"

// Options as SQL gives them, checked and parsed through one table of every option.
namespace cobol_fdw {

enum class Scope { Wrapper, Server, Table, Column };

struct Setting {
  std::string name;
  std::string value;
};
using Settings = std::vector<Setting>;

// The options that may be set on an object.
std::vector<std::string> option_names(Scope scope);

// Throws for a name or value that an object may not have. It looks at no other object or file.
void check_settings(Scope scope, const Settings& settings);

TableOptions table_options(const Settings& server, const Settings& table);
// The options of a table that is given these settings too.
TableOptions with_settings(TableOptions options, const Settings& table);
ColumnOptions column_options(const TableOptions& table, const Settings& column);

// Indexed by MetadataColumn.
const std::vector<std::string>& source_names();

std::string_view format_name(RecordFormat format);

}  // namespace cobol_fdw
