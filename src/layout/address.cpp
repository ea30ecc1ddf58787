#include "cobol_fdw/layout/address.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::layout {

Address address_of(const Item& item, std::span<const uint32_t> subscripts, const Address& context) {
  const std::vector<const Item*> tables = occurs_items_of(item);
  if (subscripts.size() > tables.size()) {
    throw Error(ErrorKind::UndefinedField, concat("too many subscripts for ", quote(item.name())))
        .with_detail(concat("It is in ", count_of(tables.size(), "table"), "."));
  }

  const std::vector<const Item*> around = occurs_items_of(*context.item);
  const size_t most = std::min(tables.size() - subscripts.size(), context.bound_levels());
  size_t shared = 0;
  while (shared < most && tables[shared] == around[shared]) ++shared;

  Address address{&item, std::min(shared, context.row_levels)};
  address.fixed.assign(context.fixed.begin(),
                       context.fixed.begin() + (shared - address.row_levels));
  for (const uint32_t subscript : subscripts) {
    const Item& table = *tables[address.bound_levels()];
    if (subscript < 1 || subscript > table.occurs) {
      throw Error(ErrorKind::UndefinedField,
                  concat("subscript ", subscript, " of ", quote(item.name()), " is out of range"))
          .with_detail(concat("Table ", quote(table.name()), " has the subscripts 1 to ",
                              table.occurs, "."));
    }
    address.fixed.push_back(subscript - 1);
  }
  return address;
}

uint32_t offset_of(const Address& address) {
  const std::vector<const Item*> tables = occurs_items_of(*address.item);
  uint32_t offset = address.item->offset;
  for (size_t i = 0; i < address.fixed.size(); ++i) {
    offset += address.fixed[i] * tables[address.row_levels + i]->field.size;
  }
  return offset;
}

std::string subscript_suffix(std::span<const uint32_t> subscripts) {
  std::string suffix;
  for (const uint32_t subscript : subscripts) {
    suffix += concat(suffix.empty() ? "(" : ", ", subscript + 1);
  }
  return suffix.empty() ? suffix : suffix + ")";
}

}  // namespace cobol_fdw::layout
