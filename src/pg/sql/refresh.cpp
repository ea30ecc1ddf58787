// cobol_refresh: brings a table's columns up to date with its copybook.

#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/column_ddl.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"

namespace cobol_fdw::pg {
namespace {

using layout::Address;
using table::RememberedPlace;

// Server-style, as are the next two. These say why PostgreSQL would refuse a change, if it would.
// The table that a column comes from, which is the table itself unless it inherits the column.
Oid defining_table(Oid relation, const char* column) {
  const char* query =
      "SELECT inhparent FROM pg_catalog.pg_inherits, pg_catalog.pg_attribute"
      " WHERE inhrelid OPERATOR(pg_catalog.=) $1 AND attrelid OPERATOR(pg_catalog.=) inhparent"
      " AND attname OPERATOR(pg_catalog.=) $2";
  Oid types[] = {OIDOID, TEXTOID};
  Datum values[] = {ObjectIdGetDatum(relation), CStringGetTextDatum(column)};
  SPI_execute_with_args(query, lengthof(types), types, values, nullptr, false, 1);
  if (SPI_processed == 0) return relation;
  bool is_null = false;
  const Datum parent = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null);
  return defining_table(DatumGetObjectId(parent), column);
}

Oid partition_root(Oid relation) {
  return get_rel_relispartition(relation) ? llast_oid(get_partition_ancestors(relation)) : relation;
}

// An object that fixes a column's type: a view or the like, or a table that stores its rows.
const char* dependent_object(Oid relation, AttrNumber number) {
  const char* query =
      "SELECT pg_catalog.pg_describe_object(classid, objid, objsubid) FROM pg_catalog.pg_depend"
      " WHERE deptype OPERATOR(pg_catalog.=) 'n' AND (refobjid OPERATOR(pg_catalog.=) $1"
      " AND refobjsubid OPERATOR(pg_catalog.=) $2 AND classid OPERATOR(pg_catalog.<>) $3"
      " OR refobjid OPERATOR(pg_catalog.=) ANY (ARRAY[$4, $5])"
      " AND objsubid OPERATOR(pg_catalog.>) 0) ORDER BY 1";
  const Oid row_type = get_rel_type_id(relation);
  Oid types[] = {OIDOID, INT4OID, OIDOID, OIDOID, OIDOID};
  Datum values[] = {ObjectIdGetDatum(relation), Int32GetDatum(number),
                    ObjectIdGetDatum(ConstraintRelationId), ObjectIdGetDatum(row_type),
                    ObjectIdGetDatum(get_array_type(row_type))};
  SPI_execute_with_args(query, lengthof(types), types, values, nullptr, false, 1);
  return SPI_processed > 0 ? SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1)
                           : nullptr;
}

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
    add_new_fields();
  }

 private:
  // An occurrence of an item or, with fewer subscripts, an array of them.
  using Key = std::pair<const layout::Item*, std::vector<uint32_t>>;

  void report(const std::string& column, const std::vector<std::string>& changes) {
    if (!changes.empty()) result_.add({column, join(changes, "; ")});
  }

  void refresh_column(const Attribute& attribute) {
    const table::ColumnDefinition& column = attribute.definition;
    ColumnOptions options = column_options(table_.options(), column.settings);
    std::optional<RememberedPlace> old;
    if (options.place) old = table::parse_place(*options.place);
    has_memory_ = has_memory_ || old;

    std::vector<std::string> changes;
    Attribute changed = attribute;
    if (const auto field = old && options.field ? respelling(options, *old) : std::nullopt) {
      changes.push_back(concat("its field is now called ", *field));
      std::ranges::find(changed.definition.settings, "field", &Setting::name)->value = *field;
      options.field = field;
    }

    table::Origin origin;
    try {
      origin = binder_.find(column.name, options, column.element_type.has_value());
    } catch (const Error& error) {
      return report(column.name, {concat("left as it is: ", error.message)});
    }
    if (!origin.is_field()) return;
    covered_.emplace(origin.address.item, origin.address.fixed);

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
    const std::string retyping = needs_type ? retype(attribute, place.type, changes) : "";
    if (needs_type && retyping.empty()) place.type = old->type;

    report(column.name, changes);
    if (!applies_ || (place == old && changes.empty())) return;
    remember_place(relation_, changed, place);
    call_server(CommandCounterIncrement);
    if (has_generated_comment(attribute))
      set_comment(relation_, column.name, column_comment(origin));
    if (!retyping.empty()) run_sql(retyping);
  }

  // A new namesake, such as one more FILLER, makes a name ambiguous or gives its number to another
  // item. The column keeps to the namesake that is most like what it remembers.
  std::optional<std::string> respelling(const ColumnOptions& options, const RememberedPlace& old) {
    if (old.options != places_.digest(options.field)) return std::nullopt;
    const layout::Layout& layout = table_.layout();
    copybook::Reference reference = copybook::parse_reference(options.field.value(), "field");
    const std::vector<const layout::Item*> named = layout.matches(reference);
    reference.name = reference.name.substr(0, reference.name.rfind('#'));

    const auto length_of = [](const RememberedPlace& place) {
      return place.where.substr(std::min(place.where.find(','), place.where.size()));
    };
    const auto offset_of = [](const RememberedPlace& place) {
      return place.where.substr(0, place.where.find(','));
    };
    std::vector<Address> best;
    int best_likeness = 0;
    for (const layout::Item* item : layout.matches(reference)) {
      Address address;
      try {
        address = address_of(*item, reference.subscripts, table_.shape().row());
      } catch (const Error&) {
        continue;
      }
      const RememberedPlace place = places_.place_of(address, {}, options.values.float_format);
      const bool is_alike = place.what == old.what && length_of(place) == length_of(old);
      const bool is_named = named.size() == 1 && named.front() == item;
      const int likeness = 8 * int{place.path == old.path} + 4 * int{is_alike} +
                           2 * int{offset_of(place) == offset_of(old)} + int{is_named};
      if (likeness > best_likeness) best.clear();
      if (likeness >= best_likeness) best.push_back(address);
      best_likeness = std::max(likeness, best_likeness);
    }
    if (best.size() != 1 || best_likeness % 2 == 1 || best_likeness == 0) return std::nullopt;
    return table::binding_option(layout, {.address = best.front()}).value;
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

  // Returns the statement that changes the type, or nothing where PostgreSQL would refuse it.
  std::string retype(const Attribute& attribute, const std::string& type,
                     std::vector<std::string>& changes) const {
    const std::string& name = attribute.definition.name;
    const Oid owner = call_server([&] { return defining_table(relation_, to_database(name)); });
    const char* dependent =
        call_server([&] { return dependent_object(relation_, attribute.number); });
    std::string sql =
        concat(alter_sql(owner), " ALTER COLUMN ", identifier_sql(name), " TYPE ", type_sql(type));
    if (owner == relation_ && dependent == nullptr) {
      changes.push_back(concat("type ", type_of(attribute), " becomes ", type));
      return sql;
    }
    changes.push_back(concat(
        "keeps its type, because ",
        owner != relation_ ? "it is inherited" : concat(to_utf8(dependent), " depends on it"),
        "; to change it, run: ", sql));
    return "";
  }

  bool has_generated_comment(const Attribute& attribute) const {
    const char* comment =
        call_server([&] { return GetComment(relation_, RelationRelationId, attribute.number); });
    return comment != nullptr && table::is_column_comment(comment);
  }

  // Whether a column or an omission takes in this occurrence, or a part of this array.
  static bool overlaps(const std::set<Key>& keys, const Address& address) {
    const auto starts_with = [](const std::vector<uint32_t>& all,
                                const std::vector<uint32_t>& some) {
      return all.size() >= some.size() && std::equal(some.begin(), some.end(), all.begin());
    };
    for (auto key = keys.lower_bound({address.item, {}});
         key != keys.end() && key->first == address.item; ++key) {
      if (starts_with(key->second, address.fixed) || starts_with(address.fixed, key->second)) {
        return true;
      }
    }
    return false;
  }

  std::set<Key> omitted_keys() {
    std::set<Key> keys;
    for (const std::string& field : omitted_fields(table_.options())) {
      // A column that had no option `field` was known by its name.
      for (const auto& option : {std::optional(field), std::optional<std::string>()}) {
        ColumnOptions options;
        options.field = option;
        try {
          const table::Origin origin = binder_.find(field, options, false);
          if (origin.is_field()) keys.emplace(origin.address.item, origin.address.fixed);
          break;
        } catch (const Error&) {
          continue;
        }
      }
    }
    return keys;
  }

  // Until a table remembers any field, nothing tells a new field from one that was left out.
  void add_new_fields() {
    const table::Names names(table_.layout());
    const std::set<Key> omitted = omitted_keys();
    const Oid root = call_server([&] { return partition_root(relation_); });
    std::vector<std::string> still_omitted;
    std::vector<NewColumn> added;
    for (table::GeneratedColumn& column :
         generate_columns(table_.layout(), table_.shape(), names, table_.options()).columns) {
      if (!column.origin.is_field() || overlaps(covered_, column.origin.address)) continue;
      if (!has_memory_ || overlaps(omitted, column.origin.address)) {
        still_omitted.push_back(table::binding_option(table_.layout(), column.origin).value);
        continue;
      }
      if (names_.contains(column.name)) column.name = names.free_name(column.name, names_);
      names_.insert(column.name);
      if (root == relation_) {
        report(column.name, {concat("added, with type ", column.type)});
        added.emplace_back(column, table_.layout(), table_.options(), places_);
      } else {
        report(column.name, {concat("not added, because the table is a partition; to add it, run: ",
                                    alter_sql(root), " ADD COLUMN ", identifier_sql(column.name),
                                    ' ', type_sql(column.type))});
      }
    }
    if (!applies_) return;
    add_columns(relation_, added);
    set_omitted_fields(relation_, table_.options(), still_omitted);
  }

  Oid relation_;
  bool applies_;
  ResultSet& result_;
  table::PlaceMaker places_;
  table::Table table_;
  table::Binder binder_;
  bool has_memory_ = false;  // whether any column had a place
  std::set<std::string> names_;
  std::set<Key> covered_;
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
