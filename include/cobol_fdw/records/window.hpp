#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/options/options.hpp"
#include "cobol_fdw/storage/byte_source.hpp"

namespace cobol_fdw::records {

// A chunk is small enough to stay in the processor's cache between reading and decoding.
inline constexpr size_t kChunkBytes = size_t{256} << 10;

// Part of a file in memory, with kBufferMargin around it. It is valid until its window changes.
struct BufferSpan {
  uint8_t* data = nullptr;
  size_t size = 0;
  uint64_t offset = 0;    // of data[0] in the file
  bool is_final = false;  // no data follows
};

// A buffer that slides over the bytes between a source's header_bytes and its trailer_bytes.
class Window {
 public:
  Window(std::unique_ptr<storage::ByteSource> source, const RecordOptions& options);

  storage::ByteSource& source() const { return *source_; }
  uint64_t begin() const { return begin_; }
  uint64_t end() const { return begin_ + (filled_ > withheld_ ? filled_ - withheld_ : 0); }
  bool is_final() const;  // no data follows the window
  BufferSpan span() { return {data(), static_cast<size_t>(end() - begin_), begin_, is_final()}; }

  // The number of bytes between header and trailer, if that is known yet.
  std::optional<uint64_t> data_size() const;

  // Forgets the bytes before the offset. Unless the source has a size, it must be in the window.
  void move_to(uint64_t offset);

  // Forgets all bytes. The source must have a size.
  void jump_to(uint64_t offset);

  // Brings between `least` and `most` more bytes into the window, or all that are left. It returns
  // false if the end had already been met. Earlier bytes keep their offsets, but may move in
  // memory.
  bool extend(size_t least, size_t most);

  // The first bytes after the header, for working out what is wrong with a file.
  std::string first_bytes();

 private:
  static constexpr size_t kPageBytes = 4096;
  static constexpr size_t kSlackBytes = kPageBytes + 2 * kBufferMargin;

  // The kernel's copy is five times as slow on AMD's CPUs where a byte lands 1 to 31 places further
  // into its page than it was in the file's. So each lands half a page away.
  uint8_t* data() {
    uint8_t* const earliest = buffer_.data() + kBufferMargin;
    const uint64_t distance = begin_ + kPageBytes / 2 - reinterpret_cast<uintptr_t>(earliest);
    return earliest + distance % kPageBytes;
  }
  void make_room(size_t bytes);
  size_t read(size_t most);
  void skip_header();
  void check_size(uint64_t size) const;

  std::unique_ptr<storage::ByteSource> source_;
  uint64_t header_;
  uint64_t trailer_;
  std::optional<uint64_t> limit_;  // where the trailer begins, if the source has a size
  size_t withheld_ = 0;            // the last bytes of a stream, which may be its trailer
  std::vector<uint8_t> buffer_;
  uint64_t begin_ = 0;
  size_t filled_ = 0;
  bool is_exhausted_ = false;
  std::string first_bytes_;  // of a stream, which cannot be read again
};

}  // namespace cobol_fdw::records
