#include "cobol_fdw/storage/local_files.hpp"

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
};
static_assert(sizeof(Version) <= sizeof(Stamp::version));

// The result is unsigned, so that a time beyond the year 2554 wraps around.
uint64_t nanoseconds(const timespec& time) {
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

Stamp stamp_of(const struct stat& status) {
  Stamp stamp{static_cast<uint64_t>(status.st_size), nanoseconds(status.st_ctim)};
  const Version version{status.st_dev, status.st_ino, status.st_nlink, nanoseconds(status.st_mtim)};
  std::memcpy(stamp.version.data(), &version, sizeof(version));
  stamp.modified_us = static_cast<int64_t>(
      static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000 + status.st_mtim.tv_nsec / 1000);
  return stamp;
}

// Gives the bytes that the file had when it was listed, or an error.
class FileSource final : public ByteSource {
 public:
  FileSource(const Directory& directory, const Object& file, uint64_t& bytes_read)
      : ByteSource(concat("file ", quote(file.name))),
        file_(file),
        descriptor_(open_regular_file(directory, file.name)),
        bytes_read_(bytes_read) {
    if (has_changed()) throw changed_while_read(name());
  }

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
    if (count == 0 || has_changed()) throw changed_while_read(name());
    bytes_read_ += count;
    return count;
  }

  std::optional<uint64_t> size() const override { return file_.stamp.size; }

 private:
  bool has_changed() const {
    struct stat status {};
    if (fstat(descriptor_.get(), &status) != 0) {
      throw system_failure(errno, "access file", file_.name);
    }
    Version listed;
    std::memcpy(&listed, file_.stamp.version.data(), sizeof(listed));
    if (status.st_dev != listed.device || status.st_ino != listed.inode ||
        static_cast<uint64_t>(status.st_size) != file_.stamp.size ||
        nanoseconds(status.st_mtim) != listed.modified_ns) {
      return true;
    }
    // "cp -p" puts the modification time back, but nothing can do so for the status time. That also
    // moves when the file is removed or replaced, which leaves these bytes as they were.
    return status.st_nlink == listed.links && nanoseconds(status.st_ctim) != file_.stamp.changed_ns;
  }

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
    const auto status = storage::examine(directory_, path);
    if (!status) return std::nullopt;
    if (S_ISREG(status->st_mode)) return Node{Node::Kind::File, stamp_of(*status)};
    return Node{S_ISDIR(status->st_mode) ? Node::Kind::Folder : Node::Kind::Other};
  }

  std::vector<FolderItem> items_in(const std::string& folder,
                                   const std::string& /*prefix*/) const override {
    const std::optional<Node> node = examine(folder);
    if (!node || node->kind != Node::Kind::Folder) return {};
    std::vector<FolderItem> items;
    for (std::string& name : folder_entries(directory_, folder)) items.push_back({std::move(name)});
    return items;
  }

  Directory directory_;
};

}  // namespace

std::unique_ptr<Storage> make_local_storage(Directory directory) {
  return std::make_unique<LocalStorage>(std::move(directory));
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
