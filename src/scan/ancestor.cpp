#include "cobol_fdw/scan/ancestor.hpp"

#include <algorithm>

namespace cobol_fdw::scan {

Ancestor::Ancestor(Frame& children, const layout::Item& view)
    : children_(children),
      parents_(children.table(), children.kernels()),
      guard_(children, ruled_views_around(children.table().shape(), view, 0),
             {&children.table().layout().root()}) {}

void Ancestor::track(std::vector<uint8_t>& clears) {
  keep_only_latest();
  const Mask in_use = guard_.in_use(children_.rows());
  parent_of_.resize(in_use.size());
  for (size_t record = 0; record < in_use.size(); ++record) {
    if (in_use[record] != 0) {
      latest_ = copy(record);
    } else if (clears[record] != 0) {
      latest_ = kNone;
    }
    clears[record] |= in_use[record];
    parent_of_[record] = latest_;
  }
  bytes_.resize(bytes_.size() + kBufferMargin);

  records::Batch batch;
  batch.base = bytes_.data();
  batch.starts = starts_;
  batch.lengths = lengths_;
  batch.offsets = offsets_;
  parents_.load(batch, children_.file());
  parents_.set_record_numbers(numbers_);
}

void Ancestor::keep_only_latest() {
  const size_t size = latest_ == kNone ? 0 : lengths_[latest_];
  const auto keep = [&](auto& values) {
    const auto latest = latest_ == kNone ? 0 : values[latest_];
    values.assign(latest_ == kNone ? 1 : 2, 0);
    values.back() = latest;
  };
  if (latest_ > 1) std::copy_n(&bytes_[starts_[latest_]], size, &bytes_[kBufferMargin]);
  bytes_.resize(kBufferMargin + size);
  keep(lengths_);
  keep(numbers_);
  keep(offsets_);
  starts_.assign(lengths_.size(), kBufferMargin);
  latest_ = lengths_.size() - 1;
}

uint32_t Ancestor::copy(size_t record) {
  const records::Batch& batch = children_.batch();
  const uint8_t* start = batch.base + batch.starts[record];
  const uint32_t length = children_.lengths()[record];
  starts_.push_back(bytes_.size());
  lengths_.push_back(length);
  numbers_.push_back(children_.record_number(record));
  offsets_.push_back(batch.offset(record));
  bytes_.insert(bytes_.end(), start, start + length);
  return starts_.size() - 1;
}

Rows Ancestor::parents_of(const Rows& rows, RowBuffer& buffer) const {
  buffer.reserve(rows.size(), 0);
  for (size_t i = 0; i < rows.size(); ++i) {
    buffer.records[i] = parent_of_[rows.records[i]];
    buffer.starts[i] = starts_[buffer.records[i]];
  }
  return buffer.view(rows.size(), 0);
}

}  // namespace cobol_fdw::scan
