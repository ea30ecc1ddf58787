#pragma once

#include "cobol_fdw/probe/trial.hpp"

namespace cobol_fdw::probe {

// Looks for one place in the copybook at which the data has more bytes, or fewer, and is otherwise
// the copybook's. `readings` are the ways to cut the data that are worth trying. The result is a
// whole explanation.
std::optional<std::string> find_displacement(const std::vector<Candidate>& readings,
                                             const storage::Head& head);

}  // namespace cobol_fdw::probe
