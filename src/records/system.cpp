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
  // Unsigned, so that a time beyond the year 2262 wraps around.
  const uint64_t modified =
      static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 + status.st_mtim.tv_nsec;
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
          static_cast<int64_t>(modified)};
}

}  // namespace cobol_fdw::records
