#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/options/options.hpp"
#include "cobol_fdw/storage/byte_source.hpp"

namespace cobol_fdw::storage {

// What an object was when it was listed. It is plain data, so that workers can be given a copy.
struct Stamp {
  uint64_t size = 0;
  uint64_t changed_ns = 0;  // since 1970
  // Only the storage that listed the object can read this. It shows whether the object has changed.
  std::array<char, 96> version = {};
  std::optional<int64_t> modified_us = {};  // since 1970, if the storage tells
  bool has_size = true;                     // if not, `size` is 0
  bool is_stream = false;  // it can only be read in order, whatever the storage can do
};

struct Object {
  std::string name;  // as the column `filename` gives it; empty if there is nothing to name
  Stamp stamp;
  bool skipped = false;  // a condition on its name has ruled it out, so it is never opened
};

// The error for a pattern that stands for no file.
class NoMatch : public Error {
 public:
  NoMatch(Error error, bool names_one) : Error(std::move(error)), names_one_file(names_one) {}

  bool names_one_file;  // it is neither a glob nor a directory
};

// Where bytes are kept. The layers above ask what a storage can do, and never which kind it is.
class Storage {
 public:
  struct Abilities {
    bool can_seek;            // a listing gives sizes, and an object can be read from any offset
    bool can_reread;          // opening an object again gives the same bytes, or an error
    bool serves_workers;      // other processes can open what this one has listed
    bool lists_cheaply;       // the planner may list it to learn its size
    size_t read_bytes;        // the best size of a range to read
    bool is_distant = false;  // each jump takes a request, so there should be few
  };

  virtual ~Storage() = default;

  virtual Abilities abilities() const = 0;
  // What EXPLAIN calls the pattern.
  virtual std::string_view label() const { return "File"; }

  // The objects that a pattern stands for, in name order. It opens none, and throws NoMatch if
  // there are none.
  virtual std::vector<Object> list(const std::string& pattern) const = 0;

  // The bytes that the object had when it was listed, which are added to `bytes_read` as they come.
  // The storage and the count must outlive the result.
  virtual std::unique_ptr<ByteSource> open(const Object& object, uint64_t& bytes_read) const = 0;
};

// These two alone know which options choose which kind of storage. Neither touches the storage.
std::unique_ptr<Storage> storage_for(const InputOptions& options);
const std::optional<std::string>& pattern_of(const InputOptions& options);

// A storage whose one object is these bytes.
std::unique_ptr<Storage> make_memory_storage(Head head);

}  // namespace cobol_fdw::storage
