#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/records/reader.hpp"
#include "cobol_fdw/storage/local_files.hpp"
#include "compressor.hpp"

namespace cobol_fdw::records {

struct Record {
  size_t file = 0;
  uint64_t number = 0;
  uint64_t offset = 0;
  std::string data;
  bool is_first = false;
  bool is_last = false;

  bool operator==(const Record&) const = default;
  bool operator<(const Record& other) const {
    return std::tie(file, number) < std::tie(other.file, other.number);
  }
};
using Records = std::vector<Record>;
using Strings = std::vector<std::string>;

void PrintTo(const Record& record, std::ostream* out);

// Also checks what every batch promises.
void collect(const Batch& batch, Records& into);
Records read_all(Reader& reader);
Strings data_of(const Records& records);

std::string from_hex(std::string_view hex);

Framing framing_of(std::optional<RecordFormat> format, uint32_t longest);

// Whether the action throws an Error of this kind, with each of the words somewhere in its texts.
testing::AssertionResult fails(const std::function<void()>& action, ErrorKind kind,
                               const Strings& words = {});

class ThreadCursor final : public SharedCursor {
 public:
  ThreadCursor() : state_(state_size()) { initialize(state_.data()); }
  void* state() override { return state_.data(); }
  void lock() override { mutex_.lock(); }
  void unlock() noexcept override { mutex_.unlock(); }
  void wait_until(const std::function<bool()>& holds) override {
    while (!holds()) std::this_thread::yield();
  }

 private:
  std::vector<uint64_t> state_;
  std::mutex mutex_;
};

// A test with a data directory of its own, and room beside it for what lies outside.
class FolderTest : public testing::Test {
 protected:
  FolderTest();
  ~FolderTest() override;

  std::filesystem::path path(const std::string& name) const { return folder_ / "data" / name; }
  storage::Directory directory() const { return folder_ / "data"; }
  void write(const std::string& name, const std::string& bytes) const;
  Input input(const std::string& pattern) const;

  // The records of a file with these bytes.
  Strings read(const std::string& bytes, const Framing& framing,
               const std::string& name = "data.dat") const;
  testing::AssertionResult refuses(const std::string& bytes, const Framing& framing,
                                   const Strings& words,
                                   const std::string& name = "data.dat") const;

 private:
  std::filesystem::path folder_;
};

}  // namespace cobol_fdw::records
