#include "cobol_fdw/scan/rules/record_store.hpp"

#include <algorithm>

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

void RecordStore::add(RecordBatch& frame, size_t record) {
  const records::Batch& batch = frame.batch();
  starts_.push_back(used_);
  lengths_.push_back(batch.lengths[record]);
  offsets_.push_back(batch.offset(record));
  provenances_.push_back(frame.provenance(record));

  padded_to_ = std::max(padded_to_, batch.padded_to);
  const size_t size = std::max(lengths_.back(), batch.padded_to);
  if (bytes_.size() < used_ + size) bytes_.resize(used_ + size);
  std::copy_n(batch.base + batch.starts[record], size, bytes_.data() + used_);
  used_ += size;
}

void RecordStore::add_empty() {
  starts_.push_back(used_);
  lengths_.push_back(0);
  offsets_.push_back(0);
  provenances_.emplace_back();
}

void RecordStore::load_into(RecordBatch& frame) {
  if (bytes_.size() < used_ + kBufferMargin) bytes_.resize(used_ + kBufferMargin);
  records::Batch batch;
  batch.base = bytes_.data();
  batch.starts = starts_;
  batch.lengths = lengths_;
  batch.offsets = offsets_;
  batch.shortest = *std::min_element(lengths_.begin(), lengths_.end());
  batch.longest = *std::max_element(lengths_.begin(), lengths_.end());
  batch.padded_to = padded_to_;
  frame.load(batch, provenances_);
  for (size_t record = 0; record < size() && frame.has_bad_records(); ++record) {
    if (frame.is_bad_record(record)) frame.blank_out(record);
  }
}

}  // namespace cobol_fdw::scan
