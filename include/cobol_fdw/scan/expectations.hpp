#pragma once

#include <cstdint>
#include <vector>

#include "cobol_fdw/records/reader.hpp"
#include "cobol_fdw/table/table.hpp"

// What a copybook says about its records, for a file whose bytes allow more than one framing.
namespace cobol_fdw::scan {

// The offsets at which an item ends under each of its views, in rising order, with every OCCURS at
// its full size.
std::vector<uint32_t> lengths_of(const layout::Item& item);

// The first packed, binary or float field, if any. Such a field may hold any byte.
const layout::Item* find_opaque_field(const layout::Layout& layout);

// The table must outlive the result.
records::Expectations expectations_of(const table::Table& table);

}  // namespace cobol_fdw::scan
