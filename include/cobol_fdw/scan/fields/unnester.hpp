#pragma once

#include "cobol_fdw/scan/fields/expansion.hpp"
#include "cobol_fdw/scan/rules/layout_filter.hpp"

namespace cobol_fdw::scan {

// What it takes to turn records into the elements of the OCCURS item that `unnest` names.
struct Unnester {
  explicit Unnester(RecordBatch& batch)
      : expansion(batch, {batch.table().shape().row().item}, Expansion::Filling::None),
        filter(batch, batch.table().shape().row()),
        is_checked(batch.table().shape().is_checked(*batch.table().shape().row().item)) {}

  Expansion expansion;
  LayoutFilter filter;
  bool is_checked;  // otherwise a bad counter only means that there are no elements
};

}  // namespace cobol_fdw::scan
