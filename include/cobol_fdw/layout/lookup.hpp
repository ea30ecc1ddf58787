#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::layout {

// The items that bear each name, in copybook order.
using NameIndex = std::unordered_map<std::string_view, std::vector<const Item*>>;

// As Layout::matches(), among the items within a scope or, without one, among all. Namesakes
// outside the scope cost next to nothing.
std::vector<const Item*> find_items(const NameIndex& index, const copybook::Reference& reference,
                                    const Item* scope);

}  // namespace cobol_fdw::layout
