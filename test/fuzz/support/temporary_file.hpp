#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::fuzz {

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& bytes) { std::ofstream(path_) << bytes; }
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_ =
      std::filesystem::temp_directory_path() / concat("cobol_fdw.fuzz.", getpid(), '.', ++count_);
  static inline size_t count_ = 0;
};

}  // namespace cobol_fdw::fuzz
