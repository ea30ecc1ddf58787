#include "cobol_fdw/scan/record_store.hpp"

#include <algorithm>
#include <cassert>

namespace cobol_fdw::scan {

void RecordStore::clear() {
  used_ = kBufferMargin;
  starts_.clear();
  lengths_.clear();
  offsets_.clear();
  provenances_.clear();
}

void RecordStore::truncate(size_t size) {
  if (size < starts_.size()) used_ = starts_[size];
  starts_.resize(size);
  lengths_.resize(size);
  offsets_.resize(size);
  provenances_.resize(size);
}

void RecordStore::add(RecordBatch& batch, size_t record) {
  const records::Batch& raw = batch.raw();
  assert(raw.base == nullptr || raw.base != bytes_.data());  // growing would move the record
  starts_.push_back(used_);
  lengths_.push_back(raw.lengths[record]);
  offsets_.push_back(raw.offset(record));
  provenances_.push_back(batch.provenance(record));

  padded_to_ = std::max(padded_to_, raw.padded_to);
  const size_t size = std::max(lengths_.back(), raw.padded_to);
  if (bytes_.size() < used_ + size) bytes_.resize(used_ + size);
  std::copy_n(raw.base + raw.starts[record], size, bytes_.data() + used_);
  used_ += size;
}

void RecordStore::add_empty() {
  starts_.push_back(used_);
  lengths_.push_back(0);
  offsets_.push_back(0);
  provenances_.emplace_back();
}

void RecordStore::load_into(RecordBatch& batch) {
  if (bytes_.size() < used_ + kBufferMargin) bytes_.resize(used_ + kBufferMargin);
  records::Batch raw;
  raw.base = bytes_.data();
  raw.starts = starts_;
  raw.lengths = lengths_;
  raw.offsets = offsets_;
  raw.shortest = *std::min_element(lengths_.begin(), lengths_.end());
  raw.longest = *std::max_element(lengths_.begin(), lengths_.end());
  raw.padded_to = padded_to_;
  batch.load(raw, provenances_);
  for (size_t record = 0; record < size() && batch.has_bad_records(); ++record) {
    if (batch.is_bad_record(record)) batch.blank_out(record);
  }
}

}  // namespace cobol_fdw::scan
