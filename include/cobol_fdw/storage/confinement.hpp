#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/storage/file_descriptor.hpp"

// Every local path goes through these functions. Each throws where a relative path leaves the
// directory, by ".." or by a symbolic link, and where a link is broken. Whether a role may use an
// absolute path at all is decided in pg/.
namespace cobol_fdw::storage {

// The server's option `directory`. Without it, a relative path is refused.
using Directory = std::optional<std::string>;

// What the path leads to, or nothing if there is no such thing.
std::optional<struct stat> examine(const Directory& directory, const std::string& path);

FileDescriptor open_regular_file(const Directory& directory, const std::string& path);

FileDescriptor open_folder(const Directory& directory, const std::string& path);

// A name in an open folder, which may be searched but not read.
struct FolderEntry {
  FileDescriptor folder;
  std::string name;
  struct stat status = {};
};

// Where a path leads, even if its last name is not there. Gives nothing if its folder is not.
std::optional<FolderEntry> place_of(const Directory& directory, const std::string& path);

// The names in a folder, without "." and "..", in no order.
std::vector<std::string> folder_entries(const Directory& directory, const std::string& path);

Error not_a_regular_file(const std::string& path);

}  // namespace cobol_fdw::storage
