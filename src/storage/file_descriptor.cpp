#include "cobol_fdw/storage/file_descriptor.hpp"

#include <cerrno>
#include <system_error>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::storage {
namespace {

ErrorKind kind_of(int code) {
  if (code == ENOENT || code == ENOTDIR) return ErrorKind::FileNotFound;
  if (code == EACCES || code == EPERM) return ErrorKind::PermissionDenied;
  if (code == ENOSPC || code == EDQUOT || code == EFBIG) return ErrorKind::DiskFull;
  return ErrorKind::Io;
}

}  // namespace

Error system_failure(int code, std::string_view action, std::string_view name) {
  return {kind_of(code), concat("could not ", action, " ", quote(name), ": ",
                                std::generic_category().message(code))};
}

Error changed_while_read(std::string_view source) {
  return Error(ErrorKind::Framing, concat(source, " changed while it was being read"))
      .with_hint(
          "Run the query again once the file is complete. A file is best written under another "
          "name and then renamed.");
}

}  // namespace cobol_fdw::storage
