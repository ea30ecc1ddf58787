#include "cobol_fdw/pg/table/bound_table.hpp"

#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/host.hpp"

namespace cobol_fdw::pg {

BoundTable::BoundTable(Relation relation)
    : name_(to_utf8(RelationGetRelationName(relation))),
      table_(read_options(relation)),
      attributes_(read_attributes(relation)) {
  if (attributes_.empty()) {
    throw Error(ErrorKind::UndefinedField,
                concat("foreign table ", quote(name_), " has no columns"))
        .with_hint(
            "Add columns, or create the table again while the event trigger cobol_fdw_columns is "
            "enabled.");
  }
  table_.reserve_columns(attributes_.size());
  for (const Attribute& attribute : attributes_) table_.add_column(attribute.definition);
}

const ValueType& BoundTable::value_type(size_t index) const {
  return column(index).is_array ? attribute(index).element_type : attribute(index).type;
}

scan::ValueForm BoundTable::form(size_t index) const {
  ServerHost host(*this, CurrentMemoryContext);
  return scan::form_of(column(index), host);
}

std::vector<size_t> BoundTable::columns_of(const std::vector<AttrNumber>& numbers) const {
  const std::set<AttrNumber> wanted(numbers.begin(), numbers.end());
  std::vector<size_t> columns;
  for (size_t i = 0; i < attributes_.size(); ++i) {
    if (wanted.contains(attributes_[i].number) || wanted.contains(InvalidAttrNumber)) {
      columns.push_back(i);
    }
  }
  return columns;
}

size_t BoundTable::memory() const {
  // As in "OR 2", a few characters can make a whole condition.
  constexpr size_t kBytesPerRuleCharacter = sizeof(copybook::Condition) / 4;
  const TableOptions& options = table_.options();
  size_t bytes = table_.copybook().memory() + options.input.copybook_text.value_or("").size() +
                 options.shape.rules.value_or("").size() * kBytesPerRuleCharacter;
  for (const Attribute& attribute : attributes_) {
    bytes += sizeof(attribute) + sizeof(scan::Column);
    for (const Setting& setting : attribute.definition.settings) {
      bytes += sizeof(setting) + 2 * setting.value.size();
    }
  }
  return bytes;
}

}  // namespace cobol_fdw::pg
