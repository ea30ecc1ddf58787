#pragma once

#include "cobol_fdw/storage/compression.hpp"
#include "cobol_fdw/storage/storage.hpp"

namespace cobol_fdw::records {

// The records of a file whose numbers are from `begin` up to but not including `end`.
struct RecordRange {
  uint64_t begin = 0;
  uint64_t end = UINT64_MAX;
};

// What a scan reads. In this layer every object of a storage is called a file.
struct Input {
  std::shared_ptr<const storage::Storage> storage;
  std::vector<storage::Object> files;
  std::string pattern = {};  // that from which `files` were listed
  std::optional<Compression> compression = {};
  Slice slice = {};
  // Each record needs those before it in its file, for `parent`. A file is then read by one
  // process, in order, and what precedes a slice's records is delivered as context.
  bool needs_history = false;
  // The scan needs no other records of any file. Only plain fixed files that need no history pass
  // over the others, so the caller must still test each record.
  RecordRange wanted = {};

  Compression compression_of(const storage::Object& file) const {
    return storage::compression_of(file.name, compression);
  }
  // Whether the file can be read from any offset.
  bool is_plain(const storage::Object& file) const {
    return storage->abilities().can_seek && !file.stamp.is_stream &&
           compression_of(file) == Compression::None;
  }
};

}  // namespace cobol_fdw::records
