#include <algorithm>
#include <cerrno>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/records/confinement.hpp"
#include "cobol_fdw/records/source.hpp"

namespace cobol_fdw::records {
namespace {

// Gives the bytes that the file had when it was listed, or an error.
class FileSource final : public ByteSource {
 public:
  FileSource(const Directory& directory, const DataFile& file, uint64_t& bytes_read)
      : ByteSource(concat("file ", quote(file.name))),
        file_(file),
        descriptor_(open_regular_file(directory, file.name)),
        bytes_read_(bytes_read) {
    if (has_changed()) throw changed();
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
    if (count == 0 || has_changed()) throw changed();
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
    const FileStamp now = stamp_of(status);
    const FileStamp& listed = file_.stamp;
    if (now.device != listed.device || now.inode != listed.inode || now.size != listed.size ||
        now.modified_ns != listed.modified_ns) {
      return true;
    }
    // "cp -p" puts the modification time back, but nothing can do so for the status time. That also
    // moves when the file is removed or replaced, which leaves these bytes as they were.
    return now.links == listed.links && now.status_changed_ns != listed.status_changed_ns;
  }

  Error changed() const {
    return Error(ErrorKind::Framing, concat(name(), " changed while it was being read"))
        .with_hint(
            "Run the query again once the file is complete. A file is best written under another "
            "name and then renamed.");
  }

  DataFile file_;
  FileDescriptor descriptor_;
  uint64_t& bytes_read_;
};

}  // namespace

std::unique_ptr<ByteSource> open_file(const Directory& directory, const DataFile& file,
                                      uint64_t& bytes_read) {
  return std::make_unique<FileSource>(directory, file, bytes_read);
}

}  // namespace cobol_fdw::records
