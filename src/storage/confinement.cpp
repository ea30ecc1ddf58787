#include "cobol_fdw/storage/confinement.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <memory>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"

// A path is walked a folder at a time with links forbidden. One that has links or ".." is first
// resolved to one without, which must lie beneath the directory. A link swapped in between the two
// steps makes the walk fail instead of leading it astray.
namespace cobol_fdw::storage {
namespace {

namespace fs = std::filesystem;

// O_PATH asks only for the right to search a folder.
constexpr int kFolderFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;

bool climbs(const fs::path& relative) {
  return !relative.empty() && *relative.begin() == "..";
}

Error outside_directory(const std::string& path) {
  return Error(ErrorKind::PermissionDenied,
               concat("path ", quote(path), " leads outside the server's directory"))
      .with_detail("A relative path cannot leave the directory, by \"..\" or by a symbolic link.");
}

Error broken_link(const std::string& path) {
  return system_failure(ENOENT, "open file", path)
      .with_detail("The path has a broken symbolic link.");
}

fs::path root_for(const Directory& directory, const std::string& path) {
  if (path.starts_with('/')) return "/";
  if (!directory) {
    throw Error(ErrorKind::PermissionDenied,
                concat("relative path ", quote(path), " needs a server with a directory"))
        .with_hint("Set the option \"directory\" on the server, or give an absolute path.");
  }
  if (climbs(fs::path(path).lexically_normal())) throw outside_directory(path);
  std::error_code failure;
  fs::path root = fs::canonical(*directory, failure);
  if (failure) throw system_failure(failure.value(), "open directory", *directory);
  return root;
}

// The path from the root without links, or nothing if there is no such thing. It stops at the first
// step that leads outside, so that the outcome does not tell what is there.
std::optional<fs::path> resolve(const fs::path& root, const std::string& path) {
  fs::path resolved = root;
  for (const fs::path& step : fs::path(path)) {
    check_interrupts();
    const fs::path next = resolved / step;
    std::error_code failure;
    resolved = fs::canonical(next, failure);
    if (failure == std::errc::no_such_file_or_directory || failure == std::errc::not_a_directory) {
      // A broken link may stand for data, which must not go missing unseen.
      if (fs::is_symlink(next, failure)) throw broken_link(path);
      return std::nullopt;
    }
    if (failure) throw system_failure(failure.value(), "access file", path);
    if (climbs(resolved.lexically_relative(root))) throw outside_directory(path);
  }
  return resolved.lexically_relative(root);
}

// Walks down from a trusted folder without following links. If it fails, errno says why.
std::optional<FolderEntry> walk(const fs::path& start, const fs::path& relative) {
  FolderEntry found{FileDescriptor(open(start.c_str(), kFolderFlags)), relative.filename()};
  for (const fs::path& step : relative.parent_path()) {
    if (!found.folder.is_open()) break;
    found.folder =
        FileDescriptor(openat(found.folder.get(), step.c_str(), kFolderFlags | O_NOFOLLOW));
  }
  if (!found.folder.is_open() ||
      fstatat(found.folder.get(), found.name.c_str(), &found.status, AT_SYMLINK_NOFOLLOW) != 0) {
    return std::nullopt;
  }
  return found;
}

// Most paths need no resolving, and those that are absolute have no directory to stay beneath.
std::optional<FolderEntry> locate_as_written(const Directory& directory, const fs::path& path) {
  if (std::find(path.begin(), path.end(), "..") != path.end()) return std::nullopt;
  std::optional<FolderEntry> found;
  if (path.is_absolute()) {
    found = walk(path.parent_path(), path.filename());
  } else if (directory) {
    found = walk(*directory, path);
  }
  if (found && S_ISLNK(found->status.st_mode)) return std::nullopt;
  return found;
}

std::optional<FolderEntry> locate(const Directory& directory, const std::string& path) {
  if (path.size() >= PATH_MAX) throw system_failure(ENAMETOOLONG, "access file", path);
  // The system would read only as far as a zero byte.
  if (path.find('\0') != std::string::npos) return std::nullopt;
  if (auto found = locate_as_written(directory, path)) return found;

  const fs::path root = root_for(directory, path);
  const auto relative = resolve(root, path);
  if (!relative) return std::nullopt;
  auto found = walk(root, *relative);
  if (!found) throw system_failure(errno, "access file", path);
  return found;
}

FileDescriptor open_for_reading(const FolderEntry& found, int flags, const std::string& path) {
  FileDescriptor file(
      openat(found.folder.get(), found.name.c_str(), flags | O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (!file.is_open()) throw system_failure(errno, "open file", path);
  return file;
}

}  // namespace

Error not_a_regular_file(const std::string& path) {
  return {ErrorKind::NotARegularFile, concat(quote(path), " is not a regular file")};
}

std::optional<struct stat> examine(const Directory& directory, const std::string& path) {
  const auto found = locate(directory, path);
  if (!found) return std::nullopt;
  return found->status;
}

FileDescriptor open_regular_file(const Directory& directory, const std::string& path) {
  const auto found = locate(directory, path);
  if (!found) throw system_failure(ENOENT, "open file", path);
  // The type is checked first, since opening a device can have effects, and again in case of a
  // swap.
  if (!S_ISREG(found->status.st_mode)) throw not_a_regular_file(path);
  FileDescriptor file = open_for_reading(*found, O_NONBLOCK | O_NOCTTY, path);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) throw system_failure(errno, "access file", path);
  if (!S_ISREG(status.st_mode)) throw not_a_regular_file(path);
  return file;
}

FileDescriptor open_folder(const Directory& directory, const std::string& path) {
  const auto found = locate(directory, path);
  if (!found) throw system_failure(ENOENT, "open directory", path);
  return open_for_reading(*found, O_DIRECTORY, path);
}

std::optional<FolderEntry> place_of(const Directory& directory, const std::string& path) {
  if (auto found = locate(directory, path)) return found;
  const fs::path parent = fs::path(path).parent_path();
  const auto above = locate(directory, parent.empty() ? "." : parent);
  if (!above || !S_ISDIR(above->status.st_mode)) return std::nullopt;
  FileDescriptor folder(
      openat(above->folder.get(), above->name.c_str(), kFolderFlags | O_NOFOLLOW));
  if (!folder.is_open()) throw system_failure(errno, "access file", path);
  return FolderEntry{std::move(folder), fs::path(path).filename()};
}

std::vector<std::string> folder_entries(const Directory& directory, const std::string& path) {
  FileDescriptor folder = open_folder(directory, path);
  const auto close_stream = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close_stream)> stream(fdopendir(folder.get()), close_stream);
  if (!stream) throw system_failure(errno, "open directory", path);
  folder.release();

  std::vector<std::string> names;
  for (;;) {
    check_interrupts();
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) throw system_failure(errno, "read directory", path);
  return names;
}

}  // namespace cobol_fdw::storage
