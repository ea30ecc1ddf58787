#pragma once

#include <optional>

#include "cobol_fdw/probe/probe.hpp"
#include "cobol_fdw/records/reader.hpp"

namespace cobol_fdw::probe {

struct Sample {
  std::optional<records::Head> head;  // decompressed; nothing if that is impossible
  std::optional<Suggestion> compression;
};

// The start of the first file that holds any data, or of the program's output.
Sample take_sample(const TableOptions& options, uint32_t layout_length);

}  // namespace cobol_fdw::probe
