#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cobol_fdw/records/reader.hpp"

namespace cobol_fdw::records {

// Where bytes come from: a file, a program, a decompressor over either, or memory.
class ByteSource {
 public:
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  // Waits for at least one byte, and gives 0 at the end. A stream, which is a source without a
  // size, must be asked for its bytes in order.
  virtual size_t read(uint64_t offset, std::span<uint8_t> into) = 0;

  virtual std::optional<uint64_t> size() const { return std::nullopt; }

  // Whether the bytes stop before the end of the data, so that a cut record is no fault.
  virtual bool is_prefix() const { return false; }

  // Called before the bytes are blamed for an error: throws if their maker is failing. Nothing can
  // be read afterwards.
  virtual void report_failure() {}

  // For messages: `file "sales.dat"`.
  const std::string& name() const { return name_; }

 protected:
  explicit ByteSource(std::string name) : name_(std::move(name)) {}

 private:
  std::string name_;
};

// Each of these adds what it takes from the system to `bytes_read`.
std::unique_ptr<ByteSource> open_file(const Directory& directory, const DataFile& file,
                                      uint64_t& bytes_read);
std::unique_ptr<ByteSource> start_program(const std::string& command, uint64_t& bytes_read);
// One of the input's files, or its program, decompressed.
std::unique_ptr<ByteSource> open_source(const Input& input, size_t file, uint64_t& bytes_read);
std::unique_ptr<ByteSource> open_memory(Head head);

// zstd needs as much memory as the window that the compressor chose: at most 128 MiB.
inline constexpr int kMaxZstdWindowLog = 27;

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source, Compression compression);

// From the start.
std::string read_up_to(ByteSource& source, size_t most);

}  // namespace cobol_fdw::records
