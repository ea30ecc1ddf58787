#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/options/options.hpp"

// Options as SQL gives them, checked and parsed through one table of every option.
namespace cobol_fdw {

enum class Scope { Wrapper, Server, Table, Column, Mapping };

struct Setting {
  std::string name;
  std::string value;
};
using Settings = std::vector<Setting>;

// What a role needs in order to set an option.
enum class Privilege { None, ReadFilesIfAbsolute, ReadFiles, WriteFilesIfTrue, ExecutePrograms };

// What the checks of access need to know of an option.
struct OptionTraits {
  enum class Input { None, Names, Holds };  // whether the value says what to read, or is that text
  Input input = Input::None;
  Privilege privilege = Privilege::None;
  bool is_secret = false;  // no error may quote its value
};

// An unknown option has the default traits.
OptionTraits traits_of(std::string_view name);

// The options that may be set on an object.
std::vector<std::string> option_names(Scope scope);

// Throws for a name or value that an object may not have. It looks at no other object or file.
void check_settings(Scope scope, const Settings& settings);

// Takes from a table's settings only those that name an input, which is quick.
InputOptions named_inputs(const Settings& table);
TableOptions table_options(const Settings& server, const Settings& table);
// The options of a table that is given these settings too.
TableOptions with_settings(TableOptions options, const Settings& table);
ColumnOptions column_options(const TableOptions& table, const Settings& column);

// These give values as SQL spells them. The first is indexed by MetadataColumn.
const std::vector<std::string>& metadata_names();
std::string_view format_name(RecordFormat format);
std::string_view rdw_name(RdwStyle style);

}  // namespace cobol_fdw
