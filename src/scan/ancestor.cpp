#include "cobol_fdw/scan/ancestor.hpp"

#include <utility>

namespace cobol_fdw::scan {

Ancestor::Ancestor(Frame& children, const layout::Item& view)
    : children_(children),
      parents_(children.table(), children.kernels()),
      guard_(children, ruled_views_around(children.table().shape(), view, 0),
             {&children.table().layout().root()}) {}

void Ancestor::track(std::vector<uint8_t>& clears) {
  std::swap(store_, previous_store_);
  store_.clear();
  store_.add_empty();
  if (latest_ != kNone) latest_ = keep(parents_, latest_);

  const Mask in_use = guard_.in_use(children_.rows());
  parent_of_.resize(in_use.size());
  for (size_t record = 0; record < in_use.size(); ++record) {
    if (in_use[record] != 0) {
      latest_ = keep(children_, record);
    } else if (clears[record] != 0) {
      latest_ = kNone;
    }
    clears[record] |= in_use[record];
    parent_of_[record] = latest_;
  }
  store_.load_into(parents_);
  if (parents_.batch().padded_to > 0) parents_.blank_out(kNone);
}

uint32_t Ancestor::keep(const Frame& frame, size_t record) {
  store_.add(frame, record);
  return store_.size() - 1;
}

Rows Ancestor::parents_of(const Rows& rows, RowBuffer& buffer) const {
  buffer.reserve(rows.size(), 0);
  for (size_t i = 0; i < rows.size(); ++i) {
    buffer.records[i] = parent_of_[rows.records[i]];
    buffer.starts[i] = parents_.batch().starts[buffer.records[i]];
  }
  return buffer.view(rows.size(), 0);
}

}  // namespace cobol_fdw::scan
