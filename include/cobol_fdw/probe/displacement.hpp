#pragma once

#include "cobol_fdw/probe/trial.hpp"

namespace cobol_fdw::probe {

struct Displaced {
  std::string explanation;  // in whole sentences
  bool is_announced;        // by the length of the records
  bool cures_values;        // that are bad, blank or out of line where the copybook puts them
};

// Looks for one place in the copybook at which the data has more bytes, or fewer, and is otherwise
// the copybook's. `readings` are the ways to cut the data that are worth trying.
std::optional<Displaced> find_displacement(const std::vector<Candidate>& readings,
                                           const storage::Head& head);

}  // namespace cobol_fdw::probe
