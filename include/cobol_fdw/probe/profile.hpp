#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cobol_fdw/scan/host.hpp"
#include "cobol_fdw/scan/input.hpp"

// cobol_profile: what the values of each column look like.
namespace cobol_fdw::probe {

// A better definition of a column. Every value that was read supports it.
struct Proposal {
  std::string type;  // in SQL, without the brackets of an array; empty if it stays
  Settings settings;
  std::string remark;  // a sentence, where the values leave a choice to the user
};

struct ColumnProfile {
  uint64_t nulls = 0;
  uint64_t bad_values = 0;
  Proposal proposal;
};

struct TableProfile {
  uint64_t rows = 0;
  std::vector<ColumnProfile> columns;
};

using ValuesListener = std::function<void(const table::Column&, decode::Values&)>;

// Reads all rows of a table whose on_error is 'null', and shows each batch of values to a listener.
// The host is also asked to complete decoders for dates that a column might become.
TableProfile profile_table(const table::Table& table, scan::Host& host, decode::Kernels kernels,
                           scan::OpenInput opened, const ValuesListener& listener);

}  // namespace cobol_fdw::probe
