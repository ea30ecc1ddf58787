#pragma once

#include "cobol_fdw/scan/fields/expansion.hpp"
#include "cobol_fdw/scan/rules/layout_filter.hpp"

namespace cobol_fdw::scan {

// What it takes to turn records into the elements of the table that `unnest` names.
struct Unnester {
  explicit Unnester(RecordBatch& frame)
      : expansion(frame, {frame.table().shape().row().item}, Expansion::Filling::None),
        filter(frame, frame.table().shape().row()),
        is_checked(frame.table().shape().is_checked(*frame.table().shape().row().item)) {}

  Expansion expansion;
  LayoutFilter filter;
  bool is_checked;  // otherwise a bad counter only means that there are no elements
};

}  // namespace cobol_fdw::scan
