// cobol_refresh: brings a table's columns up to date with its copybook.

#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/column_ddl.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"

namespace cobol_fdw::pg {
namespace {

using layout::Address;
using table::OmittedField;
using table::RememberedPlace;

// Server-style.
Oid partition_root(Oid relation) {
  return get_rel_relispartition(relation) ? llast_oid(get_partition_ancestors(relation)) : relation;
}

// Occurrences of items and, with fewer subscripts, arrays of them.
class FieldSet {
 public:
  void add(const Address& address) { keys_.emplace(address.item, address.fixed); }

  // Whether any of them takes in this occurrence, or a part of this array.
  bool overlaps(const Address& address) const {
    const auto starts_with = [](const std::vector<uint32_t>& all,
                                const std::vector<uint32_t>& some) {
      return all.size() >= some.size() && std::equal(some.begin(), some.end(), all.begin());
    };
    for (auto key = keys_.lower_bound({address.item, {}});
         key != keys_.end() && key->first == address.item; ++key) {
      if (starts_with(key->second, address.fixed) || starts_with(address.fixed, key->second)) {
        return true;
      }
    }
    return false;
  }

 private:
  std::set<std::pair<const layout::Item*, std::vector<uint32_t>>> keys_;
};

class Refresh {
 public:
  Refresh(Oid relation, bool applies, ResultSet& result)
      : relation_(relation),
        applies_(applies),
        result_(result),
        places_(read_settings(relation).place_maker()),
        table_(read_options(OpenRelation(relation).get())),
        binder_(table_.layout(), table_.shape()) {}

  void run() {
    const std::vector<Attribute> attributes = read_attributes(OpenRelation(relation_).get());
    for (const Attribute& attribute : attributes) {
      names_.insert(attribute.definition.name);
      refresh_column(attribute);
    }
    for (const OmittedField& old : table::parse_omitted_fields(table_.options().omitted_fields)) {
      has_memory_ = true;
      follow_omission(old);
    }
    add_new_fields();
    if (applies_) set_omitted_fields(relation_, omissions_);
  }

 private:
  void report(const std::string& column, const std::vector<std::string>& changes) {
    if (!changes.empty()) result_.add({column, join(changes, "; ")});
  }

  std::string spelling_of(const Address& address) const {
    return table::binding_option(table_.layout(), {.address = address}).value;
  }

  void refresh_column(const Attribute& attribute) {
    const table::ColumnDefinition& column = attribute.definition;
    ColumnOptions options = column_options(table_.options(), column.settings);
    std::optional<RememberedPlace> old;
    if (options.place) old = table::parse_place(*options.place);
    has_memory_ = has_memory_ || old;

    std::vector<std::string> changes;
    if (const auto field = old && options.field ? respelling(*options.field, *old) : std::nullopt) {
      changes.push_back(concat("its field is now called ", *field));
      options.field = field;
    }
    table::Origin origin;
    try {
      origin = binder_.find(column.name, options, column.element_type.has_value());
    } catch (const Error& error) {
      return report(column.name, {concat("left as it is: ", error.message)});
    }
    if (!origin.is_field()) return;
    covered_.add(origin.address);
    // A column's name could pass to a new field, whereas the option `field` becomes ambiguous.
    if (!options.field) options.field = spelling_of(origin.address);

    RememberedPlace place =
        places_.place_of(origin.address, options.field, options.values.float_format);
    if (!old) {
      changes.push_back(concat("remembers ", place.description()));
    } else if (!place.is_same_field(*old)) {
      changes.push_back(concat("was ", old->description(), ", is now ", place.description()));
    }
    const bool needs_type =
        old && old->type != place.type && !options.picture && type_of(attribute) == old->type;
    // The column still counts as having its generated type, so a later refresh tries again.
    if (needs_type && !retype(attribute, place.type, changes)) place.type = old->type;
    report(column.name, changes);
    if (!applies_ || (options.place == to_string(place) && changes.empty())) return;

    Attribute changed = attribute;
    Settings& settings = changed.definition.settings;
    const auto field = std::ranges::find(settings, "field", &Setting::name);
    (field != settings.end() ? *field : settings.emplace_back()) = Setting{"field", *options.field};
    remember_place(relation_, changed, place);
    call_server(CommandCounterIncrement);
    if (has_generated_comment(attribute)) {
      set_comment(relation_, column.name, column_comment(origin));
    }
  }

  // The column keeps to the namesake that is most like what it remembers.
  std::optional<std::string> respelling(const std::string& field, const RememberedPlace& old) {
    if (old.options != places_.digest(field)) return std::nullopt;
    const std::vector<Address> best = table::likeliest_namesakes(
        table_.layout(), table_.shape().row(), field, old, [](const Address&) { return true; });
    if (best.size() != 1) return std::nullopt;
    const std::optional<Address> named = field_named(field, field);
    if (named && named->item == best.front().item) return std::nullopt;
    return spelling_of(best.front());
  }

  // What a column with this name, and with this option `field`, would read.
  std::optional<Address> field_named(const std::string& name,
                                     const std::optional<std::string>& field) try {
    ColumnOptions options;
    options.field = field;
    const table::Origin origin = binder_.find(name, options, false);
    return origin.is_field() ? std::optional(origin.address) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }

  std::string type_of(const Attribute& attribute) const {
    return to_utf8(call_server([&] {
      Oid type = InvalidOid;
      int32 modifier = -1;
      Oid collation = InvalidOid;
      get_atttypetypmodcoll(relation_, attribute.number, &type, &modifier, &collation);
      return format_type_with_typemod(type, modifier);
    }));
  }

  // Returns whether the column gets the type.
  bool retype(const Attribute& attribute, const std::string& type,
              std::vector<std::string>& changes) const {
    const std::string sql =
        concat(alter_sql(defining_table(relation_, attribute)), " ALTER COLUMN ",
               identifier_sql(attribute.definition.name), " TYPE ", type_sql(type));
    std::string change = concat("type ", type_of(attribute), " becomes ", type);
    std::optional<std::string> obstacle = retyping_obstacle(relation_, attribute);
    if (!obstacle && applies_) {
      // Only trying tells whether a constraint or a default suits the new type.
      const auto refusal = refusal_of([&] { run_sql(sql); });
      if (refusal) {
        const auto expression = expression_over(relation_, attribute);
        obstacle = concat(expression.value_or("PostgreSQL refuses"), " (", *refusal, ")");
      }
    } else if (const auto expression =
                   obstacle ? std::nullopt : expression_over(relation_, attribute)) {
      change += concat(", if PostgreSQL allows that: ", *expression);
    }
    changes.push_back(
        obstacle ? concat("keeps its type, because ", *obstacle, "; to change it, run: ", sql)
                 : change);
    return !obstacle;
  }

  bool has_generated_comment(const Attribute& attribute) const {
    const char* comment =
        call_server([&] { return GetComment(relation_, RelationRelationId, attribute.number); });
    return comment != nullptr && table::is_column_comment(comment);
  }

  void omit(const Address& address) {
    const std::string field = spelling_of(address);
    omitted_.add(address);
    omissions_.push_back({field, places_.place_of(address, field, FloatFormat::Hex)});
  }

  // An entry stays while its field is absent, since a later copybook may bring the field back. It
  // goes once the user has given the field a column again.
  void follow_omission(const OmittedField& old) {
    if (!old.place) {
      // A column that had no option `field` was known by its name.
      std::optional<Address> address = field_named(old.field, old.field);
      if (!address) address = field_named(old.field, std::nullopt);
      if (!address) return omissions_.push_back(old);
      if (!covered_.overlaps(*address)) omit(*address);
      return;
    }
    const auto likeliest = [&](bool is_covered) {
      return table::likeliest_namesakes(table_.layout(), table_.shape().row(), old.field,
                                        *old.place, [&](const Address& address) {
                                          return covered_.overlaps(address) == is_covered &&
                                                 !omitted_.overlaps(address);
                                        });
    };
    const auto is_in_old_group = [&](const std::vector<Address>& found) {
      return !found.empty() && path_of(*found.front().item) == old.place->path;
    };
    const std::vector<Address> free = likeliest(false);
    if (!is_in_old_group(free) && is_in_old_group(likeliest(true))) return;
    free.empty() ? omissions_.push_back(old) : omit(free.front());
  }

  // Until a table remembers any field, nothing tells a new field from one that was left out.
  void add_new_fields() {
    const table::Names names(table_.layout());
    std::vector<NewColumn> added;
    for (table::GeneratedColumn& column :
         generate_columns(table_.layout(), table_.shape(), names, table_.options()).columns) {
      const Address& address = column.origin.address;
      if (!column.origin.is_field() || covered_.overlaps(address) || omitted_.overlaps(address)) {
        continue;
      }
      if (!has_memory_) {
        omit(address);
        continue;
      }
      if (names_.contains(column.name)) column.name = names.free_name(column.name, names_);
      names_.insert(column.name);
      added.emplace_back(column, table_.layout(), table_.options(), places_);
    }

    const Oid root = call_server([&] { return partition_root(relation_); });
    const bool are_added = root == relation_ && (!applies_ || !refusal_to_add(added));
    for (const NewColumn& column : added) {
      const std::optional<std::string> obstacle = are_added ? std::nullopt
                                                  : root != relation_
                                                      ? "the table is a partition"
                                                      : refusal_to_add({&column, 1});
      report(column.name,
             {!obstacle ? concat("added, with type ", column.type)
                        : concat("not added, because ", *obstacle,
                                 "; to add it, run: ", alter_sql(root), " ADD COLUMN ",
                                 identifier_sql(column.name), ' ', type_sql(column.type))});
    }
  }

  // Adds all of the columns, or none.
  std::optional<std::string> refusal_to_add(std::span<const NewColumn> columns) const {
    return columns.empty() ? std::nullopt : refusal_of([&] { add_columns(relation_, columns); });
  }

  Oid relation_;
  bool applies_;
  ResultSet& result_;
  table::PlaceMaker places_;
  table::Table table_;
  table::Binder binder_;
  bool has_memory_ = false;  // whether the table remembered any field
  std::set<std::string> names_;
  FieldSet covered_;  // by columns
  FieldSet omitted_;
  std::vector<OmittedField> omissions_;
};

}  // namespace
}  // namespace cobol_fdw::pg

SQL_FUNCTION(cobol_refresh) {
  using namespace cobol_fdw::pg;
  const Oid relation = PG_GETARG_OID(0);
  const bool applies = PG_GETARG_BOOL(1);
  if (applies) PreventCommandIfReadOnly("cobol_refresh()");
  SPI_connect();
  guard([&] {
    ResultSet result(fcinfo);
    lock_own_table(relation, applies ? AccessExclusiveLock : AccessShareLock);
    Refresh(relation, applies, result).run();
  });
  SPI_finish();
  return 0;
}
