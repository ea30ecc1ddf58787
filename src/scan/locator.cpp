#include "cobol_fdw/scan/locator.hpp"

#include <algorithm>

#include "cobol_fdw/scan/extent.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;
using layout::FieldKind;

bool may_be_short(const layout::Field& field) {
  return field.is_text() || field.kind == FieldKind::Raw;
}

// The first reason for which a field is not there is the one that counts.
Status or_else(Status status, bool fails, Status failure) {
  return status == Status::Ok && fails ? failure : status;
}

void mark_culprits(const Extent& extent, const Rows& rows, Status* status) {
  for (size_t i = 0; !extent.is_sound && i < rows.size(); ++i) {
    status[i] = or_else(status[i], extent.culprits[rows.records[i]] != nullptr, Status::BadCounter);
  }
}

}  // namespace

Locator::Locator(Frame& frame, const Place& place)
    : frame_(frame),
      place_(place),
      tables_(layout::tables_of(*place.address.item)),
      offset_(layout::offset_of(place.address) + place.displacement) {
  const layout::Item& item = *place.address.item;
  const bool is_whole = place.field.size == item.field.size;
  has_fixed_size_ = item.ends_with == item.slides_with || !is_whole || !may_be_short(place.field);
  is_rigid_ = has_fixed_size_ && item.slides_with == nullptr;
  furthest_end_ = offset_ + place.field.size;
  for (size_t level = 0; level < tables_.size(); ++level) {
    const layout::Item& table = *tables_[level];
    if (level < place.address.row_levels) furthest_end_ += table.total_size() - table.field.size;
    if (!table.is_elastic()) continue;
    is_rigid_ =
        is_rigid_ && level == 0 && table.counter != nullptr && table.ends_with == table.slides_with;
    counted_table_ = &table;
  }
}

// A sound counter promises no more elements than its record has.
bool Locator::is_surely_whole() {
  return is_rigid_ && (counted_table_ != nullptr ? frame_.extent(*counted_table_).is_sound
                                                 : furthest_end_ <= frame_.shortest());
}

void Locator::locate_whole(Mask wanted) {
  const Rows rows = rows_;
  const layout::Address& address = place_.address;
  const bool is_counted = counted_table_ != nullptr && address.row_levels == 0;
  cells_ = {frame_.batch().base + offset_, rows.starts};
  if (address.row_levels == 0 && !is_counted && wanted.empty()) return;

  const Extent* counted = is_counted ? &frame_.extent(*counted_table_) : nullptr;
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
  rows_ = rows;
  is_whole_ = lengths == nullptr && is_surely_whole();
  if (is_whole_) return locate_whole(wanted);

  const size_t size = rows.size();
  own_.reserve(size);
  std::fill_n(own_.status.begin(), size, Status::Ok);
  for (size_t i = 0; i < wanted.size(); ++i) own_.status[i] = wanted[i] ? Status::Ok : Status::Null;
  positions_.assign(size, offset_);
  sizes_.assign(size, place_.field.size);
  follow_tables();
  follow_shift();
  if (lengths != nullptr) limit_to(*lengths);
  gather();
}

void Locator::follow_tables() {
  const layout::Address& address = place_.address;
  const Rows rows = rows_;
  uint32_t* positions = positions_.data();
  Status* status = own_.status.data();

  for (size_t level = 0; level < tables_.size(); ++level) {
    const layout::Item& table = *tables_[level];
    const uint32_t full_size = table.field.size;
    const bool shrinks = table.ends_with != table.slides_with;
    const uint32_t* sizes = shrinks ? frame_.extent(table).element_sizes.data() : nullptr;

    if (level < address.row_levels) {
      // Such rows were made only for elements in use.
      for (size_t i = 0; i < rows.size(); ++i) {
        const uint32_t size = shrinks ? sizes[rows.records[i]] : full_size;
        positions[i] += rows.subscripts[i * rows.levels + level] * size;
      }
    } else if (table.is_elastic()) {
      const Extent& extent = frame_.extent(table);
      const uint32_t* counts = extent.counts.data();
      const uint32_t subscript = address.fixed[level - address.row_levels];
      mark_culprits(extent, rows, status);
      for (size_t i = 0; i < rows.size(); ++i) {
        status[i] = or_else(status[i], subscript >= counts[rows.records[i]], Status::Null);
      }
      for (size_t i = 0; shrinks && i < rows.size(); ++i) {
        positions[i] -= subscript * (full_size - sizes[rows.records[i]]);
      }
    }
  }
}

void Locator::follow_shift() {
  const layout::Item& item = *place_.address.item;
  const Extent* before = item.slides_with ? &frame_.extent(*item.slides_with) : nullptr;
  if (before != nullptr) {
    mark_culprits(*before, rows_, own_.status.data());
    for (size_t i = 0; i < rows_.size(); ++i) positions_[i] -= before->shifts[rows_.records[i]];
  }
  if (has_fixed_size_) return;

  const Extent& last = frame_.extent(*item.ends_with);
  mark_culprits(last, rows_, own_.status.data());
  for (size_t i = 0; i < rows_.size(); ++i) {
    const uint32_t record = rows_.records[i];
    sizes_[i] -= last.shifts[record] - (before != nullptr ? before->shifts[record] : 0);
  }
}

void Locator::limit_to(const decode::Values& lengths) {
  const FieldKind kind = place_.field.kind;
  const int64_t unit = kind == FieldKind::National || kind == FieldKind::Dbcs ? 2 : 1;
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

void Locator::gather() {
  const Rows rows = rows_;

  cell_sizes_.resize(rows.size());

  const uint32_t* lengths = frame_.lengths().data();
  const uint32_t* positions = positions_.data();
  uint32_t* sizes = sizes_.data();
  Status* status = own_.status.data();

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

  uint32_t* cell_offsets = own_.offsets.data();
  uint32_t* cell_sizes = cell_sizes_.data();
  uint32_t* present = own_.rows.data();
  const uint32_t full_size = place_.field.size;
  uint32_t differences = 0;
  size_t count = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    cell_offsets[count] = rows.starts[i] + positions[i];
    cell_sizes[count] = sizes[i];
    present[count] = i;
    differences |= sizes[i] ^ full_size;
    count += static_cast<size_t>(status[i] == Status::Ok);
  }
  own_.count = count;
  cells_ = {frame_.batch().base, {}, {cell_sizes, differences != 0 ? count : 0}};
  adopt(own_);
}

uint32_t Locator::position(size_t row) const {
  if (!is_whole_) return positions_[row];
  uint32_t position = offset_;
  for (size_t level = 0; level < place_.address.row_levels; ++level) {
    position += rows_.subscripts_of(row)[level] * tables_[level]->field.size;
  }
  return position;
}

Bytes Locator::bytes(size_t row) const {
  const uint32_t length = frame_.lengths()[rows_.records[row]];
  const uint32_t start = std::min(position(row), length);
  const uint32_t size = is_whole_ ? place_.field.size : sizes_[row];
  return {frame_.batch().base + rows_.starts[row] + start, std::min(size, length - start)};
}

const Extent& Locator::culprit(size_t row) const {
  const layout::Item& item = *place_.address.item;
  std::vector<const layout::Item*> suspects = tables_;
  suspects.push_back(item.slides_with);
  for (const layout::Item* table : suspects) {
    if (table == nullptr || !table->is_elastic()) continue;
    if (const Extent* found = frame_.extent(*table).culprits[rows_.records[row]]) return *found;
  }
  return *frame_.extent(*item.ends_with).culprits[rows_.records[row]];
}

}  // namespace cobol_fdw::scan
