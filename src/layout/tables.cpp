// OCCURS DEPENDING ON: each table's counter, and which items move when the table shrinks.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/copybook/messages.hpp"
#include "cobol_fdw/layout/passes.hpp"

namespace cobol_fdw::layout {
namespace {

// Whether nothing in the record comes after an item, in any view that it is in.
bool ends_record(const Item& item) {
  for (const Item* at = &item; at->parent != nullptr; at = at->parent) {
    if (at->storage != at->parent->children.back()->storage || at->parent->is_table()) return false;
  }
  return true;
}

Error bad_counter(const Item& table, std::string_view what) {
  return error_at(table.entry->position,
                  concat("table ", quote(table.name()), " depends on ",
                         quote(to_string(*table.entry->occurs->depending_on)), ", which ", what));
}

// Null where the counter is not in the table's record.
const Item* find_counter(const Item& table, const NameIndex& names) {
  // Copybooks that repeat a name in each record type leave it unqualified; the nearest is meant.
  for (const Item* scope = table.parent; scope->parent != nullptr; scope = scope->parent) {
    const auto found = find_items(names, *table.entry->occurs->depending_on, scope);
    if (found.size() > 1) throw bad_counter(table, "is ambiguous");
    if (!found.empty()) return found.front();
  }
  return nullptr;
}

void link_counter(Item& table, std::deque<Item>& items, const NameIndex& names, Odo odo) {
  const Item* counter = find_counter(table, names);
  if (counter == nullptr) {
    if (ends_record(table)) return;
    throw bad_counter(table, "is not in its record");
  }
  if (counter->role != Role::Elementary || !counter->field.is_decimal() ||
      counter->field.scale > 0) {
    throw bad_counter(table, "is not a whole number");
  }
  if (counter->table != nullptr) throw bad_counter(table, "is itself in a table");
  if (counter->id > table.id && odo == Odo::Slide) {
    throw bad_counter(table, "comes after it")
        .with_hint("If the table always has its full size, set the option odo to 'max'.");
  }
  table.counter = counter;
  items[counter->id].counted_tables.push_back(&table);
}

class Slider {
 public:
  explicit Slider(Odo odo) : slides_(odo == Odo::Slide) {}

  // Takes and returns the last elastic table that has ended.
  const Item* follow(Item& item, const Item* last) {
    item.slides_with = last;
    for (Item* child : item.children) {
      const Item& storage = *child->storage;
      const Item* after = follow(*child, &storage == child ? last : storage.slides_with);
      // A storage with several views keeps its full size.
      if (!child->has_rivals()) {
        last = after;
      } else if (&storage == child && after != last && !ends_record(storage)) {
        throw item_error(*child->entry, "varies in size and is redefined")
            .with_hint("If it always has its full size, set the option odo to 'max'.");
      }
    }
    item.ends_with = last;
    if (!item.is_variable() && !(item.is_table() && last != item.slides_with)) return last;

    item.elastic_index = static_cast<int>(tables.size());
    item.moves_others = slides_ && !ends_record(item);
    tables.push_back(&item);
    return slides_ ? &item : nullptr;
  }

  std::vector<const Item*> tables;

 private:
  bool slides_;
};

}  // namespace

std::vector<const Item*> link_tables(std::deque<Item>& items, const NameIndex& names, Odo odo) {
  for (Item& item : items) {
    if (item.is_variable() && item.in_record) link_counter(item, items, names, odo);
  }
  Slider slider(odo);
  slider.follow(items.front(), nullptr);
  return std::move(slider.tables);
}

}  // namespace cobol_fdw::layout
