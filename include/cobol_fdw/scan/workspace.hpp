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

  bool is_bad_parent(size_t record) {
    return frame.is_bad_record(record) && parents.is_parent(record);
  }

  const Table& table;
  Host& host;
  Frame frame;
  ParentTracker parents;
};

}  // namespace cobol_fdw::scan
