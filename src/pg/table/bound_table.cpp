#include "cobol_fdw/pg/table/bound_table.hpp"

#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/host.hpp"
#include "cobol_fdw/scan/errors/error_policy.hpp"

namespace cobol_fdw::pg {

namespace {

Error changed_field(const std::string& column, const std::string& table, std::string detail) {
  return Error(ErrorKind::Copybook, concat("the field of column ", quote(column),
                                           " of foreign table ", quote(table), " has changed"))
      .with_detail(std::move(detail))
      .with_hint(
          "If the data has changed with the copybook, accept the change with the function "
          "cobol_refresh. Otherwise, put the old copybook back.");
}

}  // namespace

BoundTable::BoundTable(Relation relation, const std::optional<std::string>& filename, Oid reader)
    : BoundTable(relation, read_settings(RelationGetRelid(relation)), filename, reader) {}

BoundTable::BoundTable(Relation relation, const TableSettings& settings,
                       const std::optional<std::string>& filename, Oid reader)
    : relation_(RelationGetRelid(relation)),
      name_(to_utf8(RelationGetRelationName(relation))),
      table_(with_file(read_options(settings, relation->rd_rel->relowner, reader), filename)) {
  std::vector<Attribute> attributes = read_attributes(relation);
  if (attributes.empty()) {
    throw Error(ErrorKind::UndefinedField,
                concat("foreign table ", quote(name_), " has no columns"))
        .with_hint(
            "Add columns, or create the table again while the event trigger cobol_fdw_columns is "
            "enabled.");
  }
  table_.reserve_columns(attributes.size());
  const table::PlaceMaker places = settings.place_maker();
  table::Binder binder(table_.layout(), table_.shape());
  for (Attribute& attribute : attributes) bind(std::move(attribute), places, binder);
}

void BoundTable::bind(Attribute attribute, const table::PlaceMaker& places, table::Binder& binder) {
  const table::ColumnDefinition& definition = attribute.definition;
  const ColumnOptions options = column_options(table_.options(), definition.settings);
  std::optional<table::RememberedPlace> old;
  if (options.place) old = table::parse_place(*options.place);
  if (old && old->options != places.digest(options.field)) old.reset();

  const auto changed = [&](std::string_view now) {
    return changed_field(definition.name, name_, concat("It was ", old->description(), ". ", now));
  };
  std::optional<Error> failure;
  try {
    if (old) {
      const table::Origin origin =
          binder.find(definition.name, options, definition.element_type.has_value());
      const table::RememberedPlace now =
          origin.is_field()
              ? places.place_of(origin.address, options.field, options.values.float_format)
              : *old;
      if (!now.is_same_field(*old)) throw changed(concat("It is now ", now.description(), "."));
    }
    table_.add_column(definition);
    attributes_.push_back(std::move(attribute));
    return;
  } catch (const table::MissingField& missing) {
    if (table_.options().missing_fields == MissingFields::Error) {
      failure = missing;
    } else if (definition.not_null) {
      failure =
          Error(ErrorKind::NullNotAllowed, concat("null value in column ", quote(definition.name),
                                                  " violates not-null constraint"))
              .with_detail("The column matches no field of the copybook.");
    }
  } catch (const Error& error) {
    const bool has_namesake = old && error.kind == ErrorKind::UndefinedField;
    failure = has_namesake ? changed("Several fields now have its name.") : error;
  }
  unbound_.push_back({std::move(attribute), std::move(failure)});
}

const ValueType& BoundTable::value_type(size_t index) const {
  return column(index).is_array ? attribute(index).element_type : attribute(index).type;
}

scan::ValueForm BoundTable::form(size_t index) const {
  ServerHost host(*this, CurrentMemoryContext);
  return scan::form_of(column(index), host);
}

std::optional<size_t> BoundTable::column_of(AttrNumber number) const {
  const auto found = std::ranges::lower_bound(attributes_, number, {}, &Attribute::number);
  if (found == attributes_.end() || found->number != number) return std::nullopt;
  return found - attributes_.begin();
}

bool BoundTable::checks_every_column(const std::vector<size_t>& columns) const {
  return scan::ErrorPolicy::checks_every_column(table_, columns);
}

std::vector<size_t> BoundTable::columns_of(const std::vector<AttrNumber>& numbers) const {
  const std::set<AttrNumber> wanted(numbers.begin(), numbers.end());
  const auto is_wanted = [&](const Attribute& attribute) {
    return wanted.contains(attribute.number) || wanted.contains(InvalidAttrNumber);
  };
  std::vector<size_t> columns;
  for (size_t i = 0; i < attributes_.size(); ++i) {
    if (is_wanted(attributes_[i])) columns.push_back(i);
  }

  const bool wants_all = !unbound_.empty() && checks_every_column(columns);
  for (const Unbound& unbound : unbound_) {
    if (!wants_all && !is_wanted(unbound.attribute)) continue;
    if (unbound.failure) throw Error(*unbound.failure);
    if (const ValueType& type = unbound.attribute.type; type.is_domain()) {
      call_server([&] { domain_check(0, true, type.declared, nullptr, nullptr); });
    }
  }
  return columns;
}

Error BoundTable::just_changed() const {
  return Error(ErrorKind::Copybook,
               concat("the copybook of foreign table ", quote(name_), " has just changed"))
      .with_hint("Run the query again.");
}

size_t BoundTable::memory() const {
  // As in "OR 2", a few characters can make a whole condition.
  constexpr size_t kBytesPerRuleCharacter = sizeof(copybook::Condition) / 4;
  const TableOptions& options = table_.options();
  size_t bytes = table_.copybook().memory() + options.input.copybook_text.value_or("").size() +
                 options.shape.rules.value_or("").size() * kBytesPerRuleCharacter;
  bytes += unbound_.size() * (sizeof(Unbound) + sizeof(table::Column));
  for (const Attribute& attribute : attributes_) {
    bytes += sizeof(attribute) + sizeof(table::Column);
    for (const Setting& setting : attribute.definition.settings) {
      bytes += sizeof(setting) + 2 * setting.value.size();
    }
  }
  return bytes;
}

}  // namespace cobol_fdw::pg
