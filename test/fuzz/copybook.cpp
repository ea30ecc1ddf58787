// Parses a copybook, lays it out and generates its columns.
// The parts of a case are the copybook, and the members A, B and C that it may copy.

#include "cobol_fdw/copybook/copybook.hpp"

#include <set>

#include "cobol_fdw/layout/types.hpp"
#include "cobol_fdw/table/binder.hpp"
#include "support/case.hpp"

namespace cobol_fdw::fuzz {
namespace {

using layout::Item;
using table::Origin;

constexpr size_t kMaxNameBytes = 63;

void check_items(const layout::Layout& layout) {
  require(layout.length() <= kMaxRecordBytes, "a record keeps to the limit");
  for (const Item& item : layout.items()) {
    if (!item.in_record || !item.is_written()) continue;
    require(uint64_t{item.offset} + item.total_size() <= layout.length(),
            "an item lies in the record");
    require(!layout::path_of(item).empty(), "an item has a path");
    require(layout::usage_name(item).empty() == (item.role != layout::Role::Elementary),
            "only an elementary item has a usage");
  }
}

bool is_same(const Origin& a, const Origin& b) {
  return a.metadata == b.metadata && a.is_index == b.is_index && a.address.item == b.address.item &&
         a.address.row_levels == b.address.row_levels && a.address.fixed == b.address.fixed;
}

void check_columns(const layout::Layout& layout, const TableOptions& options) {
  const table::Shape shape(layout, options.shape);
  table::Binder binder(layout, shape);
  const table::Names column_names(layout);
  std::set<std::string> names;
  for (const auto& column : table::generate_columns(layout, shape, column_names, options).columns) {
    require(!column.name.empty() && column.name.size() <= kMaxNameBytes, "a name is an identifier");
    require(names.insert(column.name).second, "names are unique");
    require(!table::column_comment(column.origin).empty(), "a column has a comment");

    const bool is_array = column.type.ends_with("[]");
    for (const Settings& settings : {Settings{table::binding_option(layout, column.origin)}, {}}) {
      try {
        const Origin bound = binder.find(column.name, column_options(options, settings), is_array);
        require(is_same(bound, column.origin), "a generated column binds to its own item");
      } catch (const Error& error) {
        require(error.kind == ErrorKind::LimitExceeded, "a column binds, but: " + error.message);
      }
    }
  }
}

}  // namespace

void run(Case input) {
  const TableOptions options = input.options("unused");
  const auto read_member = [&](const std::string& path) -> std::optional<copybook::SourceText> {
    const size_t index = path.size() == 1 ? std::string_view("ABC").find(path) : std::string::npos;
    if (index == std::string::npos) return std::nullopt;
    return copybook::SourceText{path, std::string(input.part(1 + index))};
  };
  const copybook::SourceText source{"fuzz.cpy", std::string(input.part(0))};
  const layout::Layout layout(copybook::parse_copybook(source, options.copybook, read_member),
                              options.layout);
  check_items(layout);
  check_columns(layout, options);
}

}  // namespace cobol_fdw::fuzz
