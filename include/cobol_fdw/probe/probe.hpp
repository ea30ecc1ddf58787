#pragma once

#include <string>
#include <vector>

#include "cobol_fdw/options/options.hpp"

// cobol_probe: the options under which a file fits its copybook.
namespace cobol_fdw::probe {

// A reason gives counts, lengths and the names of fields. It never quotes the data.
struct Suggestion {
  std::string option;  // empty for a finding that no option answers
  std::string value;   // empty where the data does not tell
  std::string reason;
};
using Suggestions = std::vector<Suggestion>;

// Throws only where the copybook or the file cannot be read at all.
Suggestions probe_table(const TableOptions& options);

}  // namespace cobol_fdw::probe
