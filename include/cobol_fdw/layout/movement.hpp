#pragma once

#include <deque>
#include <vector>

#include "cobol_fdw/layout/layout.hpp"
#include "cobol_fdw/layout/lookup.hpp"

// The items whose size varies from record to record, and which other items move with them.
namespace cobol_fdw::layout {

// The counter of a table with DEPENDING ON, or null where the record's length stands in for it.
// Throws if there is neither.
const Item* find_counter(const Item& table, const NameIndex& names, const LayoutOptions& options);

// Links each item to its counter and to what it slides with, and returns the elastic items.
std::vector<const Item*> link_elastic_items(std::deque<Item>& items, const NameIndex& names,
                                            const LayoutOptions& options);

}  // namespace cobol_fdw::layout
