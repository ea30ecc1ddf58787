#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/storage/local_files.hpp"

// A local file is never written in place. Its new content grows in a hidden file beside it, the
// draft, which then takes its name in one step.
namespace cobol_fdw::storage {

// A file that is to be made or replaced.
class DestinationFile {
 public:
  // Throws unless the path is relative, and leads to a folder beneath the directory.
  DestinationFile(Directory directory, std::string path);

  const Directory& directory() const { return directory_; }
  const std::string& path() const { return path_; }
  // The same for all paths that lead here.
  const FileKey& key() const { return key_; }
  int folder() const { return folder_->get(); }

  // Notes what the file is now, and throws unless that is a regular file or nothing.
  void observe();
  const std::optional<Object>& original() const { return original_; }
  const struct stat& original_status() const { return status_; }

  // Throws if the file is no longer what observe() saw.
  void check_unchanged() const;
  Error changed() const;

  // Removes the drafts that processes have left in the folder when they died.
  void remove_abandoned_drafts() const;

  // Makes the folder's names last through a crash.
  void flush_folder() const;

 private:
  std::optional<struct stat> examine() const;

  Directory directory_;
  std::string path_;
  FileKey key_;
  std::shared_ptr<const FileDescriptor> folder_;
  std::optional<Object> original_;
  struct stat status_ = {};
};

// It is removed at its end unless it has been published. The destination must outlive it.
class Draft {
 public:
  explicit Draft(const DestinationFile& destination);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  uint64_t size() const { return size_; }
  void append(Bytes bytes);
  // Appends the first bytes of the destination, or of another of its drafts.
  void append_from(const Object& source, uint64_t count);
  void cut_to(uint64_t size) noexcept;

  // The first bytes, as an object of local storage that has the destination's name.
  Object object(uint64_t size) const;

  // Gives the draft the original's permissions, and flushes it to disk.
  void finish();
  void publish();

 private:
  void copy_permissions() const;

  const DestinationFile& destination_;
  uint64_t id_ = 0;
  FileDescriptor file_;
  uint64_t size_ = 0;
  uint64_t started_ = 0;  // the system has been told to write this much to disk
  bool is_published_ = false;
};

}  // namespace cobol_fdw::storage
