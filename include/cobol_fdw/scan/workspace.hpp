#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "cobol_fdw/scan/ancestor.hpp"
#include "cobol_fdw/scan/frame.hpp"
#include "cobol_fdw/scan/host.hpp"

namespace cobol_fdw::scan {

// All that the readers of a scan's columns share.
struct Workspace {
  Workspace(const Table& scanned, Host& server, decode::Kernels kernels);

  // Makes a batch the current one. It must follow the last unless it opens a file.
  void load(const records::Batch& batch, std::string_view file, bool opens_file);

  bool is_too_long_parent(size_t record) const {
    return !is_parent.empty() && is_parent[record] != 0 && frame.is_too_long(record);
  }

  const Table& table;
  Host& host;
  Frame frame;
  std::vector<std::unique_ptr<Ancestor>> ancestors;  // outermost first
  std::vector<uint8_t> is_parent;                    // by record; empty without ancestors
};

}  // namespace cobol_fdw::scan
