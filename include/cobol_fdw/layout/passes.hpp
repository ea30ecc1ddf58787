#pragma once

#include <deque>
#include <vector>

#include "cobol_fdw/layout/layout.hpp"
#include "cobol_fdw/layout/lookup.hpp"

// The steps from a tree of entries to a layout, in the order in which Layout takes them.
namespace cobol_fdw::layout {

// Gives each elementary item its Field and alignment, with what it inherits from its groups.
void assign_fields(Item& item, const LayoutOptions& options);

// Joins the items that share bytes.
void find_views(Item& group);

// Gives each item its offset, and each group its size.
void assign_offsets(Item& item, Dialect dialect);

// Places the items of levels 66 and 88.
void place_aliases(std::deque<Item>& items, const NameIndex& names);

// GnuCOBOL aligns a SYNC group that has a binary usage as if it were one number of its size.
uint32_t gnucobol_group_boundary(const Item& group);

// How an elementary entry that is in no group is stored.
Field field_of(const copybook::Entry& entry, const LayoutOptions& options);

// The counter of an item with DEPENDING ON, or null where the record's length stands in for it.
// Throws if there is neither.
const Item* find_counter(const Item& table, const NameIndex& names, const LayoutOptions& options);

// Links each item to its counter and to what it slides with, and returns the variable items.
std::vector<const Item*> link_variable_items(std::deque<Item>& items, const NameIndex& names,
                                             const LayoutOptions& options);

}  // namespace cobol_fdw::layout
