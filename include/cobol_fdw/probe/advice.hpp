#pragma once

#include "cobol_fdw/probe/probe.hpp"
#include "cobol_fdw/probe/trial.hpp"

namespace cobol_fdw::probe {

// The trial that fits a file best, and which of its choices the data could decide.
struct Finding {
  Trial trial;
  bool knows_family = true;
  bool knows_byte_order = true;
  bool knows_widths = true;
};

// Suggests the finding's options, and those that undo what the table has now.
Suggestions advise(const Finding& finding, const TableOptions& own);

}  // namespace cobol_fdw::probe
