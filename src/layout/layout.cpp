#include "cobol_fdw/layout/layout.hpp"

#include <algorithm>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/copybook/declarations.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/layout/passes.hpp"

namespace cobol_fdw::layout {
namespace {

Role role_of(const copybook::Entry& entry) {
  if (entry.level == copybook::kConditionLevel) return Role::Condition;
  if (entry.level == copybook::kRenamesLevel) return Role::Renames;
  const bool is_group = !std::ranges::all_of(entry.children, copybook::is_alias);
  return is_group ? Role::Group : Role::Elementary;
}

}  // namespace

Layout::Layout(std::vector<copybook::Entry> entries, const LayoutOptions& options)
    : options_(options) {
  copybook::prepare_unload(entries, options);
  std::vector<copybook::Entry>& records = root_entry_.children;
  for (copybook::Entry& entry : entries) {
    if (entry.level == copybook::kLoneLevel) {
      loose_entries_.push_back(std::move(entry));
    } else if (entry.level == copybook::kRecordLevel) {
      records.push_back(std::move(entry));
    } else {
      // Top items without an 01 follow one another in an implied record.
      if (records.empty() || records.back().level == copybook::kRecordLevel) {
        records.emplace_back().position = entry.position;
      }
      records.back().children.push_back(std::move(entry));
    }
  }
  if (records.empty()) {
    throw Error(ErrorKind::Copybook, "copybook describes no record")
        .with_detail("Items of level 77 are not part of a record.");
  }
  root_entry_.position = indicator_entry_.position = records.front().position;
  indicator_entry_.picture = copybook::parse_picture("X", {});

  std::vector<Item*> trees = {&add_item(root_entry_, nullptr)};
  for (const copybook::Entry& entry : loose_entries_) trees.push_back(&add_item(entry, nullptr));
  for (Item* tree : trees) {
    assign_fields(*tree, options_);
    find_views(*tree);
    assign_offsets(*tree, options_.dialect);
  }
  variable_items_ = link_variable_items(items_, by_name_, options_);
  link_null_indicators();
  place_aliases(items_, by_name_);
}

void Layout::check_counter(const Item& table) const {
  find_counter(table, by_name_, options_);
}

Item& Layout::add_item(const copybook::Entry& entry, Item* parent) {
  check_interrupts();
  Item& item = items_.emplace_back();
  item.entry = &entry;
  item.id = items_.size() - 1;
  item.role = role_of(entry);
  item.parent = parent;
  item.owner = &item;
  item.in_record = parent != nullptr ? parent->in_record : entry.level != copybook::kLoneLevel;
  item.occurs_item = item.has_occurs() ? &item : parent != nullptr ? parent->occurs_item : nullptr;
  const bool is_named = !item.is_filler() || (item.role == Role::Elementary && item.is_written());
  if (is_named) by_name_[item.name()].push_back(&item);

  for (const copybook::Entry& child : entry.children) add_child(child, item);
  return item;
}

// A null indicator is a sibling of its column, and is laid out like any PIC X.
void Layout::add_child(const copybook::Entry& entry, Item& parent) {
  const auto add = [&](const copybook::Entry& child_entry) -> Item& {
    Item& child = add_item(child_entry, &parent);
    (is_alias(child_entry) ? parent.aliases : parent.children).push_back(&child);
    return child;
  };
  const Item* indicator = nullptr;
  const auto add_indicator = [&](NullIndicators side) {
    if (entry.is_nullable && options_.null_indicators == side) indicator = &add(indicator_entry_);
  };
  add_indicator(NullIndicators::Before);
  Item& child = add(entry);
  add_indicator(NullIndicators::After);
  child.null_indicator = indicator;
}

void Layout::link_null_indicators() {
  for (Item& item : items_) {
    if (item.entry == &indicator_entry_) item.role = Role::NullIndicator;
    if (item.null_indicator == nullptr && item.parent != nullptr) {
      item.null_indicator = item.parent->null_indicator;
    }
  }
}

std::vector<const Item*> occurs_items_of(const Item& item) {
  std::vector<const Item*> tables;
  for (const Item* table = item.occurs_item; table != nullptr; table = table->parent->occurs_item) {
    tables.insert(tables.begin(), table);
  }
  return tables;
}

bool is_within(const Item& item, const Item& outer) {
  const Item* at = &item;
  while (at != nullptr && at != &outer) at = at->parent;
  return at != nullptr;
}

bool ends_record(const Item& item) {
  for (const Item* at = &item; at->parent != nullptr; at = at->parent) {
    if (at->storage != at->parent->children.back()->storage || at->parent->has_occurs())
      return false;
  }
  return true;
}

const Item& record_of(const Item& item) {
  const Item* at = &item;
  while (at->parent != nullptr && at->parent->parent != nullptr) at = at->parent;
  return *at;
}

uint32_t character_size(const Field& field) {
  return field.kind == FieldKind::National || field.kind == FieldKind::Dbcs ? 2 : 1;
}

std::string path_of(const Item& item) {
  std::string path(item.name());
  for (const Item* above = item.parent; above != nullptr; above = above->parent) {
    if (!above->is_filler()) path.insert(0, above->entry->name + ".");
  }
  return path;
}

}  // namespace cobol_fdw::layout
