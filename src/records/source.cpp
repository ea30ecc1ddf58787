#include "cobol_fdw/records/source.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::records {
namespace {

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(Head head) : ByteSource("the sampled data"), head_(std::move(head)) {}

  size_t read(uint64_t offset, std::span<uint8_t> into) override {
    if (offset >= head_.bytes.size()) return 0;
    return head_.bytes.copy(reinterpret_cast<char*>(into.data()), into.size(), offset);
  }

  std::optional<uint64_t> size() const override {
    return head_.is_whole ? head_.bytes.size() : head_.size;
  }

  bool is_prefix() const override { return !head_.is_whole; }

 private:
  Head head_;
};

}  // namespace

Compression compression_of(const std::string& name, std::optional<Compression> option) {
  if (option) return *option;
  const std::string lower = to_lower(name);
  if (lower.ends_with(".gz") || lower.ends_with(".gzip")) return Compression::Gzip;
  if (lower.ends_with(".bz2") || lower.ends_with(".bzip2")) return Compression::Bzip2;
  if (lower.ends_with(".zst") || lower.ends_with(".zstd")) return Compression::Zstd;
  return Compression::None;
}

std::unique_ptr<ByteSource> open_source(const Input& input, size_t file, uint64_t& bytes_read) {
  if (input.program) {
    return decompress(start_program(*input.program, bytes_read),
                      input.compression.value_or(Compression::None));
  }
  const DataFile& data = input.files.at(file);
  return decompress(open_file(input.directory, data, bytes_read),
                    compression_of(data.name, input.compression));
}

std::unique_ptr<ByteSource> open_memory(Head head) {
  return std::make_unique<MemorySource>(std::move(head));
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

Head read_head(const Input& input, size_t most) {
  uint64_t bytes_read = 0;
  const auto source = open_source(input, 0, bytes_read);
  Head head;
  head.bytes = read_up_to(*source, most + 1);
  head.is_whole = head.bytes.size() <= most;
  head.size = head.is_whole ? head.bytes.size() : source->size();
  if (!head.is_whole) head.bytes.pop_back();
  return head;
}

}  // namespace cobol_fdw::records
