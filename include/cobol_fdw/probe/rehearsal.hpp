#pragma once

#include "cobol_fdw/probe/probe.hpp"
#include "cobol_fdw/probe/trial.hpp"

namespace cobol_fdw::probe {

// Scans the head's records under the suggestions, and adds what the scan would still ask for: an
// option whose default is right but has to be stated, or a remark where it would stop.
void rehearse(Suggestions& rows, const Trial& trial, const storage::Head& head);

}  // namespace cobol_fdw::probe
