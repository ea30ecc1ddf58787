// The columns that a copybook gives.

#include "cobol_fdw/table/columns.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::table {
namespace {

using layout::Address;
using layout::ColumnType;
using layout::Item;
using layout::Layout;
using layout::Role;
using layout::TypeKind;

class Generator {
 public:
  Generator(const Layout& layout, const Shape& shape, const Names& names,
            const TableOptions& options)
      : layout_(layout),
        shape_(shape),
        options_(options),
        names_(names),
        extras_(extra_columns(shape, names_)) {}

  // Gives up on OccursAs::Columns as soon as there are too many.
  std::vector<GeneratedColumn> generate(OccursAs occurs) {
    occurs_ = occurs;
    columns_.clear();
    visit({&layout_.root()}, 0);
    for (const MetadataColumn metadata : options_.shape.include_metadata) {
      columns_.push_back(extras_[shape_.row().row_levels + static_cast<size_t>(metadata)]);
    }
    return columns_;
  }

 private:
  bool gave_up() const { return occurs_ == OccursAs::Columns && columns_.size() > kMaxColumns; }

  // The address has the subscripts of the OCCURS items around its item.
  void visit(Address address, uint64_t occurrence) {
    const Item& item = *address.item;
    if (shape_.is_left_out(item) || gave_up()) return;
    check_interrupts();
    if (item.has_occurs() && is_within(*shape_.row().item, item)) {
      columns_.push_back(extras_[address.row_levels++]);
    } else if (item.has_occurs() && occurs_ == OccursAs::Columns) {
      const size_t before = columns_.size();
      address.fixed.push_back(0);
      for (uint32_t& i = address.fixed.back(); i < item.occurs && !gave_up(); ++i) {
        visit_occurrence(address, occurrence * item.occurs + i);
        if (columns_.size() == before) break;
      }
      return;
    }
    visit_occurrence(address, occurrence);
  }

  void visit_occurrence(Address address, uint64_t occurrence) {
    const Item& item = *address.item;
    if (gets_column(item)) add_column(address, occurrence);
    const auto descend = [&](const Item* below) {
      address.item = below;
      visit(address, occurrence);
    };
    for (const Item* alias : item.aliases) {
      if (alias->role == Role::Condition) descend(alias);
    }
    for (const Item* child : item.children) descend(child);
    for (const Item* alias : item.aliases) {
      if (alias->role == Role::Renames) descend(alias);
    }
  }

  bool gets_column(const Item& item) const {
    const ShapeOptions& shape = options_.shape;
    if (item.entry->is_implicit) return false;
    if (item.role == Role::Elementary) return !item.is_filler() || shape.fillers == Fillers::Keep;
    if (item.is_filler()) return false;
    return item.role == Role::Condition ? shape.include_conditions : shape.include_groups;
  }

  void add_column(const Address& address, uint64_t occurrence) {
    columns_.push_back({names_.name_of(*address.item, occurrence),
                        generated_type(address, options_.values.float_format),
                        {.address = address}});
  }

  const Layout& layout_;
  const Shape& shape_;
  const TableOptions& options_;
  const Names& names_;
  std::vector<GeneratedColumn> extras_;
  OccursAs occurs_ = OccursAs::Columns;
  std::vector<GeneratedColumn> columns_;
};

// Views that are left out are not entered, since a copybook may have hundreds of them.
std::vector<const Item*> unruled_alternatives(const Item& item, const Shape& shape) {
  for (const Item* child : item.children) {
    if (child->views.empty() && shape.is_left_out(*child)) continue;
    std::vector<const Item*> groups = child->views;
    std::erase_if(groups, [&](const Item* view) {
      return view->role != Role::Group || shape.is_left_out(*view);
    });
    const size_t shown = groups.size();
    std::erase_if(
        groups, [&](const Item* view) { return shape.has_rule(*view) || shape.is_chosen(*view); });
    if (shown > 1 && !groups.empty()) return groups;
    if (shape.is_left_out(*child)) continue;
    groups = unruled_alternatives(*child, shape);
    if (!groups.empty()) return groups;
  }
  return {};
}

}  // namespace

std::vector<GeneratedColumn> extra_columns(const Shape& shape, const Names& names) {
  std::vector<GeneratedColumn> columns;
  std::set<std::string> claimed;
  const auto claim = [&](const std::string& name) {
    return *claimed.insert(names.free_name(name, claimed)).first;
  };
  for (const Item* table : occurs_items_of(*shape.row().item)) {
    const std::string name = table->is_filler() ? "filler" : names.name_of(*table);
    columns.push_back({claim(name + "_index"),
                       layout::sql_type({TypeKind::Integer}),
                       {.is_index = true, .address = {table, columns.size() + 1}}});
  }
  for (size_t i = 0; i < metadata_names().size(); ++i) {
    const auto metadata = static_cast<MetadataColumn>(i);
    columns.push_back(
        {claim(metadata_names()[i]), layout::sql_type(layout::natural_type(metadata)), {metadata}});
  }
  return columns;
}

GeneratedColumns generate_columns(const Layout& layout, const Shape& shape, const Names& names,
                                  const TableOptions& options) {
  Generator generator(layout, shape, names, options);
  GeneratedColumns result;
  result.columns = generator.generate(options.shape.occurs);
  if (result.columns.size() > kMaxColumns && options.shape.occurs == OccursAs::Columns) {
    result.columns = generator.generate(OccursAs::Arrays);
    result.fell_back_to_arrays = true;
  }
  result.unruled_alternatives = unruled_alternatives(layout.root(), shape);
  return result;
}

std::string generated_type(const Address& address, FloatFormat float_format) {
  const Item& item = *address.item;
  const ColumnType type = item.role == Role::Condition
                              ? ColumnType{TypeKind::Boolean}
                              : layout::natural_type(item.field, float_format);
  return layout::sql_type(type) + (address.free_levels() > 0 ? "[]" : "");
}

Setting binding_option(const Layout& layout, const Origin& origin) {
  if (origin.metadata) return {"source", metadata_names()[static_cast<size_t>(*origin.metadata)]};
  const Item& item = *origin.address.item;
  if (origin.is_index) return {"field", concat("INDEX(", origin.address.row_levels, ")")};
  return {"field", layout.spelling_of(item) + layout::subscript_suffix(origin.address.fixed)};
}

std::string column_comment(const Origin& origin) {
  if (origin.metadata)
    return concat("source ", metadata_names()[static_cast<size_t>(*origin.metadata)]);
  const Item& item = *origin.address.item;
  if (origin.is_index) return concat("subscript of ", path_of(item));

  std::string comment = path_of(item) + layout::subscript_suffix(origin.address.fixed);
  if (item.entry->picture) comment += concat(" PIC ", item.entry->picture->text);
  const std::string_view usage = usage_name(item);
  if (!usage.empty() && usage != "DISPLAY") comment += concat(' ', usage);
  return concat(comment, ", offset ", offset_of(origin.address),
                item.slides_with != nullptr ? " at most" : "", ", length ", item.field.size);
}

bool is_column_comment(std::string_view comment) {
  const std::string_view before_number =
      comment.substr(0, comment.find_last_not_of("0123456789") + 1);
  return before_number.ends_with(", length ") && comment.find(", offset ") != std::string::npos;
}

}  // namespace cobol_fdw::table
