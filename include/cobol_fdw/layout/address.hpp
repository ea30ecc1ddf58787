#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::layout {

// Which occurrence of an item is meant. Of the OCCURS items around it, the outermost take their
// subscripts from each row, the next have fixed ones, and any that remain make it an array.
struct Address {
  const Item* item = nullptr;
  size_t row_levels = 0;
  std::vector<uint32_t> fixed = {};  // from 0

  size_t bound_levels() const { return row_levels + fixed.size(); }
  size_t free_levels() const { return occurs_items_of(*item).size() - bound_levels(); }
};

// The address of an item as seen from `context`, from which it takes the outer subscripts that it
// lacks. The given subscripts count from 1, and are checked.
Address address_of(const Item& item, std::span<const uint32_t> subscripts, const Address& context);

// An item that takes all its subscripts from each row.
inline Address address_in_rows(const Item& item) {
  return {&item, occurs_items_of(item).size()};
}

// The offset of an address's first element, with every OCCURS at its full size.
uint32_t offset_of(const Address& address);

// "(2, 1)" for the subscripts 1 and 0, or nothing for none.
std::string subscript_suffix(std::span<const uint32_t> subscripts);

}  // namespace cobol_fdw::layout
