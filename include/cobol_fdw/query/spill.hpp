#pragma once

#include "cobol_fdw/query/key_numbers.hpp"
#include "cobol_fdw/query/server.hpp"

namespace cobol_fdw::query {

// Where rows wait that do not fit in memory.
class SpillFile {
 public:
  virtual ~SpillFile() = default;

  // Returns the offset at which the bytes went.
  virtual uint64_t append(std::span<const char> bytes) = 0;
  virtual void read(uint64_t offset, std::span<char> bytes) = 0;
};

// Deals rows out to partitions by their keys, so that each partition has few enough distinct keys
// to be grouped in memory. One that still has too many can be dealt out again as it is read.
class Spill {
 public:
  // The keys are the first columns.
  Spill(SpillFile& file, std::vector<ExpressionType> columns, size_t key_count,
        size_t memory_limit);

  // Takes the rows that have no number.
  void add(ValueColumns columns, std::span<const uint32_t> numbers);

  bool has_partitions() const { return !outputs_.empty() || !waiting_.empty(); }

  // Returns false if no partition is left.
  bool open_partition();

  // Whether the current partition has rows that are still to be read.
  bool has_rows() const { return !input_.chunks.empty(); }

  // The next of those, which last until the next call.
  ValueColumns read();

 private:
  struct Chunk {
    uint64_t offset;
    size_t size;
  };

  struct Partition {
    uint32_t depth = 0;  // how often its rows have been dealt out
    std::vector<Chunk> chunks = {};
    std::vector<decode::Values> unwritten = {};
  };

  void write(Partition& partition);

  SpillFile& file_;
  std::vector<ExpressionType> types_;
  size_t key_count_;
  size_t fan_out_;
  size_t chunk_bytes_;

  Partition input_;
  std::vector<Partition> outputs_;
  std::vector<Partition> waiting_;
  std::vector<decode::Values> widened_;
  std::vector<decode::Values> batch_;
  std::vector<const decode::Values*> batch_columns_;
  std::vector<char> buffer_;
};

}  // namespace cobol_fdw::query
