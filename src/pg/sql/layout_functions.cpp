// cobol_layout and cobol_copybook: how a copybook was understood.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/layout/types.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/catalog.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"

namespace cobol_fdw::pg {
namespace {

// The first column of each item that has any.
class ItemColumns {
 public:
  struct Label {
    std::string name;
    std::string type;
  };

  explicit ItemColumns(const layout::Layout& layout) : labels_(layout.items().size()) {}

  void add(const table::Origin& origin, Label label) {
    if (!origin.is_field()) return;
    Label& first = labels_[origin.address.item->id];
    if (first.name.empty()) first = std::move(label);
  }

  const Label& of(const layout::Item& item) const { return labels_[item.id]; }

 private:
  std::vector<Label> labels_;
};

void list_items(const layout::Layout& layout, const ItemColumns& columns, ResultSet& result) {
  using Cell = ResultSet::Cell;
  const auto number_if = [](bool is_known, int64_t number) { return is_known ? number : Cell(); };
  for (const layout::Item& item : layout.items()) {
    if (!item.is_written() || item.entry->is_implicit) continue;
    const copybook::Entry& entry = *item.entry;
    const std::string counter =
        item.has_depending_on() ? to_string(entry.occurs.value().depending_on.value()) : "";
    result.add({int64_t{entry.level}, path_of(item), entry.picture ? entry.picture->text : "",
                usage_name(item), number_if(item.in_record, item.offset), int64_t{item.field.size},
                number_if(item.has_occurs(), item.occurs), counter, entry.redefines.value_or(""),
                columns.of(item).name, columns.of(item).type});
  }
}

void show_table(Oid relation, ResultSet& result) {
  check_may_select(relation);
  const OpenRelation open(relation);
  table::Table table(read_options(open.get()));
  ItemColumns columns(table.layout());
  for (const Attribute& attribute : read_attributes(open.get())) {
    try {
      table.add_column(attribute.definition);
    } catch (const Error&) {
      continue;  // users call this function to find the right name for such a column
    }
    const auto* form = TupleDescAttr(RelationGetDescr(open.get()), attribute.number - 1);
    const char* type =
        call_server([&] { return format_type_with_typemod(form->atttypid, form->atttypmod); });
    columns.add(table.columns().back().origin, {attribute.definition.name, to_utf8(type)});
  }
  list_items(table.layout(), columns, result);
}

// Server-style. It gives a list of DefElem.
List* options_in(Jsonb* object) {
  if (!JB_ROOT_IS_OBJECT(object)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("options must be a JSON object"));
  }
  List* options = NIL;
  JsonbIterator* iterator = JsonbIteratorInit(&object->root);
  JsonbValue key;
  for (JsonbIteratorToken token; (token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE;) {
    if (token != WJB_KEY) continue;
    char* name = pnstrdup(key.val.string.val, key.val.string.len);
    JsonbValue value;
    JsonbIteratorNext(&iterator, &value, true);
    char* text = value.type == jbvString
                     ? pnstrdup(value.val.string.val, value.val.string.len)
                     : JsonbToCString(nullptr, &JsonbValueToJsonb(&value)->root, 0);
    options = lappend(options, makeDefElem(name, reinterpret_cast<Node*>(makeString(text)), -1));
  }
  return options;
}

void show_text(const char* copybook, const List* options, ResultSet& result) {
  Settings settings = settings_of(options);
  for (const Setting& setting : settings) {
    if (traits_of(setting.name).input == OptionTraits::Input::None) continue;
    throw Error(ErrorKind::OptionName,
                concat("cobol_copybook takes no option ", quote(setting.name)))
        .with_hint("It reads only the text that it is given. For a table, call cobol_layout.");
  }
  settings.push_back({"copybook_text", to_utf8(copybook)});
  const table::Table table(table_options({}, settings));

  ItemColumns columns(table.layout());
  for (const table::GeneratedColumn& column :
       table::generate_columns(table.layout(), table.shape(), table::Names(table.layout()),
                               table.options())
           .columns) {
    columns.add(column.origin, {column.name, column.type});
  }
  list_items(table.layout(), columns, result);
}

}  // namespace
}  // namespace cobol_fdw::pg

using namespace cobol_fdw::pg;

SQL_FUNCTION(cobol_layout) {
  guard([&] {
    ResultSet result(fcinfo);
    show_table(PG_GETARG_OID(0), result);
  });
  return 0;
}

SQL_FUNCTION(cobol_copybook) {
  const char* copybook = text_to_cstring(PG_GETARG_TEXT_PP(0));
  const List* options = options_in(PG_GETARG_JSONB_P(1));
  guard([&] {
    ResultSet result(fcinfo);
    show_text(copybook, options, result);
  });
  return 0;
}
