#include "cobol_fdw/scan/fields/locator.hpp"

#include <algorithm>
#include <cassert>

#include "cobol_fdw/scan/fields/occurs_counts.hpp"
#include "cobol_fdw/scan/rules/parent_tracker.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;

// The first reason for which a field is not there is the one that counts.
Status or_else(Status status, bool fails, Status failure) {
  return status == Status::Ok && fails ? failure : status;
}

}  // namespace

FieldRef ref_to_storage(const layout::Item& storage) {
  FieldRef ref{{&storage, layout::occurs_items_of(*storage.parent).size()}, {}};
  for (const layout::Item* view : storage.views) {
    ref.field.size = std::max(ref.field.size, view->total_size());
  }
  ref.is_storage = true;
  return ref;
}

Locator::Locator(RecordBatch& batch, const FieldRef& ref)
    : batch_(ref.parent != nullptr ? ref.parent->batch() : batch),
      ref_(ref),
      occurs_items_(layout::occurs_items_of(*ref.address.item)),
      offset_(layout::offset_of(ref.address) + ref.displacement) {
  const layout::Item& item = *ref.address.item;
  occurs_items_.resize(ref.address.bound_levels());
  if (item.null_indicator != nullptr && ref.obeys_null_indicator) {
    const layout::Item& indicator = *item.null_indicator;
    indicator_ = std::make_unique<Locator>(
        batch_, FieldRef{layout::address_of(indicator, {}, ref.address), indicator.field});
  }
  has_fixed_size_ = !item.occurrence_shrinks() || !may_be_short(ref.field) || ref.is_storage;
  is_rigid_ = has_fixed_size_;
  furthest_end_ = offset_ + ref.field.size;
  for (size_t level = 0; level < occurs_items_.size(); ++level) {
    const layout::Item& occurs_item = *occurs_items_[level];
    if (level < ref.address.row_levels)
      furthest_end_ += occurs_item.total_size() - occurs_item.field.size;
    if (!occurs_item.size_varies()) continue;
    const bool is_counted =
        occurs_item.counter != nullptr && !batch.table().shape().is_optional(occurs_item);
    is_rigid_ = is_rigid_ && level == 0 && is_counted && item.slides_with == nullptr &&
                !occurs_item.occurrence_shrinks() && !occurs_item.is_uneven();
    counted_item_ = &occurs_item;
  }
}

// Whether no row can have only part of the field. A sound counter promises no more elements than
// its record has.
bool Locator::is_surely_whole() {
  if (!is_rigid_ || batch_.counts_characters()) return false;
  if (counted_item_ != nullptr) return batch_.counts(*counted_item_).is_sound();
  const layout::Item* before = ref_.address.item->slides_with;
  if (before == nullptr) return furthest_end_ <= batch_.shortest();
  whole_shift_ = &batch_.counts(*before);
  return whole_shift_->is_sound() && furthest_end_ <= whole_shift_->shortest();
}

void Locator::locate_whole(Mask wanted) {
  const Rows rows = rows_;
  const layout::Address& address = ref_.address;
  const bool is_counted = counted_item_ != nullptr && address.row_levels == 0;
  cells_ = {batch_.raw().base + offset_, rows.starts};
  if (address.row_levels == 0 && !is_counted && wanted.empty() && whole_shift_ == nullptr) return;

  const OccursCounts* counted = is_counted ? &batch_.counts(*counted_item_) : nullptr;
  if (counted != nullptr && wanted.empty() && batch_.are_all_records(rows)) {
    return adopt(counted->holders_of(address.fixed.front()));
  }

  const size_t size = rows.size();
  own_.reserve(size);
  uint32_t* offsets = own_.offsets.data();
  const uint32_t* starts = rows.starts.data();
  for (size_t level = 0; level < address.row_levels; ++level, starts = offsets) {
    const uint32_t element_size = occurs_items_[level]->field.size;
    for (size_t i = 0; i < size; ++i) {
      offsets[i] = starts[i] + rows.subscripts[i * rows.levels + level] * element_size;
    }
  }
  if (whole_shift_ != nullptr) {
    const uint32_t* shifts = whole_shift_->shifts.data();
    const uint32_t offset = offset_;
    if (batch_.are_all_records(rows)) {
      for (size_t i = 0; i < size; ++i) offsets[i] = starts[i] + offset - shifts[i];
    } else {
      for (size_t i = 0; i < size; ++i) offsets[i] = starts[i] + offset - shifts[rows.records[i]];
    }
    starts = offsets;
    cells_.base = batch_.raw().base;
  }
  cells_.offsets = {starts, size};
  if (counted == nullptr && wanted.empty()) return;

  Status* status = own_.status.data();
  if (counted != nullptr) {
    const uint32_t* used = counted->used.data();
    const uint32_t subscript = address.fixed.front();
    for (size_t i = 0; i < size; ++i) {
      status[i] = subscript < used[rows.records[i]] ? Status::Ok : Status::Null;
    }
  } else {
    std::fill_n(status, size, Status::Ok);
  }
  for (size_t i = 0; i < wanted.size(); ++i) status[i] = wanted[i] != 0 ? status[i] : Status::Null;
  own_.list(cells_.offsets);
  adopt(own_);
}

void Locator::adopt(const Presence& presence) {
  presence_ = &presence;
  cells_.offsets = {presence.offsets.data(), presence.count};
}

void Locator::locate(const Rows& rows, Mask wanted, const decode::Values* lengths) {
  rows_ = ref_.parent != nullptr ? ref_.parent->parents_before(rows, parent_rows_) : rows;
  assert(batch_.holds(rows_) && (wanted.empty() || wanted.size() == rows.size()));
  if (indicator_ != nullptr) wanted = without_nulls(wanted);
  const bool lacks_indicators = indicator_ != nullptr && !indicator_->is_everywhere();
  is_whole_ = lengths == nullptr && !lacks_indicators && is_surely_whole();
  if (is_whole_) return locate_whole(wanted);

  const size_t size = rows.size();
  own_.reserve(size);
  std::fill_n(own_.status.begin(), size, Status::Ok);
  for (size_t i = 0; i < wanted.size(); ++i) own_.status[i] = wanted[i] ? Status::Ok : Status::Null;
  positions_.assign(size, offset_);
  sizes_.assign(size, ref_.field.size);
  slots_ = rows_.records;
  for (size_t level = 0; level < occurs_items_.size(); ++level) follow_occurs(level);
  follow_shift();
  if (lengths != nullptr) limit_to(*lengths);
  mark_past_end();
  if (lacks_indicators) mark_lost_indicators();
  gather();
}

Mask Locator::without_nulls(Mask wanted) {
  const size_t size = rows_.size();
  indicator_->locate(rows_, {});
  const decode::Cells cells = indicator_->cells();
  not_null_.assign(size, 1);
  uint8_t* const not_null = not_null_.data();
  uint8_t any = 0;
  if (indicator_->is_everywhere()) {
    for (size_t i = 0; i < size; ++i) {
      any |= cells.base[cells.offsets[i]];
      not_null[i] = cells.base[cells.offsets[i]] == 0;
    }
    if (any == 0) return wanted;
  } else {
    const std::span<const uint32_t> present = indicator_->present();
    for (size_t i = 0; i < present.size(); ++i)
      not_null[present[i]] = cells.base[cells.offsets[i]] == 0;
  }
  for (size_t i = 0; i < wanted.size(); ++i) not_null[i] &= wanted[i];
  return not_null_;
}

// A field whose null indicator is missing might be NULL, so its bytes cannot be trusted.
void Locator::mark_lost_indicators() {
  bad_counters_.resize(rows_.size());
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Status status = indicator_->status_of(i);
    if (own_.status[i] != Status::Ok || status == Status::Ok) continue;
    own_.status[i] = status == Status::BadCounter ? status : Status::CutShort;
    if (status == Status::BadCounter) bad_counters_[i] = indicator_->bad_counter(i);
  }
}

void Locator::mark_bad_counters(const OccursCounts& counts) {
  if (counts.is_sound()) return;
  bad_counters_.resize(rows_.size());
  for (size_t i = 0; i < rows_.size(); ++i) {
    const BadCounter bad_counter = counts.bad_counter(slots_[i]);
    if (own_.status[i] != Status::Ok || !bad_counter) continue;
    own_.status[i] = Status::BadCounter;
    bad_counters_[i] = bad_counter;
  }
}

void Locator::follow_occurs(size_t level) {
  if (rows_.empty()) return;
  const layout::Address& address = ref_.address;
  const layout::Item& occurs_item = *occurs_items_[level];
  const Rows rows = rows_;
  uint32_t* const positions = positions_.data();
  Status* const status = own_.status.data();
  const uint32_t full_size = occurs_item.field.size;

  // A fixed subscript is the same in every row, and is already part of the offset.
  const bool is_fixed = level >= address.row_levels;
  const uint32_t* const subscripts =
      is_fixed ? &address.fixed[level - address.row_levels] : rows.subscripts.data() + level;
  const size_t stride = is_fixed ? 0 : rows.levels;
  for (size_t i = 0; !is_fixed && i < rows.size(); ++i)
    positions[i] += subscripts[i * stride] * full_size;
  if (!occurs_item.size_varies()) return;

  const OccursCounts& counts = batch_.counts(occurs_item);
  // Rows are made only for elements in use, except to fill out an array of an uneven item.
  if (is_fixed || (occurs_item.uneven_item != nullptr && !ref_.trusts_rows)) {
    mark_bad_counters(counts);
    const uint32_t* const used = counts.used.data();
    for (size_t i = 0; i < rows.size(); ++i) {
      status[i] = or_else(status[i], subscripts[i * stride] >= used[slots_[i]], Status::Null);
    }
  }
  if (occurs_item.is_uneven()) {
    element_slots_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      element_slots_[i] =
          status[i] == Status::Ok ? counts.element_slot(slots_[i], subscripts[i * stride]) : 0;
    }
    slots_ = element_slots_;
  } else if (occurs_item.occurrence_shrinks()) {
    for (size_t i = 0; i < rows.size(); ++i) {
      positions[i] -= subscripts[i * stride] * (full_size - counts.element_sizes[slots_[i]]);
    }
  }
}

void Locator::follow_shift() {
  const layout::Item& item = *ref_.address.item;
  const layout::Item* const around =
      occurs_items_.empty() ? nullptr : occurs_items_.back()->uneven_item;
  // An element of an uneven item has a shift of its own, which includes all that shrank before it.
  const auto shifts_after = [&](const layout::Item* last) -> const uint32_t* {
    if (last == nullptr || last->parent->uneven_item != around) {
      return around != nullptr ? batch_.counts(*around).element_shifts.data() : nullptr;
    }
    const OccursCounts& counts = batch_.counts(*last);
    mark_bad_counters(counts);
    return counts.shifts.data();
  };

  const uint32_t* const before = shifts_after(item.slides_with);
  for (size_t i = 0; before != nullptr && i < rows_.size(); ++i) positions_[i] -= before[slots_[i]];
  if (has_fixed_size_) return;

  const uint32_t* const after = shifts_after(item.ends_with);
  const uint32_t rest = item.field.size - ref_.displacement;
  for (size_t i = 0; i < rows_.size(); ++i) {
    const uint32_t unused = after[slots_[i]] - (before != nullptr ? before[slots_[i]] : 0);
    sizes_[i] = std::min(sizes_[i], rest - std::min(unused, rest));
  }
}

void Locator::limit_to(const decode::Values& lengths) {
  const int64_t unit = layout::character_size(ref_.field);
  for (size_t i = 0; i < rows_.size(); ++i) {
    if (own_.status[i] != Status::Ok) continue;
    const int64_t size = lengths.integers[i] * unit;
    if (lengths.status[i] != Status::Ok) {
      own_.status[i] = lengths.status[i] == Status::Null ? Status::Null : Status::BadLength;
    } else if (size < 0 || size > sizes_[i] ||
               positions_[i] + size > batch_.lengths()[rows_.records[i]]) {
      own_.status[i] = Status::BadLength;
    } else {
      sizes_[i] = size;
    }
  }
}

void Locator::mark_past_end() {
  const Rows rows = rows_;
  const uint32_t* lengths = batch_.lengths().data();
  const uint32_t* positions = positions_.data();
  Status* status = own_.status.data();
  cell_sizes_ = sizes_;
  uint32_t* sizes = cell_sizes_.data();

  const bool shortens = may_be_short(ref_.field);
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t length = lengths[rows.records[i]];
    const bool is_cut = positions[i] + sizes[i] > length;
    if (!(is_cut & (status[i] == Status::Ok))) continue;
    if (positions[i] >= length) {
      status[i] = Status::Null;
    } else if (shortens) {
      sizes[i] = length - positions[i];
    } else {
      status[i] = Status::CutShort;
    }
  }
}

void Locator::gather() {
  const Rows rows = rows_;
  const uint32_t* positions = positions_.data();
  const Status* status = own_.status.data();
  uint32_t* cell_offsets = own_.offsets.data();
  uint32_t* sizes = cell_sizes_.data();
  uint32_t* present = own_.rows.data();
  const uint32_t full_size = ref_.field.size;
  uint32_t differences = 0;
  size_t count = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    cell_offsets[count] = rows.starts[i] + positions[i];
    differences |= sizes[i] ^ full_size;
    sizes[count] = sizes[i];
    present[count] = i;
    count += static_cast<size_t>(status[i] == Status::Ok);
  }
  if (batch_.counts_characters()) {
    for (size_t cell = 0; cell < count; ++cell) {
      const Bytes found = bytes(present[cell]);
      cell_offsets[cell] = found.data() - batch_.raw().base;
      sizes[cell] = found.size();
    }
    // A number that holds a character of several bytes is invalid within its own size, unless that
    // character is a zoned field's sign.
    differences = may_be_short(ref_.field) || ref_.field.kind == layout::FieldKind::Zoned;
  }
  own_.count = count;
  cells_ = {batch_.raw().base, {}, {sizes, differences != 0 ? count : 0}};
  adopt(own_);
}

bool Locator::cells_lie_in_records() const {
  for (size_t cell = 0; cell < cells_.count(); ++cell) {
    const size_t row = is_everywhere() ? cell : present()[cell];
    const uint32_t record = rows_.records[row];
    const uint8_t* const start = batch_.raw().base + rows_.starts[row];
    const uint8_t* const end = start + batch_.byte_at(record, batch_.lengths()[record]);
    const Bytes bytes = cells_.at(cell, ref_.field.size);
    if (bytes.data() < start || bytes.data() + bytes.size() > end) return false;
  }
  return true;
}

uint32_t Locator::position(size_t row) const {
  if (!is_whole_) return positions_[row];
  uint32_t position = offset_;
  for (size_t level = 0; level < ref_.address.row_levels; ++level) {
    position += rows_.subscripts_of(row)[level] * occurs_items_[level]->field.size;
  }
  return position - (whole_shift_ != nullptr ? whole_shift_->shifts[rows_.records[row]] : 0);
}

Bytes Locator::bytes(size_t row) const {
  const uint32_t record = rows_.records[row];
  const uint32_t length = batch_.lengths()[record];
  const uint32_t start = std::min(position(row), length);
  const uint32_t end = start + std::min(size(row), length - start);
  const uint8_t* const data = batch_.raw().base + rows_.starts[row];
  return {data + batch_.byte_at(record, start), data + batch_.byte_at(record, end)};
}

}  // namespace cobol_fdw::scan
