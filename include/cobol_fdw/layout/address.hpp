#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::layout {

// Which occurrence of an item is meant. Of the tables that it is in, the outermost take their
// subscripts from each row, the next have fixed ones, and any that remain make it an array.
struct Address {
  const Item* item = nullptr;
  size_t row_levels = 0;
  std::vector<uint32_t> fixed = {};  // from 0

  size_t bound_levels() const { return row_levels + fixed.size(); }
  size_t free_levels() const { return tables_of(*item).size() - bound_levels(); }
};

// An item as seen from another address: in the tables that they share, and for which it has no
// subscripts of its own, it is in the same occurrence. Subscripts count from 1, and are checked.
Address address_of(const Item& item, std::span<const uint32_t> subscripts, const Address& context);

// An item that takes all its subscripts from each row.
inline Address address_in_rows(const Item& item) {
  return {&item, tables_of(item).size()};
}

// Of the first element, with every table at its full size.
uint32_t offset_of(const Address& address);

// "(2, 1)" for the subscripts 1 and 0, or nothing for none.
std::string subscript_suffix(std::span<const uint32_t> subscripts);

}  // namespace cobol_fdw::layout
