#pragma once

#include "cobol_fdw/probe/probe.hpp"
#include "cobol_fdw/probe/trial.hpp"

namespace cobol_fdw::probe {

// The candidate that fits a file, and what its rivals left open.
struct Finding {
  Trial trial;
  bool knows_family = true;
  bool knows_byte_order = true;
  bool knows_widths = true;
};

// The options for it, with those that undo what the table has now.
Suggestions advise(const Finding& finding, const TableOptions& own);

}  // namespace cobol_fdw::probe
