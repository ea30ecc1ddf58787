#include "cobol_fdw/scan/fields/locator.hpp"

#include <algorithm>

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

Place place_of_storage(const layout::Item& storage) {
  Place place{{&storage, layout::tables_of(*storage.parent).size()}, {}};
  for (const layout::Item* view : storage.views) {
    place.field.size = std::max(place.field.size, view->total_size());
  }
  place.is_storage = true;
  return place;
}

Locator::Locator(RecordBatch& frame, const Place& place)
    : frame_(place.parent != nullptr ? place.parent->frame() : frame),
      place_(place),
      tables_(layout::tables_of(*place.address.item)),
      offset_(layout::offset_of(place.address) + place.displacement) {
  const layout::Item& item = *place.address.item;
  tables_.resize(place.address.bound_levels());
  if (item.null_indicator != nullptr && place.obeys_null_indicator) {
    const layout::Item& indicator = *item.null_indicator;
    indicator_ = std::make_unique<Locator>(
        frame_, Place{layout::address_of(indicator, {}, place.address), indicator.field});
  }
  has_fixed_size_ = !item.occurrence_shrinks() || !may_be_short(place.field) || place.is_storage;
  is_rigid_ = has_fixed_size_;
  furthest_end_ = offset_ + place.field.size;
  for (size_t level = 0; level < tables_.size(); ++level) {
    const layout::Item& table = *tables_[level];
    if (level < place.address.row_levels) furthest_end_ += table.total_size() - table.field.size;
    if (!table.is_elastic()) continue;
    const bool is_counted = table.counter != nullptr && !frame.table().shape().is_optional(table);
    is_rigid_ = is_rigid_ && level == 0 && is_counted && item.slides_with == nullptr &&
                !table.occurrence_shrinks() && !table.is_uneven();
    counted_table_ = &table;
  }
}

// A sound counter promises no more elements than its record has.
bool Locator::is_surely_whole() {
  if (!is_rigid_ || frame_.counts_characters()) return false;
  if (counted_table_ != nullptr) return frame_.extent(*counted_table_).is_sound();
  const layout::Item* before = place_.address.item->slides_with;
  if (before == nullptr) return furthest_end_ <= frame_.shortest();
  whole_shift_ = &frame_.extent(*before);
  return whole_shift_->is_sound() && furthest_end_ <= whole_shift_->shortest();
}

void Locator::locate_whole(Mask wanted) {
  const Rows rows = rows_;
  const layout::Address& address = place_.address;
  const bool is_counted = counted_table_ != nullptr && address.row_levels == 0;
  cells_ = {frame_.batch().base + offset_, rows.starts};
  if (address.row_levels == 0 && !is_counted && wanted.empty() && whole_shift_ == nullptr) return;

  const OccursCounts* counted = is_counted ? &frame_.extent(*counted_table_) : nullptr;
  if (counted != nullptr && wanted.empty() && frame_.are_all_records(rows)) {
    return adopt(counted->holders_of(address.fixed.front()));
  }

  const size_t size = rows.size();
  own_.reserve(size);
  uint32_t* offsets = own_.offsets.data();
  const uint32_t* starts = rows.starts.data();
  for (size_t level = 0; level < address.row_levels; ++level, starts = offsets) {
    const uint32_t element_size = tables_[level]->field.size;
    for (size_t i = 0; i < size; ++i) {
      offsets[i] = starts[i] + rows.subscripts[i * rows.levels + level] * element_size;
    }
  }
  if (whole_shift_ != nullptr) {
    const uint32_t* shifts = whole_shift_->shifts.data();
    const uint32_t offset = offset_;
    if (frame_.are_all_records(rows)) {
      for (size_t i = 0; i < size; ++i) offsets[i] = starts[i] + offset - shifts[i];
    } else {
      for (size_t i = 0; i < size; ++i) offsets[i] = starts[i] + offset - shifts[rows.records[i]];
    }
    starts = offsets;
    cells_.base = frame_.batch().base;
  }
  cells_.offsets = {starts, size};
  if (counted == nullptr && wanted.empty()) return;

  Status* status = own_.status.data();
  if (counted != nullptr) {
    const uint32_t* counts = counted->counts.data();
    const uint32_t subscript = address.fixed.front();
    for (size_t i = 0; i < size; ++i) {
      status[i] = subscript < counts[rows.records[i]] ? Status::Ok : Status::Null;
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
  rows_ = place_.parent != nullptr ? place_.parent->parents_before(rows, parent_rows_) : rows;
  if (indicator_ != nullptr) wanted = without_nulls(wanted);
  const bool lacks_indicators = indicator_ != nullptr && !indicator_->is_everywhere();
  is_whole_ = lengths == nullptr && !lacks_indicators && is_surely_whole();
  if (is_whole_) return locate_whole(wanted);

  const size_t size = rows.size();
  own_.reserve(size);
  std::fill_n(own_.status.begin(), size, Status::Ok);
  for (size_t i = 0; i < wanted.size(); ++i) own_.status[i] = wanted[i] ? Status::Ok : Status::Null;
  positions_.assign(size, offset_);
  sizes_.assign(size, place_.field.size);
  slots_ = rows_.records;
  for (size_t level = 0; level < tables_.size(); ++level) follow_table(level);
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

// Without its indicator, a field that is there may or may not be NULL.
void Locator::mark_lost_indicators() {
  bad_counters_.resize(rows_.size());
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Status status = indicator_->status_of(i);
    if (own_.status[i] != Status::Ok || status == Status::Ok) continue;
    own_.status[i] = status == Status::BadCounter ? status : Status::CutShort;
    if (status == Status::BadCounter) bad_counters_[i] = indicator_->culprit(i);
  }
}

void Locator::mark_bad_counters(const OccursCounts& extent) {
  if (extent.is_sound()) return;
  bad_counters_.resize(rows_.size());
  for (size_t i = 0; i < rows_.size(); ++i) {
    const BadCounter culprit = extent.culprit(slots_[i]);
    if (own_.status[i] != Status::Ok || !culprit) continue;
    own_.status[i] = Status::BadCounter;
    bad_counters_[i] = culprit;
  }
}

void Locator::follow_table(size_t level) {
  if (rows_.empty()) return;
  const layout::Address& address = place_.address;
  const layout::Item& table = *tables_[level];
  const Rows rows = rows_;
  uint32_t* const positions = positions_.data();
  Status* const status = own_.status.data();
  const uint32_t full_size = table.field.size;

  // A fixed subscript is the same in every row, and is already part of the offset.
  const bool is_fixed = level >= address.row_levels;
  const uint32_t* const subscripts =
      is_fixed ? &address.fixed[level - address.row_levels] : rows.subscripts.data() + level;
  const size_t stride = is_fixed ? 0 : rows.levels;
  for (size_t i = 0; !is_fixed && i < rows.size(); ++i)
    positions[i] += subscripts[i * stride] * full_size;
  if (!table.is_elastic()) return;

  const OccursCounts& extent = frame_.extent(table);
  // Rows are made only for elements in use, except to fill out an array of an uneven table.
  if (is_fixed || (table.uneven_table != nullptr && !place_.trusts_rows)) {
    mark_bad_counters(extent);
    const uint32_t* const counts = extent.counts.data();
    for (size_t i = 0; i < rows.size(); ++i) {
      status[i] = or_else(status[i], subscripts[i * stride] >= counts[slots_[i]], Status::Null);
    }
  }
  if (table.is_uneven()) {
    element_slots_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      element_slots_[i] =
          status[i] == Status::Ok ? extent.element_slot(slots_[i], subscripts[i * stride]) : 0;
    }
    slots_ = element_slots_;
  } else if (table.occurrence_shrinks()) {
    for (size_t i = 0; i < rows.size(); ++i) {
      positions[i] -= subscripts[i * stride] * (full_size - extent.element_sizes[slots_[i]]);
    }
  }
}

void Locator::follow_shift() {
  const layout::Item& item = *place_.address.item;
  const layout::Item* const around = tables_.empty() ? nullptr : tables_.back()->uneven_table;
  // What has shrunk before an element of an uneven table is summed up in that element's own shift.
  const auto shifts_after = [&](const layout::Item* last) -> const uint32_t* {
    if (last == nullptr || last->parent->uneven_table != around) {
      return around != nullptr ? frame_.extent(*around).element_shifts.data() : nullptr;
    }
    const OccursCounts& extent = frame_.extent(*last);
    mark_bad_counters(extent);
    return extent.shifts.data();
  };

  const uint32_t* const before = shifts_after(item.slides_with);
  for (size_t i = 0; before != nullptr && i < rows_.size(); ++i) positions_[i] -= before[slots_[i]];
  if (has_fixed_size_) return;

  const uint32_t* const after = shifts_after(item.ends_with);
  const uint32_t rest = item.field.size - place_.displacement;
  for (size_t i = 0; i < rows_.size(); ++i) {
    const uint32_t unused = after[slots_[i]] - (before != nullptr ? before[slots_[i]] : 0);
    sizes_[i] = std::min(sizes_[i], rest - std::min(unused, rest));
  }
}

void Locator::limit_to(const decode::Values& lengths) {
  const int64_t unit = layout::character_size(place_.field);
  for (size_t i = 0; i < rows_.size(); ++i) {
    if (own_.status[i] != Status::Ok) continue;
    const int64_t size = lengths.integers[i] * unit;
    if (lengths.status[i] != Status::Ok) {
      own_.status[i] = lengths.status[i] == Status::Null ? Status::Null : Status::BadLength;
    } else if (size < 0 || size > sizes_[i] ||
               positions_[i] + size > frame_.lengths()[rows_.records[i]]) {
      own_.status[i] = Status::BadLength;
    } else {
      sizes_[i] = size;
    }
  }
}

void Locator::mark_past_end() {
  const Rows rows = rows_;
  const uint32_t* lengths = frame_.lengths().data();
  const uint32_t* positions = positions_.data();
  Status* status = own_.status.data();
  cell_sizes_ = sizes_;
  uint32_t* sizes = cell_sizes_.data();

  const bool shortens = may_be_short(place_.field);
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
  const uint32_t full_size = place_.field.size;
  uint32_t differences = 0;
  size_t count = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    cell_offsets[count] = rows.starts[i] + positions[i];
    differences |= sizes[i] ^ full_size;
    sizes[count] = sizes[i];
    present[count] = i;
    count += static_cast<size_t>(status[i] == Status::Ok);
  }
  if (frame_.counts_characters()) {
    for (size_t cell = 0; cell < count; ++cell) {
      const Bytes found = bytes(present[cell]);
      cell_offsets[cell] = found.data() - frame_.batch().base;
      sizes[cell] = found.size();
    }
    // A number that holds a character of several bytes is invalid within its own size, unless that
    // character is a zoned field's sign.
    differences = may_be_short(place_.field) || place_.field.kind == layout::FieldKind::Zoned;
  }
  own_.count = count;
  cells_ = {frame_.batch().base, {}, {sizes, differences != 0 ? count : 0}};
  adopt(own_);
}

uint32_t Locator::position(size_t row) const {
  if (!is_whole_) return positions_[row];
  uint32_t position = offset_;
  for (size_t level = 0; level < place_.address.row_levels; ++level) {
    position += rows_.subscripts_of(row)[level] * tables_[level]->field.size;
  }
  return position - (whole_shift_ != nullptr ? whole_shift_->shifts[rows_.records[row]] : 0);
}

Bytes Locator::bytes(size_t row) const {
  const uint32_t record = rows_.records[row];
  const uint32_t length = frame_.lengths()[record];
  const uint32_t start = std::min(position(row), length);
  const uint32_t end = start + std::min(size(row), length - start);
  const uint8_t* const data = frame_.batch().base + rows_.starts[row];
  return {data + frame_.byte_at(record, start), data + frame_.byte_at(record, end)};
}

}  // namespace cobol_fdw::scan
