// The items whose size varies from record to record, and which other items move with them.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/layout/passes.hpp"

namespace cobol_fdw::layout {
namespace {

Error bad_counter(const Item& table, std::string_view what) {
  Error error =
      error_at(table.entry->position,
               concat("table ", quote(table.name()), " depends on ",
                      quote(to_string(*table.entry->occurs->depending_on)), ", which ", what));
  if (table.may_be_optional()) error.hint = "Say in the option rules when it is present.";
  return error;
}

const Item* nearest_counter(const Item& table, const NameIndex& names) {
  // Copybooks that repeat a name in each record type leave it unqualified; the nearest is meant.
  for (const Item* scope = table.parent; scope->parent != nullptr; scope = scope->parent) {
    const auto found = find_items(names, *table.entry->occurs->depending_on, scope);
    if (found.size() > 1) throw bad_counter(table, "is ambiguous");
    if (!found.empty()) return found.front();
  }
  return nullptr;
}

void link_counter(Item& table, std::deque<Item>& items, const NameIndex& names,
                  const LayoutOptions& options) {
  try {
    table.counter = find_counter(table, names, options);
  } catch (const Error&) {
    // A rule may yet stand in for this counter. If none does, Layout::check_counter() is called.
    if (!table.may_be_optional()) throw;
  }
  if (table.counter != nullptr) items[table.counter->id].counted_items.push_back(&table);
}

void find_uneven_tables(std::deque<Item>& items) {
  for (const Item& item : items) {
    if (!item.in_record) continue;
    // The rule of an optional group may test any field of the element that it is in.
    const Item* table = item.may_be_optional()    ? item.parent->occurs_item
                        : item.counter != nullptr ? item.counter->occurs_item
                                                  : nullptr;
    for (; table != nullptr && !table->is_uneven(); table = table->parent->occurs_item) {
      items[table->id].uneven_item = table;
    }
  }
  for (Item& item : items) {
    if (!item.is_uneven() && item.parent != nullptr) item.uneven_item = item.parent->uneven_item;
  }
}

class Slider {
 public:
  Slider(std::deque<Item>& items, bool slides) : items_(items), slides_(slides) {}

  // Takes and returns the last item that shrinks and has ended.
  const Item* follow(Item& item, const Item* last) {
    item.slides_with = last;
    for (Item* child : item.children) {
      const Item& storage = *child->storage;
      const Item* after = follow(*child, &storage == child ? last : storage.slides_with);
      // A storage with several views keeps its full size.
      if (!child->has_alternatives()) {
        last = after;
      } else if (&storage == child && after != last && !ends_record(storage)) {
        throw item_error(*child->entry, "varies in size and is redefined")
            .with_hint(concat("If it always has its full size, set the option ",
                              after->count_varies() ? "odo to 'max'." : "varchar to 'padded'."));
      }
    }
    const bool is_varchar = !item.has_occurs() && item.counter != nullptr;
    item.ends_with = is_varchar ? &item : last;
    item.shrinks = is_varchar || (item.count_varies() && slides_) ||
                   (item.has_occurs() && item.occurrence_shrinks());
    if (!item.shrinks && !item.count_varies() && !item.is_uneven()) return last;

    item.variable_index = static_cast<int>(variable_items.size());
    item.moves_others = item.shrinks && !ends_record(item);
    variable_items.push_back(&item);
    if (const Item* around = item.parent->uneven_item) {
      items_[around->id].variable_members.push_back(&item);
    }
    return item.shrinks ? &item : last;
  }

  std::vector<const Item*> variable_items;

 private:
  std::deque<Item>& items_;
  bool slides_;
};

}  // namespace

const Item* find_counter(const Item& table, const NameIndex& names, const LayoutOptions& options) {
  const Item* counter = nearest_counter(table, names);
  if (counter == nullptr) {
    if (ends_record(table)) return nullptr;
    throw bad_counter(table, "is not in its record");
  }
  if (counter->role != Role::Elementary || !counter->field.is_decimal() ||
      counter->field.scale > 0) {
    throw bad_counter(table, "is not a whole number");
  }
  if (counter->occurs_item != nullptr && !is_within(*table.parent, *counter->occurs_item)) {
    throw bad_counter(table, "is itself in a table")
        .with_detail("A counter can only be in a table that also holds the table that it counts.");
  }
  if (counter->id < table.id) return counter;
  if (counter->occurs_item != nullptr || options.varchar == Varchar::Unpadded) {
    throw bad_counter(table, "comes after it");
  }
  if (!options.slides()) return counter;
  throw bad_counter(table, "comes after it")
      .with_hint("If the table always has its full size, set the option odo to 'max'.");
}

std::vector<const Item*> link_variable_items(std::deque<Item>& items, const NameIndex& names,
                                             const LayoutOptions& options) {
  for (Item& item : items) {
    if (!item.in_record) continue;
    if (item.has_depending_on()) link_counter(item, items, names, options);
    if (item.length_prefix != nullptr && options.varchar == Varchar::Unpadded) {
      item.counter = item.length_prefix;
    }
  }
  find_uneven_tables(items);
  Slider slider(items, options.slides());
  slider.follow(items.front(), nullptr);
  return std::move(slider.variable_items);
}

}  // namespace cobol_fdw::layout
