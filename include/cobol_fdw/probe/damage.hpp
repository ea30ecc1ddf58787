#pragma once

#include "cobol_fdw/probe/trial.hpp"

namespace cobol_fdw::probe {

// The record at which a file stops fitting its copybook for good.
struct Damage {
  uint64_t good_records = 0;
  std::string explanation;  // in whole sentences
};

// Follows the reading that fits the file's first records best. `file` is the input of the one file
// that the head is of; if it can be read again, the search goes on past the head.
std::optional<Damage> find_damage(const std::vector<Candidate>& readings, const storage::Head& head,
                                  const records::Input& file);

}  // namespace cobol_fdw::probe
