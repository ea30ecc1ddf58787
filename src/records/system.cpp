#include "cobol_fdw/records/system.hpp"

#include <cerrno>
#include <system_error>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::records {
namespace {

ErrorKind kind_of(int code) {
  if (code == ENOENT || code == ENOTDIR) return ErrorKind::FileNotFound;
  if (code == EACCES || code == EPERM) return ErrorKind::PermissionDenied;
  return ErrorKind::Io;
}

}  // namespace

Error system_failure(int code, std::string_view action, std::string_view name) {
  return {kind_of(code), concat("could not ", action, " ", quote(name), ": ",
                                std::generic_category().message(code))};
}

FileStamp stamp_of(const struct stat& status) {
  // Unsigned, so that a time beyond the year 2554 wraps around.
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
  };
  return {.device = status.st_dev,
          .inode = status.st_ino,
          .size = static_cast<uint64_t>(status.st_size),
          .links = status.st_nlink,
          .modified_ns = nanoseconds(status.st_mtim),
          .status_changed_ns = nanoseconds(status.st_ctim)};
}

}  // namespace cobol_fdw::records
