#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace cobol_fdw::storage {

// The bytes of an open object, or those that a decompressor makes of them.
class ByteSource {
 public:
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  // Waits for at least one byte, and gives 0 at the end. A stream, which is a source without a
  // size, must be asked for its bytes in order.
  virtual size_t read(uint64_t offset, std::span<uint8_t> into) = 0;

  virtual std::optional<uint64_t> size() const { return std::nullopt; }

  // Says that reading will go on to about this offset, so that a source which fetches ahead knows
  // how far. Unless that is certain, a LIMIT may end the reading much sooner.
  virtual void expect(uint64_t /*end*/, bool /*is_certain*/) {}

  // Whether the bytes stop before the end of the data, so that a cut record is no fault.
  virtual bool is_prefix() const { return false; }

  // Throws if whatever makes the bytes is failing, which explains bad bytes better than they can.
  // Nothing can be read afterwards.
  virtual void report_failure() {}

  // For messages: `file "sales.dat"`.
  const std::string& name() const { return name_; }

 protected:
  explicit ByteSource(std::string name) : name_(std::move(name)) {}

 private:
  std::string name_;
};

// The first bytes of an object, held in memory.
struct Head {
  std::string bytes;
  bool is_whole = false;
  std::optional<uint64_t> size;  // of the whole, where it is known
};

// Reads at most this many bytes from the start.
std::string read_up_to(ByteSource& source, size_t most);
Head read_head(ByteSource& source, size_t most);

// The head must outlive the result.
std::unique_ptr<ByteSource> open_memory(const Head& head);

}  // namespace cobol_fdw::storage
