#pragma once

#include <optional>

#include "cobol_fdw/probe/probe.hpp"
#include "cobol_fdw/storage/byte_source.hpp"

namespace cobol_fdw::probe {

struct FileStart {
  std::optional<storage::Head> head;  // decompressed; nothing if that is impossible
  std::optional<Suggestion> compression;
};

// The start of the first file that holds any data.
FileStart read_file_start(const TableOptions& options, uint32_t layout_length);

}  // namespace cobol_fdw::probe
