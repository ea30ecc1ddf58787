#include "cobol_fdw/storage/storage.hpp"

#include "cobol_fdw/options/remote.hpp"
#include "cobol_fdw/storage/local_files.hpp"
#include "cobol_fdw/storage/program.hpp"
#include "cobol_fdw/storage/remote/remote_storage.hpp"

namespace cobol_fdw::storage {
namespace {

class MemoryStorage final : public Storage {
 public:
  explicit MemoryStorage(Head head) : head_(std::move(head)) {}

  Abilities abilities() const override { return {false, true, false, false, head_.bytes.size()}; }
  std::vector<Object> list(const std::string& /*pattern*/) const override { return {Object{}}; }
  std::unique_ptr<ByteSource> open(const Object&, uint64_t& /*bytes_read*/) const override {
    return open_memory(head_);
  }

 private:
  Head head_;
};

}  // namespace

std::unique_ptr<Storage> storage_for(const InputOptions& options) {
  if (options.program) return make_program_storage(*options.program);
  return is_remote(options) ? remote::make_storage(options) : make_local_storage(options.directory);
}

const std::optional<std::string>& pattern_of(const InputOptions& options) {
  return options.program ? options.program : options.filename;
}

std::unique_ptr<Storage> make_memory_storage(Head head) {
  return std::make_unique<MemoryStorage>(std::move(head));
}

}  // namespace cobol_fdw::storage
