#include "cobol_fdw/scan/rules/parent_tracker.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/base/interrupt.hpp"

namespace cobol_fdw::scan {

TrackedParent::TrackedParent(RecordBatch& children, const table::Parent& parent)
    : children_(children),
      parents_(children.table(), children.kernels()),
      guard_(RedefinesGuard::for_records(children, *parent.view)) {
  for (const layout::Item* view : parent.serves) {
    served_guards_.push_back(RedefinesGuard::for_records(children, *view));
  }
}

void TrackedParent::start_batch(bool opens_file) {
  const uint32_t latest = opens_file ? kNone : latest_.back();
  std::swap(store_, previous_store_);
  store_.clear();
  store_.add_empty();
  if (latest != kNone) store_.add(parents_, latest);
  carried_ = store_.size();
  is_own_.assign(children_.size(), 0);
}

// Finds the records of this view, and returns whether they differ from those found before.
bool TrackedParent::find_own_records() {
  const Mask in_use = guard_.in_use(children_.rows());
  if (std::equal(in_use.begin(), in_use.end(), is_own_.begin())) return false;
  is_own_.assign(in_use.begin(), in_use.end());
  return true;
}

void TrackedParent::link(const TrackedParent* above) {
  const size_t count = is_own_.size();
  store_.truncate(carried_);
  latest_.resize(count + 1);
  resets_ = is_own_;
  uint32_t latest = latest_[0] = carried_ - 1;
  for (size_t record = 0; record < count; ++record) {
    if (is_own_[record] != 0) {
      latest = store_.size();
      store_.add(children_, record);
    } else if (above != nullptr && above->resets_[record] != 0) {
      latest = kNone;
      resets_[record] = 1;
    }
    latest_[record + 1] = latest;
  }
  store_.load_into(parents_);
  if (parents_.raw().padded_to > 0) parents_.blank_out(kNone);
}

void TrackedParent::find_served_records() {
  served_.assign(served_guards_.empty() ? 0 : is_own_.size(), 0);
  for (RedefinesGuard& guard : served_guards_) {
    const Mask in_use = guard.in_use(children_.rows());
    for (size_t record = 0; record < in_use.size(); ++record) served_[record] |= in_use[record];
  }
}

template <typename ParentOf>
Rows TrackedParent::map_rows(const Rows& rows, RowBuffer& buffer, ParentOf parent_of) const {
  buffer.reserve(rows.size(), 0);
  for (size_t i = 0; i < rows.size(); ++i) {
    buffer.records[i] = parent_of(rows.records[i]);
    buffer.starts[i] = parents_.raw().starts[buffer.records[i]];
  }
  return buffer.view(rows.size(), 0);
}

Rows TrackedParent::parents_of(const Rows& rows, RowBuffer& buffer) const {
  return map_rows(rows, buffer, [this](uint32_t record) { return parent_of(record); });
}

Rows TrackedParent::parents_before(const Rows& rows, RowBuffer& buffer) const {
  return map_rows(rows, buffer, [this](uint32_t record) { return latest_[record]; });
}

ParentTracker::ParentTracker(RecordBatch& batch) : batch_(batch) {
  for (const table::Parent& parent : batch.table().shape().parents()) {
    parents_.push_back(std::make_unique<TrackedParent>(batch, parent));
  }
  batch.parents = this;
}

// Where rules say OF PARENT, which records are parents depends on which earlier ones are. So the
// batch is first taken to have none, and is judged again until nothing changes. Each round settles
// at least one more parent, and in practice a whole level of them.
void ParentTracker::track(bool opens_file) {
  const bool is_circular = batch_.table().shape().reads_parents();
  for (const auto& parent : parents_) {
    parent->start_batch(opens_file);
    if (is_circular) parent->link(nullptr);
  }
  while (link_all() && is_circular) {
    check_interrupts();
    batch_.forget_findings();
  }
  for (const auto& parent : parents_) parent->find_served_records();
}

// Returns whether any view's records have changed.
bool ParentTracker::link_all() {
  const table::Shape& shape = batch_.table().shape();
  bool has_changed = false;
  for (const auto& parent : parents_) has_changed |= parent->find_own_records();
  // A parent is stored with its choices of views. Those read the stores, so they are made here,
  // before any store changes.
  if (shape.reads_parents() && batch_.size() > 0) batch_.provenance(0);
  for (size_t i = 0; i < parents_.size(); ++i) {
    const std::optional<size_t> above = shape.parents()[i].above;
    parents_[i]->link(above ? parents_[*above].get() : nullptr);
  }
  return has_changed;
}

bool ParentTracker::is_parent(size_t record) const {
  const table::Shape& shape = batch_.table().shape();
  for (size_t i = 0; i < parents_.size(); ++i) {
    if (parents_[i]->is_own_[record] != 0 && !shape.is_chosen(*shape.parents()[i].view))
      return true;
  }
  return false;
}

TrackedParent* ParentTracker::innermost(size_t record) const {
  for (size_t i = parents_.size(); i-- > 0;) {
    if (batch_.table().shape().parents()[i].has_columns && parents_[i]->serves(record)) {
      return parents_[i].get();
    }
  }
  return nullptr;
}

}  // namespace cobol_fdw::scan
