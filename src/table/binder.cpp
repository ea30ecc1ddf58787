#include "cobol_fdw/table/binder.hpp"

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::table {

using layout::Address;
using layout::Item;

void check_dimensions(const std::string& name, const Origin& origin, bool is_array) {
  const size_t dimensions = origin.metadata ? 0 : origin.address.free_levels();
  if (dimensions > 0 && !is_array) {
    throw Error(ErrorKind::TypeMismatch,
                concat("column ", quote(name), " is not an array, but field ",
                       quote(origin.address.item->name()), " is in a table"))
        .with_hint("Give the field subscripts, give the column an array type, or set unnest.");
  }
  if (dimensions > kMaxArrayDimensions) {
    throw Error(ErrorKind::LimitExceeded, concat("column ", quote(name), " would have more than ",
                                                 kMaxArrayDimensions, " array dimensions"))
        .with_hint("Give the field subscripts for its outer tables, or set unnest.");
  }
}

Origin Binder::find(const std::string& name, const ColumnOptions& options, bool is_array) {
  if (options.source) return {options.source};
  return options.field ? bind_field(name, *options.field) : bind_name(name, is_array);
}

Origin Binder::bind_field(const std::string& name, const std::string& field) const {
  const copybook::Reference reference = copybook::parse_reference(field, "field");
  const std::string asker = concat("column ", quote(name));
  if (reference.substring) {
    throw Error(ErrorKind::OptionValue, concat(asker, " names part of a field"))
        .with_hint("Name the whole field, and use substr() in the query.");
  }

  // INDEX(n), a reserved word in COBOL, is the subscript of the nth unnested OCCURS item.
  if (reference.name == "INDEX" && reference.subscripts.size() == 1 &&
      layout_.matches(reference).empty()) {
    const std::vector<const Item*> tables = occurs_items_of(*shape_.row().item);
    const size_t level = reference.subscripts.front();
    if (level < 1 || level > tables.size()) {
      throw Error(ErrorKind::UndefinedField,
                  concat(asker, " is the subscript of a table that is not unnested"))
          .with_hint("Set the option unnest, or drop the column.");
    }
    return {.is_index = true, .address = {tables[level - 1], level}};
  }
  try {
    const Item& item = layout_.resolve(reference, asker);
    return {.address = address_of(item, reference.subscripts, shape_.row())};
  } catch (Error& error) {
    if (layout_.matches(reference).size() > 1) throw;
    throw MissingField(std::move(error));
  }
}

Origin Binder::bind_name(const std::string& name, bool is_array) {
  if (!names_) extras_ = extra_columns(shape_, names_.emplace(layout_));

  if (const auto found = names_->find(name)) {
    uint64_t occurrence = found->second;
    Address address = address_of(*found->first, {}, shape_.row());
    if (is_array && occurrence == 0) return {.address = address};

    const std::vector<const Item*> tables = occurs_items_of(*address.item);
    for (size_t level = tables.size(); level-- > address.row_levels;) {
      address.fixed.insert(address.fixed.begin(), occurrence % tables[level]->occurs);
      occurrence /= tables[level]->occurs;
    }
    if (occurrence == 0) return {.address = address};
  }

  std::vector<std::string> known = names_->first_names();
  std::erase(known, "");
  for (const GeneratedColumn& extra : extras_) {
    if (extra.name == name) return extra.origin;
    known.push_back(extra.name);
  }
  const std::string nearest = nearest_name(to_lower(name), known);
  throw MissingField(
      Error(ErrorKind::UndefinedField,
            concat("column ", quote(name), " matches no field of the copybook"))
          .with_hint(
              concat(nearest.empty() ? "" : concat("The nearest name is ", quote(nearest), ". "),
                     "Rename the column, or give it a field option.")));
}

}  // namespace cobol_fdw::table
