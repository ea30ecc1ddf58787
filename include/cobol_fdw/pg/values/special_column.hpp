#pragma once

#include <vector>

#include "cobol_fdw/pg/table/catalog.hpp"
#include "cobol_fdw/pg/values/datums.hpp"
#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::pg {

// A column that is an array or has a domain, and so takes the server's help in each row.
class SpecialColumn {
 public:
  // `memory` must outlast it.
  SpecialColumn(const scan::ColumnReader& reader, const Attribute& attribute, MemoryContext memory)
      : reader_(reader), attribute_(attribute), memory_(memory) {}

  // For an array, after each read.
  void take_elements(DatumColumn elements, size_t row_count);

  // Makes a row's array, in the current memory context, and checks the domains. Server-style.
  void finish(size_t row, Datum& value, bool& is_null);

  // An error may leave what the checks keep between rows half used.
  void forget_checks() { domain_cache_ = element_domain_cache_ = nullptr; }

 private:
  Datum make_array(size_t row);

  const scan::ColumnReader& reader_;
  const Attribute& attribute_;
  MemoryContext memory_;
  DatumColumn elements_;
  std::vector<size_t> first_elements_;  // by row
  void* domain_cache_ = nullptr;
  void* element_domain_cache_ = nullptr;
};

}  // namespace cobol_fdw::pg
