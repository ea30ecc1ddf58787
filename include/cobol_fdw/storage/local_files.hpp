#pragma once

#include <vector>

#include "cobol_fdw/storage/confinement.hpp"
#include "cobol_fdw/storage/storage.hpp"

namespace cobol_fdw::storage {

// The regular files of this machine. A pattern is a file's name, a directory or a glob.
std::unique_ptr<Storage> make_local_storage(Directory directory);

// What a file is when it is listed. A draft, which is known by its id, may grow afterwards.
Stamp stamp_of(const struct stat& status, uint64_t draft = 0);

// Throws unless the file is still what it was when it was listed.
FileDescriptor open_listed_file(const Directory& directory, const Object& file);

// Lists a file again, in such a way that it can be read although another has taken its name, for as
// long as the result stays open. That is not open if the file cannot be.
FileDescriptor hold_listed_file(const Directory& directory, Object& file);

// What tells one folder, or one place in it, from all others.
struct FolderKey {
  uint64_t device = 0;
  uint64_t inode = 0;

  auto operator<=>(const FolderKey&) const = default;  // NOLINT(modernize-use-nullptr)
};
struct FileKey {
  FolderKey folder;
  std::string name;

  auto operator<=>(const FileKey&) const = default;  // NOLINT(modernize-use-nullptr)
};
FolderKey key_of(const FileDescriptor& folder, const std::string& path);

// No listing has a file with the name of a draft.
std::string draft_name(uint64_t id);
bool is_draft_name(std::string_view name);

// The drafts that a listing shows in the place of their files.
class OwnDrafts {
 public:
  virtual ~OwnDrafts() = default;

  virtual std::optional<Stamp> stamp_of(const FileKey& file) = 0;
  // Those for which stamp_of() may give something.
  virtual std::vector<std::string> names_in(FolderKey folder) const = 0;
};

// Set by the server while its transaction is writing files.
inline OwnDrafts* own_drafts = nullptr;

// The part of a listed file's name after its pattern's fixed folders, which is the same wherever
// those are mounted. There is none if the pattern names that one file.
std::optional<std::string> listed_name(const std::string& pattern, const std::string& name);

// A copybook or one of its members, or nothing if there is no such file.
std::optional<std::string> read_copybook_file(const Directory& directory, const std::string& path);

}  // namespace cobol_fdw::storage
