#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/records/files.hpp"
#include "cobol_fdw/records/system.hpp"

// Every path that the extension touches goes through these functions. Each throws where a relative
// path leads out of the directory, whatever follows that step, and where a link is broken.
namespace cobol_fdw::records {

// What the path leads to, or nothing if there is no such thing.
std::optional<struct stat> examine(const Directory& directory, const std::string& path);

FileDescriptor open_regular_file(const Directory& directory, const std::string& path);

// The names in a folder, without "." and "..", in no order.
std::vector<std::string> folder_entries(const Directory& directory, const std::string& path);

Error not_a_regular_file(const std::string& path);

}  // namespace cobol_fdw::records
