#include "cobol_fdw/storage/local_files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/pattern.hpp"

namespace cobol_fdw::storage {
namespace {

namespace fs = std::filesystem;

// What Stamp::version holds for a file.
struct Version {
  uint64_t device;
  uint64_t inode;
  uint64_t links;
  uint64_t modified_ns;
  uint64_t draft;
  // The process that holds the file open, if one does, and its descriptor.
  int32_t holder;
  int32_t descriptor;
};
static_assert(sizeof(Version) <= sizeof(Stamp::version));

// The result is unsigned, so that a time beyond the year 2554 wraps around.
uint64_t nanoseconds(const timespec& time) {
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

constexpr std::string_view kDraftPrefix = ".cobol_fdw-";
constexpr std::string_view kDraftSuffix = ".tmp";

Version version_of(const Stamp& stamp) {
  Version version{};
  std::memcpy(&version, stamp.version.data(), sizeof(version));
  return version;
}

void check_unchanged(const FileDescriptor& descriptor, const Object& file) {
  struct stat status {};
  if (fstat(descriptor.get(), &status) != 0) throw system_failure(errno, "access file", file.name);
  const Version listed = version_of(file.stamp);
  const auto size = static_cast<uint64_t>(status.st_size);
  // "cp -p" puts the modification time back, but nothing can do so for the status time. That also
  // moves when the file is removed or replaced, which leaves these bytes as they were.
  const bool has_same_times =
      nanoseconds(status.st_mtim) == listed.modified_ns &&
      (status.st_nlink != listed.links || nanoseconds(status.st_ctim) == file.stamp.changed_ns);
  const bool has_same_bytes =
      listed.draft != 0 ? size >= file.stamp.size : size == file.stamp.size && has_same_times;
  if (status.st_dev != listed.device || status.st_ino != listed.inode || !has_same_bytes)
    throw changed_while_read(concat("file ", quote(file.name)));
}

// A parallel worker reaches the file through its leader's descriptor.
FileDescriptor open_held_file(const Version& version) {
  const std::string path = concat("/proc/", version.holder, "/fd/", version.descriptor);
  struct stat status {};
  const bool is_held = stat(path.c_str(), &status) == 0 && status.st_dev == version.device &&
                       status.st_ino == version.inode;
  return FileDescriptor(is_held ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
}

// Gives the bytes that the file had when it was listed, or an error.
class FileSource final : public ByteSource {
 public:
  FileSource(const Directory& directory, const Object& file, uint64_t& bytes_read)
      : ByteSource(concat("file ", quote(file.name))),
        file_(file),
        descriptor_(open_listed_file(directory, file)),
        bytes_read_(bytes_read) {}

  size_t read(uint64_t offset, std::span<uint8_t> into) override {
    if (offset >= file_.stamp.size) return 0;
    const size_t wanted = std::min<uint64_t>(into.size(), file_.stamp.size - offset);
    ssize_t count = 0;
    do {
      check_interrupts();
      count = pread(descriptor_.get(), into.data(), wanted, static_cast<off_t>(offset));
    } while (count < 0 && errno == EINTR);
    if (count < 0) throw system_failure(errno, "read file", file_.name);
    // A write moves the file's times before its bytes, so a check after the read misses none.
    check_unchanged(descriptor_, file_);
    if (count == 0) throw changed_while_read(name());
    bytes_read_ += count;
    return count;
  }

  std::optional<uint64_t> size() const override { return file_.stamp.size; }

 private:
  Object file_;
  FileDescriptor descriptor_;
  uint64_t& bytes_read_;
};

class LocalStorage final : public Storage, FileTree {
 public:
  explicit LocalStorage(Directory directory) : directory_(std::move(directory)) {}

  Abilities abilities() const override {
    return {.can_seek = true,
            .can_reread = true,
            .serves_workers = true,
            .lists_cheaply = true,
            .read_bytes = size_t{256} << 10};
  }
  std::vector<Object> list(const std::string& pattern) const override {
    return list_pattern(*this, pattern);
  }
  std::unique_ptr<ByteSource> open(const Object& file, uint64_t& bytes_read) const override {
    return std::make_unique<FileSource>(directory_, file, bytes_read);
  }

 private:
  std::optional<Node> examine(const std::string& path) const override {
    if (const auto place = own_drafts != nullptr ? place_of(directory_, path) : std::nullopt) {
      const auto stamp = own_drafts->stamp_of({key_of(place->folder, path), place->name});
      if (stamp) return Node{Node::Kind::File, *stamp};
    }
    const auto status = storage::examine(directory_, path);
    if (!status || is_draft_name(std::string_view(path).substr(path.rfind('/') + 1)))
      return std::nullopt;
    if (S_ISREG(status->st_mode)) return Node{Node::Kind::File, stamp_of(*status)};
    return Node{S_ISDIR(status->st_mode) ? Node::Kind::Folder : Node::Kind::Other};
  }

  std::vector<FolderItem> items_in(const std::string& folder,
                                   const std::string& /*prefix*/) const override {
    const std::optional<Node> node = examine(folder);
    if (!node || node->kind != Node::Kind::Folder) return {};
    std::vector<FolderItem> items;
    for (std::string& name : folder_entries(directory_, folder)) {
      if (!is_draft_name(name)) items.push_back({std::move(name)});
    }
    if (own_drafts == nullptr) return items;
    for (std::string& name :
         own_drafts->names_in(key_of(open_folder(directory_, folder), folder))) {
      if (std::ranges::count(items, name, &FolderItem::name) == 0 &&
          examine(fs::path(folder) / name))
        items.push_back({std::move(name)});
    }
    return items;
  }

  Directory directory_;
};

}  // namespace

std::unique_ptr<Storage> make_local_storage(Directory directory) {
  return std::make_unique<LocalStorage>(std::move(directory));
}

Stamp stamp_of(const struct stat& status, uint64_t draft) {
  // No other process can see a draft, so to all of them it has never changed.
  Stamp stamp{static_cast<uint64_t>(status.st_size), draft != 0 ? 0 : nanoseconds(status.st_ctim)};
  const Version version{
      status.st_dev, status.st_ino, status.st_nlink, nanoseconds(status.st_mtim), draft, 0, 0};
  std::memcpy(stamp.version.data(), &version, sizeof(version));
  stamp.modified_us = static_cast<int64_t>(
      static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000 + status.st_mtim.tv_nsec / 1000);
  return stamp;
}

FileDescriptor open_listed_file(const Directory& directory, const Object& file) {
  const Version version = version_of(file.stamp);
  FileDescriptor descriptor = version.holder != 0 ? open_held_file(version) : FileDescriptor();
  if (version.draft != 0 && !descriptor.is_open()) {
    const std::optional<FolderEntry> place = place_of(directory, file.name);
    if (place)
      descriptor = FileDescriptor(openat(place->folder.get(), draft_name(version.draft).c_str(),
                                         O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!descriptor.is_open() && (!place || errno == ENOENT))
      throw changed_while_read(concat("file ", quote(file.name)));
    if (!descriptor.is_open()) throw system_failure(errno, "open file", file.name);
  }
  if (!descriptor.is_open()) descriptor = open_regular_file(directory, file.name);
  check_unchanged(descriptor, file);
  return descriptor;
}

FileDescriptor hold_listed_file(const Directory& directory, Object& file) try {
  const bool is_draft = version_of(file.stamp).draft != 0;
  FileDescriptor descriptor =
      is_draft ? open_listed_file(directory, file) : open_regular_file(directory, file.name);
  struct stat status {};
  if (fstat(descriptor.get(), &status) != 0) return FileDescriptor();
  if (!is_draft) file.stamp = stamp_of(status);
  Version version = version_of(file.stamp);
  version.holder = getpid();
  version.descriptor = descriptor.get();
  std::memcpy(file.stamp.version.data(), &version, sizeof(version));
  return descriptor;
} catch (const Error&) {
  // The scan reports this if it ever opens the file.
  return FileDescriptor();
}

FolderKey key_of(const FileDescriptor& folder, const std::string& path) {
  struct stat status {};
  if (fstat(folder.get(), &status) != 0) throw system_failure(errno, "access file", path);
  return {status.st_dev, status.st_ino};
}

std::string draft_name(uint64_t id) {
  return concat(kDraftPrefix, id, kDraftSuffix);
}

bool is_draft_name(std::string_view name) {
  return name.starts_with(kDraftPrefix) && name.ends_with(kDraftSuffix);
}

std::optional<std::string> listed_name(const std::string& pattern, const std::string& name) {
  if (pattern.empty() || name.empty() || name == pattern) return std::nullopt;
  const fs::path glob(pattern);
  const auto wildcard = std::find_if(glob.begin(), glob.end(),
                                     [](const fs::path& step) { return has_wildcard(step); });
  const fs::path path(name);
  auto step = path.end();
  auto matched = std::max<ptrdiff_t>(std::distance(wildcard, glob.end()), 1);
  for (; matched > 0 && step != path.begin(); --matched) --step;
  fs::path listed;
  for (; step != path.end(); ++step) listed /= *step;
  return listed;
}

std::optional<std::string> read_copybook_file(const Directory& directory, const std::string& path) {
  const auto status = examine(directory, path);
  if (!status || S_ISDIR(status->st_mode)) return std::nullopt;
  const Object file{path, stamp_of(*status)};
  if (file.stamp.size > kMaxCopybookBytes) {
    throw Error(ErrorKind::LimitExceeded, concat("copybook ", quote(path), " is too large"))
        .with_detail(concat("It has ", count_of(file.stamp.size, "byte"), ", and the limit is ",
                            kMaxCopybookBytes >> 20, " MiB."));
  }
  uint64_t bytes_read = 0;
  FileSource source(directory, file, bytes_read);
  return read_up_to(source, file.stamp.size);
}

}  // namespace cobol_fdw::storage
