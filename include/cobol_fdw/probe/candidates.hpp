#pragma once

#include <deque>
#include <vector>

#include "cobol_fdw/probe/trial.hpp"

// The readings that are worth a trial. Of two that come to the same, the earlier is the better.
namespace cobol_fdw::probe {

// Whether there are packed, binary or float fields, which no conversion of text leaves whole.
bool has_opaque_fields(const layout::Layout& layout);

// Adds to a table its variants under the options that move some of its fields.
void add_other_layouts(std::deque<scan::Table>& tables);

std::vector<Dialect> dialects_of(const std::deque<scan::Table>& tables);

// The framings of what lies between the headers and trailers that `ends` gives.
std::vector<Reading> framings(const Dialect& dialect, const records::Head& head,
                              const RecordOptions& ends);

// Those that need bytes to be skipped at either end.
std::vector<Reading> framings_with_ends(const Dialect& dialect, const records::Head& head);

}  // namespace cobol_fdw::probe
