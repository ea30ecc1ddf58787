#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Finding files. A relative path is resolved beneath `directory` and never leaves it, by ".." or by
// a symbolic link; without a directory it is refused. Only regular files are opened. Whether a role
// may use an absolute path at all is decided in pg/.
namespace cobol_fdw::records {

using Directory = std::optional<std::string>;

// What a file was when the scan started. Plain data, so that it can be shared with workers.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  uint64_t links = 0;
  uint64_t modified_ns = 0;
  uint64_t status_changed_ns = 0;
};

struct DataFile {
  std::string name;  // relative or absolute, as the pattern was
  FileStamp stamp;
  // Ruled out by a condition on its name. It is never opened, but stays in the list so that slices
  // do not depend on the query.
  bool skipped = false;
};

// The files that a file name, directory or glob stands for, in name order. None is opened. No match
// is an error.
std::vector<DataFile> list_files(const Directory& directory, const std::string& pattern);

// The part of a listed file's name after its pattern's fixed folders, which is the same wherever
// those are mounted. Nothing if the pattern names that one file.
std::optional<std::string> listed_name(const std::string& pattern, const std::string& name);

// A copybook or one of its members, or nothing if there is no such file.
std::optional<std::string> read_copybook_file(const Directory& directory, const std::string& path);

}  // namespace cobol_fdw::records
