#include "cobol_fdw/storage/draft.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <random>
#include <vector>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::storage {
namespace {

namespace fs = std::filesystem;

// Copying, and writing to disk, go on in steps of this size, so that a cancel is not kept waiting.
constexpr uint64_t kStepBytes = uint64_t{8} << 20;

constexpr mode_t kPermissionBits = 07777;
constexpr mode_t kModeOfNewFiles = 0644;  // as COPY TO gives

// A transaction that writes hundreds of partitions needs only one descriptor for their folder.
std::shared_ptr<const FileDescriptor> shared_folder(FileDescriptor folder, FolderKey key) {
  static std::map<FolderKey, std::weak_ptr<const FileDescriptor>> open_folders;
  std::erase_if(open_folders, [](const auto& entry) { return entry.second.expired(); });
  if (auto shared = open_folders[key].lock()) return shared;
  auto shared = std::make_shared<const FileDescriptor>(std::move(folder));
  open_folders[key] = shared;
  return shared;
}

Error cannot_write(const std::string& path, std::string_view what, ErrorKind kind) {
  return {kind, concat("cannot write to ", quote(path), ", which is ", what)};
}

bool is_same_version(const struct stat& a, const struct stat& b) {
  const auto are_equal = [](timespec x, timespec y) {
    return x.tv_sec == y.tv_sec && x.tv_nsec == y.tv_nsec;
  };
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino && a.st_size == b.st_size &&
         are_equal(a.st_mtim, b.st_mtim) && are_equal(a.st_ctim, b.st_ctim);
}

FileDescriptor open_parent(const Directory& directory, const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return open_folder(directory, parent.empty() ? "." : parent);
}

}  // namespace

DestinationFile::DestinationFile(Directory directory, std::string path)
    : directory_(std::move(directory)), path_(std::move(path)) {
  if (path_.starts_with('/'))
    throw cannot_write(path_, "an absolute path", ErrorKind::PermissionDenied);
  // This confines the whole path, before anything is said about what it leads to.
  const std::optional<struct stat> status = storage::examine(directory_, path_);
  const std::string name = fs::path(path_).filename();
  if (name.empty() || (status && S_ISDIR(status->st_mode))) {
    throw cannot_write(path_, "a directory", ErrorKind::NotSupported)
        .with_hint("Set the option filename to one file.");
  }
  if (is_draft_name(name))
    throw cannot_write(path_, "named like a temporary file", ErrorKind::NotSupported);
  FileDescriptor folder = open_parent(directory_, path_);
  key_ = {key_of(folder, path_), name};
  folder_ = shared_folder(std::move(folder), key_.folder);
}

std::optional<struct stat> DestinationFile::examine() const {
  struct stat status {};
  if (fstatat(folder(), key_.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return status;
  if (errno != ENOENT) throw system_failure(errno, "access file", path_);
  return std::nullopt;
}

void DestinationFile::observe() {
  const std::optional<struct stat> status = examine();
  if (!status) return;
  if (S_ISLNK(status->st_mode)) {
    throw cannot_write(path_, "a symbolic link", ErrorKind::PermissionDenied)
        .with_hint("Set the option filename to the file itself.");
  }
  if (!S_ISREG(status->st_mode)) throw not_a_regular_file(path_);
  status_ = *status;
  original_ = {path_, stamp_of(status_)};
}

void DestinationFile::check_unchanged() const {
  const std::optional<struct stat> status = examine();
  const bool is_same_file =
      status && original_ ? is_same_version(*status, status_) : !status && !original_;
  if (!is_same_file || key_of(open_parent(directory_, path_), path_) != key_.folder)
    throw changed();
}

Error DestinationFile::changed() const {
  return Error(ErrorKind::Framing, concat("file ", quote(path_),
                                          " was changed by another program during the transaction"))
      .with_detail("The file has been left as that program made it.")
      .with_hint("Run the transaction again.");
}

// Whoever makes a draft keeps it locked, and the lock ends with the process however that ends.
void DestinationFile::remove_abandoned_drafts() const {
  const fs::path parent = fs::path(path_).parent_path();
  for (const std::string& name : folder_entries(directory_, parent.empty() ? "." : parent)) {
    struct stat status {};
    if (!is_draft_name(name) ||
        fstatat(folder(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
      continue;
    const FileDescriptor file(
        openat(folder(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (file.is_open() && flock(file.get(), LOCK_SH | LOCK_NB) == 0)
      unlinkat(folder(), name.c_str(), 0);
  }
}

void DestinationFile::flush_folder() const {
  // Some file systems cannot flush a folder, and have no need to.
  if (fsync(folder()) != 0 && errno != EINVAL)
    throw system_failure(errno, "flush the directory of file", path_);
}

Draft::Draft(const DestinationFile& destination) : destination_(destination) {
  std::random_device random;
  // Another process may take the draft for abandoned in the moment before it is locked.
  for (struct stat status{}; status.st_nlink == 0;) {
    check_interrupts();
    id_ = uint64_t{random()} << 32 | random() | 1;
    file_ = FileDescriptor(openat(destination.folder(), draft_name(id_).c_str(),
                                  O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (!file_.is_open())
      throw system_failure(errno, "create a temporary file beside", destination.path());
    if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) continue;
    if (fstat(file_.get(), &status) != 0)
      throw system_failure(errno, "access file", destination.path());
  }
}

Draft::~Draft() {
  if (!is_published_) unlinkat(destination_.folder(), draft_name(id_).c_str(), 0);
}

void Draft::append(Bytes bytes) {
  while (!bytes.empty()) {
    check_interrupts();
    const ssize_t count =
        pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(size_));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0)
      throw system_failure(count < 0 ? errno : ENOSPC, "write file", destination_.path());
    size_ += count;
    bytes = bytes.subspan(count);
  }
  // The disk works while the next rows are made, which leaves little for the commit to wait for.
  if (size_ - started_ < kStepBytes) return;
  sync_file_range(file_.get(), static_cast<off_t>(started_), static_cast<off_t>(size_ - started_),
                  SYNC_FILE_RANGE_WRITE);
  started_ = size_;
}

void Draft::append_from(const Object& source, uint64_t count) {
  const FileDescriptor from = open_listed_file(destination_.directory(), source);
  // The system shares the blocks if it can. Where it cannot even copy them, they are read.
  off_t offset = 0;
  for (ssize_t copied = 1; copied > 0 && static_cast<uint64_t>(offset) < count;) {
    check_interrupts();
    auto end = static_cast<off_t>(size_);
    copied = copy_file_range(from.get(), &offset, file_.get(), &end,
                             std::min(count - offset, kStepBytes), 0);
    size_ = end;
  }
  std::vector<uint8_t> buffer(std::min(count - offset, kStepBytes / 8));
  while (static_cast<uint64_t>(offset) < count) {
    const ssize_t got =
        pread(from.get(), buffer.data(), std::min<uint64_t>(buffer.size(), count - offset), offset);
    if (got == 0) throw destination_.changed();
    if (got < 0 && errno != EINTR) throw system_failure(errno, "read file", destination_.path());
    append(Bytes(buffer).first(std::max<ssize_t>(got, 0)));
    offset += std::max<ssize_t>(got, 0);
  }
}

// Cutting the file now only frees its space, since finish() does so too.
void Draft::cut_to(uint64_t size) noexcept {
  size_ = size;
  started_ = std::min(started_, size);
  [[maybe_unused]] const int result = ftruncate(file_.get(), static_cast<off_t>(size));
}

Object Draft::object(uint64_t size) const {
  struct stat status {};
  if (fstat(file_.get(), &status) != 0)
    throw system_failure(errno, "access file", destination_.path());
  status.st_size = static_cast<off_t>(size);
  return {destination_.path(), stamp_of(status, id_)};
}

// The owner and group are kept as far as the system allows the server to give them.
void Draft::copy_permissions() const {
  const struct stat& old = destination_.original_status();
  if (fchown(file_.get(), old.st_uid, old.st_gid) != 0) {
    [[maybe_unused]] const int result = fchown(file_.get(), static_cast<uid_t>(-1), old.st_gid);
  }
  // The mode of a file with an access list shows only the list's mask.
  constexpr const char* kAccessList = "system.posix_acl_access";
  const FileDescriptor original(openat(destination_.folder(), destination_.key().name.c_str(),
                                       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  std::vector<char> list(XATTR_SIZE_MAX);
  const ssize_t size =
      original.is_open() ? fgetxattr(original.get(), kAccessList, list.data(), list.size()) : -1;
  if (size < 0) {
    fremovexattr(file_.get(), kAccessList);
  } else if (fsetxattr(file_.get(), kAccessList, list.data(), size, 0) != 0) {
    throw system_failure(errno, "set the permissions of file", destination_.path());
  }
}

void Draft::finish() {
  const std::string& path = destination_.path();
  if (ftruncate(file_.get(), static_cast<off_t>(size_)) != 0)
    throw system_failure(errno, "write file", path);
  if (destination_.original()) copy_permissions();
  const mode_t mode = destination_.original()
                          ? destination_.original_status().st_mode & kPermissionBits
                          : kModeOfNewFiles;
  if (fchmod(file_.get(), mode) != 0)
    throw system_failure(errno, "set the permissions of file", path);
  if (fsync(file_.get()) != 0) throw system_failure(errno, "flush file", path);
}

void Draft::publish() {
  const int folder = destination_.folder();
  const std::string from = draft_name(id_);
  const char* const to = destination_.key().name.c_str();
  int result =
      renameat2(folder, from.c_str(), folder, to, destination_.original() ? 0 : RENAME_NOREPLACE);
  // Not every file system can refuse to replace a file.
  if (result != 0 && (errno == EINVAL || errno == ENOSYS))
    result = renameat(folder, from.c_str(), folder, to);
  if (result != 0)
    throw errno == EEXIST ? destination_.changed()
                          : system_failure(errno, "replace file", destination_.path());
  is_published_ = true;
}

}  // namespace cobol_fdw::storage
