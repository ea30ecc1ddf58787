// Levels 66 and 88, which give other names to bytes that are already placed.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/layout/passes.hpp"

namespace cobol_fdw::layout {
namespace {

void take_place_of(Item& alias, const Item& item) {
  alias.owner = item.owner;
  alias.field = item.field;
  alias.offset = item.offset;
  alias.slides_with = item.slides_with;
  alias.ends_with = item.ends_with;
  alias.uneven_item = item.uneven_item;
  alias.length_prefix = item.length_prefix;
  alias.null_indicator = item.null_indicator;
}

Error bad_renames(const Item& alias, std::string_view what) {
  return item_error(*alias.entry, concat("renames ", what));
}

const Item& renamed_item(const Item& alias, const copybook::Reference& name,
                         const NameIndex& names) {
  std::vector<const Item*> items = find_items(names, name, alias.parent);
  std::erase_if(items, [](const Item* item) { return is_alias(*item->entry); });
  const std::string quoted = quote(to_string(name));
  if (items.empty()) throw bad_renames(alias, quoted + ", which is not in its record");
  if (items.size() > 1) throw bad_renames(alias, quoted + ", which is ambiguous");
  if (items.front()->occurs_item != nullptr)
    throw bad_renames(alias, quoted + ", which is in a table");
  return *items.front();
}

void place_renames(Item& alias, const NameIndex& names) {
  const copybook::Renames& renames = *alias.entry->renames;
  const Item& first = renamed_item(alias, renames.first, names);
  take_place_of(alias, first);
  if (!renames.last) return;

  const Item& last = renamed_item(alias, *renames.last, names);
  const uint32_t end = last.offset + last.field.size;
  if (last.offset < first.offset || end < first.offset + first.field.size) {
    throw bad_renames(alias, "a range that ends before its first item does");
  }
  if (last.ends_with != first.slides_with) {
    throw bad_renames(alias, "a range that holds an item of varying size");
  }
  alias.field = {};
  alias.field.size = end - first.offset;
  alias.length_prefix = alias.null_indicator = nullptr;
  while (!is_within(last, *alias.owner)) alias.owner = alias.owner->parent;
}

}  // namespace

void place_aliases(std::deque<Item>& items, const NameIndex& names) {
  for (Item& item : items) {
    if (item.role == Role::Renames) place_renames(item, names);
    if (item.role == Role::Condition) take_place_of(item, *item.parent);
  }
}

}  // namespace cobol_fdw::layout
