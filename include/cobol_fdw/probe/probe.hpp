#pragma once

#include <string>
#include <vector>

#include "cobol_fdw/options/options.hpp"

// cobol_probe: the options under which a file fits its copybook.
namespace cobol_fdw::probe {

struct Suggestion {
  std::string option;  // empty for a finding that no option answers
  std::string value;   // empty where the data does not tell
  std::string reason;  // gives counts, lengths and the names of fields, and never quotes the data
  std::string evidence = {};  // more of the reason, which does
};
using Suggestions = std::vector<Suggestion>;

// Throws only where the copybook or the file cannot be read at all.
Suggestions probe_table(const TableOptions& options);

}  // namespace cobol_fdw::probe
