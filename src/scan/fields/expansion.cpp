#include "cobol_fdw/scan/fields/expansion.hpp"

#include <algorithm>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"

namespace cobol_fdw::scan {

using decode::Status;

Expansion::Expansion(RecordBatch& batch, const layout::Address& address, Filling filling)
    : batch_(batch),
      address_(address),
      occurs_items_(layout::occurs_items_of(*address.item)),
      free_levels_(address.free_levels()),
      drops_filling_(filling == Filling::None && free_levels_ > 1 &&
                     address.item->uneven_item != nullptr) {}

void Expansion::start(const Rows& rows, Mask wanted) {
  rows_ = rows;
  row_ = element_ = remaining_ = 0;
  status_.assign(rows.size(), Status::Ok);
  for (size_t i = 0; i < wanted.size(); ++i) status_[i] = wanted[i] ? Status::Ok : Status::Null;
  element_counts_.assign(rows.size(), 0);
  dimensions_.assign(rows.size() * free_levels_, 0);
  if (rows.empty()) return;

  instances_.resize(rows.size());
  for (uint32_t row = 0; row < rows.size(); ++row) instances_[row] = {row, rows.records[row]};
  for (size_t level = 0; level < occurs_items_.size(); ++level) measure_level(level);
  for (size_t i = 0; i < rows.size(); ++i) {
    uint32_t count = status_[i] == Status::Ok;
    for (const uint32_t dimension : dimensions(i)) count *= dimension;
    element_counts_[i] = count;
    remaining_ += count;
  }
}

// Replaces the instances of one level's OCCURS item by those of the next level's.
void Expansion::measure_level(size_t level) {
  const layout::Item& occurs_item = *occurs_items_[level];
  const OccursCounts* counts = occurs_item.size_varies() ? &batch_.counts(occurs_item) : nullptr;
  const size_t bound = address_.bound_levels();
  const bool has_inner = level + 1 < occurs_items_.size();

  inner_instances_.clear();
  for (const auto [row, slot] : instances_) {
    if (status_[row] != Status::Ok) continue;
    if (counts != nullptr && counts->bad_counter(slot)) {
      status_[row] = Status::BadCounter;
      bad_counters_.resize(rows_.size());
      bad_counters_[row] = counts->bad_counter(slot);
      continue;
    }
    uint32_t first = 0;
    uint32_t end = counts != nullptr ? counts->used[slot] : occurs_item.occurs;
    if (level >= bound) {
      uint32_t& dimension = dimensions_[row * free_levels_ + level - bound];
      dimension = std::max(dimension, end);
    } else {
      first = level < address_.row_levels ? rows_.subscripts_of(row)[level]
                                          : address_.fixed[level - address_.row_levels];
      if (first >= end) status_[row] = Status::Null;
      end = std::min(end, first + 1);
    }
    if (!has_inner || first >= end) continue;
    if (!occurs_item.is_uneven()) inner_instances_.push_back({row, slot});
    for (uint32_t subscript = first; occurs_item.is_uneven() && subscript < end; ++subscript) {
      inner_instances_.push_back({row, counts->element_slot(slot, subscript)});
    }
  }
  instances_.swap(inner_instances_);
}

bool Expansion::is_in_use(const Rows& elements, size_t element) const {
  uint32_t slot = elements.records[element];
  for (size_t level = 0; level < occurs_items_.size(); ++level) {
    if (!occurs_items_[level]->size_varies()) continue;
    const OccursCounts& counts = batch_.counts(*occurs_items_[level]);
    const uint32_t subscript = elements.subscripts_of(element)[level];
    if (subscript >= counts.used[slot]) return false;
    if (occurs_items_[level]->is_uneven()) slot = counts.element_slot(slot, subscript);
  }
  return true;
}

Rows Expansion::next(size_t most) {
  while (true) {
    const Rows elements = next_with_filling(most);
    if (!drops_filling_ || elements.empty()) return elements;
    in_use_.resize(elements.size());
    for (size_t i = 0; i < elements.size(); ++i) in_use_[i] = is_in_use(elements, i);
    if (const Rows kept = elements_.keep(elements, in_use_); !kept.empty()) return kept;
    check_interrupts();
  }
}

Rows Expansion::next_with_filling(size_t most) {
  const size_t total = std::min(most, remaining_);
  remaining_ -= total;
  elements_.reserve(total, occurs_items_.size());
  for (size_t filled = 0; filled < total;) {
    const size_t count = std::min(element_counts_[row_] - element_, total - filled);
    append_elements(filled, count);
    filled += count;
    element_ += count;
    if (element_ == element_counts_[row_]) {
      ++row_;
      element_ = 0;
    }
  }
  return elements_.view(total, occurs_items_.size());
}

void Expansion::append_elements(size_t first, size_t count) {
  const size_t levels = occurs_items_.size();
  const uint32_t record = rows_.records[row_];
  const uint32_t start = rows_.starts[row_];
  for (size_t i = 0; i < count; ++i) {
    elements_.records[first + i] = record;
    elements_.starts[first + i] = start;

    uint32_t* subscripts = &elements_.subscripts[(first + i) * levels];
    uint32_t rest = element_ + i;
    if (levels > 1) {
      subscripts = std::copy_n(rows_.subscripts_of(row_).begin(), address_.row_levels, subscripts);
      subscripts = std::copy(address_.fixed.begin(), address_.fixed.end(), subscripts);
      for (size_t level = free_levels_ - 1; level > 0; --level) {
        subscripts[level] = rest % dimensions(row_)[level];
        rest /= dimensions(row_)[level];
      }
    }
    subscripts[0] = rest;
  }
}

}  // namespace cobol_fdw::scan
