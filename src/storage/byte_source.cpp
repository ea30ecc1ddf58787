#include "cobol_fdw/storage/byte_source.hpp"

#include <algorithm>

namespace cobol_fdw::storage {
namespace {

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(const Head& head) : ByteSource("the sampled data"), head_(head) {}

  size_t read(uint64_t offset, std::span<uint8_t> into) override {
    if (offset >= head_.bytes.size()) return 0;
    return head_.bytes.copy(reinterpret_cast<char*>(into.data()), into.size(), offset);
  }

  std::optional<uint64_t> size() const override {
    return head_.is_whole ? head_.bytes.size() : head_.size;
  }

  bool is_prefix() const override { return !head_.is_whole; }

 private:
  const Head& head_;
};

}  // namespace

std::unique_ptr<ByteSource> open_memory(const Head& head) {
  return std::make_unique<MemorySource>(head);
}

std::string read_up_to(ByteSource& source, size_t most) {
  std::string bytes(std::min<uint64_t>(most, source.size().value_or(most)), '\0');
  const std::span room(reinterpret_cast<uint8_t*>(bytes.data()), bytes.size());
  size_t filled = 0;
  while (filled < room.size()) {
    const size_t count = source.read(filled, room.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

Head read_head(ByteSource& source, size_t most) {
  Head head;
  head.bytes = read_up_to(source, most + 1);
  head.is_whole = head.bytes.size() <= most;
  head.size = head.is_whole ? head.bytes.size() : source.size();
  if (!head.is_whole) head.bytes.pop_back();
  return head;
}

}  // namespace cobol_fdw::storage
