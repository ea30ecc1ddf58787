#pragma once

#include "cobol_fdw/storage/confinement.hpp"
#include "cobol_fdw/storage/storage.hpp"

namespace cobol_fdw::storage {

// The regular files of this machine. A pattern is a file's name, a directory or a glob.
std::unique_ptr<Storage> make_local_storage(Directory directory);

// The part of a listed file's name after its pattern's fixed folders, which is the same wherever
// those are mounted. There is none if the pattern names that one file.
std::optional<std::string> listed_name(const std::string& pattern, const std::string& name);

// A copybook or one of its members, or nothing if there is no such file.
std::optional<std::string> read_copybook_file(const Directory& directory, const std::string& path);

}  // namespace cobol_fdw::storage
