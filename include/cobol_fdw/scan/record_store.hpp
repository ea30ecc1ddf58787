#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "cobol_fdw/scan/record_batch.hpp"

namespace cobol_fdw::scan {

// Copies of records, which outlast the batches that they came in.
class RecordStore {
 public:
  RecordStore() { clear(); }

  size_t size() const { return starts_.size(); }
  size_t bytes() const { return used_; }

  void clear();
  void truncate(size_t size);  // to at least one record
  void add(RecordBatch& batch, size_t record);
  void add_empty();

  // Loads the copies into a batch, which is valid until the store changes. Bad records are blanked
  // out.
  void load_into(RecordBatch& batch);

 private:
  std::vector<uint8_t> bytes_;
  size_t used_ = 0;
  uint32_t padded_to_ = 0;
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> lengths_;
  std::vector<uint64_t> offsets_;
  std::vector<RecordBatch::Provenance> provenances_;
};

}  // namespace cobol_fdw::scan
