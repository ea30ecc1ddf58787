#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::layout {

// The items that bear each name, in copybook order.
using NameIndex = std::unordered_map<std::string_view, std::vector<const Item*>>;

// The items within a scope, or anywhere for null, that a name may mean. Items of the same name
// outside the scope cost next to nothing.
std::vector<const Item*> find_items(const NameIndex& index, const copybook::Reference& reference,
                                    const Item* scope);

}  // namespace cobol_fdw::layout
