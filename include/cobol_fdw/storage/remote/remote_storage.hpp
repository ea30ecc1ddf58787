#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cobol_fdw/options/catalog.hpp"
#include "cobol_fdw/storage/storage.hpp"

// The files beneath a server's directory, where that is a URL.
namespace cobol_fdw::storage::remote {

// What only the database server can do. It sets these once.
struct Hooks {
  // The options of the user mapping that serves a role, or none.
  Settings (*user_mapping)(uint32_t server, uint32_t role) = nullptr;
  // Whether check_interrupts() is about to throw, for use where nothing may be thrown.
  bool (*is_interrupted)() = nullptr;
  // Counts descriptors against the server's limit, or gives them back if the number is negative.
  void (*count_descriptors)(int change) = nullptr;
  // Tells one statement from the next.
  int64_t (*statement)() = nullptr;
};
inline Hooks hooks;

std::unique_ptr<Storage> make_storage(const InputOptions& options);

// A copybook or one of its members. It is fetched only if it has changed since the last time.
// Throws NoMatch if there is no such file.
std::string read_copybook(const TableOptions& options, const std::string& name);

// The name that a COPY member has beside the table's copybook, if the storage can have it.
std::optional<std::string> member_name(const InputOptions& options, const std::string& member);

// While one of these exists, listings and copybooks are kept, each to serve once more within a
// second and within the same statement. So the executor need not ask what the planner just has.
class Preview {
 public:
  Preview() { ++depth(); }
  Preview(const Preview&) = delete;
  Preview& operator=(const Preview&) = delete;
  ~Preview() { --depth(); }

  static bool is_on() { return depth() > 0; }

 private:
  static int& depth() {
    static int depth = 0;
    return depth;
  }
};

// SFTP and FTP show that a file was not rewritten only when they are asked afterwards. While one of
// these exists, it takes note of the files that are closed before that, as under LIMIT.
class UnprovenReads {
 public:
  UnprovenReads() : outer_(std::exchange(current(), this)) {}
  UnprovenReads(const UnprovenReads&) = delete;
  UnprovenReads& operator=(const UnprovenReads&) = delete;
  ~UnprovenReads() { current() = outer_; }

  static void note(const std::string& directory, const RemoteOptions& options,
                   const Object& file) noexcept;

  // Throws if one of the files has changed.
  void prove() const;

 private:
  struct Read {
    std::string directory;
    RemoteOptions options;
    Object file;
  };

  static UnprovenReads*& current() {
    static UnprovenReads* current = nullptr;
    return current;
  }

  UnprovenReads* outer_;
  std::vector<Read> reads_;
  bool is_out_of_memory_ = false;
};

}  // namespace cobol_fdw::storage::remote
