#include "cobol_fdw/scan/expansion.hpp"

#include <algorithm>

#include "cobol_fdw/scan/extent.hpp"

namespace cobol_fdw::scan {

using decode::Status;

Expansion::Expansion(Frame& frame, const layout::Address& address)
    : frame_(frame),
      address_(address),
      tables_(layout::tables_of(*address.item)),
      free_levels_(address.free_levels()) {}

void Expansion::start(const Rows& rows, Mask wanted) {
  rows_ = rows;
  row_ = element_ = remaining_ = 0;
  status_.assign(rows.size(), Status::Ok);
  for (size_t i = 0; i < wanted.size(); ++i) status_[i] = wanted[i] ? Status::Ok : Status::Null;
  element_counts_.assign(rows.size(), 1);
  dimensions_.resize(rows.size() * free_levels_);
  if (rows.empty()) return;

  for (size_t level = address_.row_levels; level < tables_.size(); ++level) measure_level(level);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (status_[i] != Status::Ok) element_counts_[i] = 0;
    remaining_ += element_counts_[i];
  }
}

void Expansion::measure_level(size_t level) {
  const layout::Item& table = *tables_[level];
  const Extent* extent = table.is_elastic() ? &frame_.extent(table) : nullptr;
  const size_t bound = address_.bound_levels();

  for (size_t i = 0; i < rows_.size(); ++i) {
    const uint32_t record = rows_.records[i];
    const uint32_t count = extent != nullptr ? extent->counts[record] : table.occurs;
    if (extent != nullptr && extent->culprits[record] != nullptr && status_[i] == Status::Ok &&
        element_counts_[i] > 0) {
      status_[i] = Status::BadCounter;
    }
    if (level >= bound) {
      dimensions_[i * free_levels_ + level - bound] = count;
      element_counts_[i] *= count;
    } else if (address_.fixed[level - address_.row_levels] >= count && status_[i] == Status::Ok) {
      status_[i] = Status::Null;
    }
  }
}

Rows Expansion::next(size_t most) {
  const size_t total = std::min(most, remaining_);
  remaining_ -= total;
  elements_.reserve(total, tables_.size());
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
  return elements_.view(total, tables_.size());
}

void Expansion::append_elements(size_t first, size_t count) {
  const size_t levels = tables_.size();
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

BadValue Expansion::describe(size_t row) const {
  const uint32_t record = rows_.records[row];
  const Extent* culprit = nullptr;
  for (size_t level = address_.row_levels; culprit == nullptr; ++level) {
    if (tables_[level]->is_elastic()) culprit = frame_.extent(*tables_[level]).culprits[record];
  }
  BadValue value = culprit->describe(record);
  value.is_indirect = true;
  return value;
}

}  // namespace cobol_fdw::scan
