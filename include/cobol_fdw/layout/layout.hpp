#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/layout/field.hpp"
#include "cobol_fdw/options/options.hpp"

namespace cobol_fdw::layout {

enum class Role { Group, Elementary, Renames, Condition, NullIndicator };

// A copybook entry with its place in the record.
struct Item {
  const copybook::Entry* entry = nullptr;
  size_t id = 0;  // its index in Layout::items()
  Role role = Role::Group;
  Item* parent = nullptr;
  std::vector<Item*> children;  // those that take storage
  std::vector<Item*> aliases;   // its level 88 and level 66 items
  bool in_record = true;        // false for level 77

  // These describe the first occurrence, with every OCCURS at its full size. A level 88 item has
  // its parent's.
  Field field;
  uint32_t offset = 0;
  uint32_t alignment = 1;  // the largest SYNC boundary in it

  uint32_t occurs = 1;                // the most occurrences
  const Item* occurs_item = nullptr;  // the innermost OCCURS item that this is, or is in
  // The field that DEPENDING ON names, or the length of an unpadded VARCHAR. Where the record has
  // no counter, a rule or the record's length gives the count.
  const Item* counter = nullptr;
  std::vector<const Item*> counted_items;  // on a counter: the OCCURS items that depend on it

  // An item is variable if each record says how much of it there is: one with DEPENDING ON or
  // OCCURS 0 TO 1, the text of an unpadded VARCHAR, or an OCCURS item that holds one of these. What
  // follows it starts earlier by the bytes that it leaves unused, unless odo 'max' keeps them.
  int variable_index = -1;            // in Layout::variable_items()
  const Item* slides_with = nullptr;  // the last item that shrinks and ends before this one starts
  const Item* ends_with = nullptr;    // the last one that ends no later than an occurrence of it
  bool shrinks = false;               // it gives up the bytes that it leaves unused
  bool moves_others = false;          // it shrinks, and something comes after it

  // An OCCURS item is uneven if its elements can differ in size, since they hold their own
  // counters. So are all the OCCURS items around it.
  const Item* uneven_item = nullptr;          // the innermost that this item is, or is in
  std::vector<const Item*> variable_members;  // on an uneven item: those in no deeper one

  // Items that share bytes are views of one storage, for which the first of them stands.
  Item* storage = nullptr;
  std::vector<const Item*> views;  // on that first item: all of them, or just itself

  // The item whose bytes these are, or lie in: for levels 66 and 88 another, otherwise itself.
  const Item* owner = nullptr;
  const Item* length_prefix = nullptr;   // of the text of a Db2 VARCHAR
  const Item* null_indicator = nullptr;  // of the nullable Db2 column that this item is, or is in

  std::string_view name() const {
    return entry->name.empty() ? std::string_view("FILLER") : entry->name;
  }
  bool is_filler() const { return entry->name.empty(); }
  bool is_written() const { return entry->level > 0; }  // not made up, as the root is
  bool has_occurs() const { return entry->occurs.has_value(); }
  bool has_depending_on() const { return has_occurs() && entry->occurs->depending_on.has_value(); }
  bool may_be_optional() const {
    return has_occurs() && entry->occurs->min == 0 && entry->occurs->max == 1 &&
           !has_alternatives();
  }
  bool count_varies() const { return has_depending_on() || may_be_optional(); }
  bool is_uneven() const { return uneven_item == this; }
  bool occurrence_shrinks() const { return ends_with != slides_with; }
  const Item* last_to_shrink() const { return shrinks ? this : ends_with; }  // in all occurrences
  bool size_varies() const { return variable_index >= 0; }
  bool has_alternatives() const { return storage != nullptr && storage->views.size() > 1; }
  uint32_t total_size() const { return field.size * occurs; }
};

// The OCCURS items that an item is, or is in, outermost first.
std::vector<const Item*> occurs_items_of(const Item& item);

bool is_within(const Item& item, const Item& outer);  // or is that item itself

// Whether nothing in the record comes after an item, in any view that it is in.
bool ends_record(const Item& item);

// The 01 that an item is, or is in.
const Item& record_of(const Item& item);

// The bytes that each character takes for a VARCHAR's length, and for reference modification.
uint32_t character_size(const Field& field);

// The names from the record down, joined by periods, without those of FILLER groups.
std::string path_of(const Item& item);

// Where every item of a copybook is, and how it is stored.
class Layout {
 public:
  Layout(std::vector<copybook::Entry> entries, const LayoutOptions& options);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  // The root's children are the records, which are views of one storage.
  const Item& root() const { return items_.front(); }
  uint32_t length() const { return root().field.size; }
  const LayoutOptions& options() const { return options_; }

  // The items are in copybook order.
  const std::deque<Item>& items() const { return items_; }
  // The variable items are in the order of their ends, so that each depends only on earlier ones.
  const std::vector<const Item*>& variable_items() const { return variable_items_; }

  // Throws unless a DEPENDING ON has a usable counter. The constructor leaves this check of an
  // OCCURS 0 TO 1 item to whoever knows that no rule stands in for its counter.
  void check_counter(const Item& table) const;

  // The items that a name, its qualifiers and any "#n" may mean; subscripts play no part.
  std::vector<const Item*> matches(const copybook::Reference& reference) const;

  // The one item that a name means; throws otherwise. `asker` is for messages: option "unnest".
  const Item& resolve(const copybook::Reference& reference, std::string_view asker) const;

  // The shortest spelling that resolves to an item.
  std::string spelling_of(const Item& item) const;

 private:
  Item& add_item(const copybook::Entry& entry, Item* parent);
  void add_child(const copybook::Entry& entry, Item& parent);
  void link_null_indicators();

  copybook::Entry root_entry_;
  copybook::Entry indicator_entry_;
  std::vector<copybook::Entry> loose_entries_;  // level 77
  LayoutOptions options_;
  std::deque<Item> items_;
  std::vector<const Item*> variable_items_;
  std::unordered_map<std::string_view, std::vector<const Item*>> by_name_;
};

}  // namespace cobol_fdw::layout
