#include "cobol_fdw/records/padder.hpp"

#include <algorithm>

#include "cobol_fdw/records/window.hpp"

namespace cobol_fdw::records {

Padder::Padder(uint32_t width, bool ebcdic) : width_(width), space_(ebcdic ? 0x40 : ' ') {}

void Padder::pad(Batch& batch) {
  batch.padded_to = width_;
  if (batch.shortest >= width_) return;

  starts_.clear();
  offsets_.clear();
  size_t size = 0;
  for (size_t i = 0; i < batch.size() && size < kChunkBytes; ++i) {
    starts_.push_back(static_cast<uint32_t>(size));
    offsets_.push_back(batch.offset(i));
    size += std::max(batch.lengths[i], width_);
  }
  buffer_.assign(size + 2 * kBufferMargin, space_);
  uint8_t* base = buffer_.data() + kBufferMargin;
  for (size_t i = 0; i < starts_.size(); ++i) {
    std::copy_n(batch.base + batch.starts[i], batch.lengths[i], base + starts_[i]);
  }
  batch.closes_file = batch.closes_file && starts_.size() == batch.size();
  batch.base = base;
  batch.starts = starts_;
  batch.lengths = batch.lengths.first(starts_.size());
  batch.offsets = offsets_;
}

}  // namespace cobol_fdw::records
