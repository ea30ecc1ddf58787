#include "cobol_fdw/scan/filter_cache.hpp"

#include <algorithm>

#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::scan {

constexpr size_t FilterCache::Memo::slot_of(uint64_t word) {
  return word * decode::kGoldenRatio >> (64 - kSlotBits);
}

FilterCache::Memo::Memo() {
  // An empty slot holds a word that belongs in another.
  static_assert(slot_of(0) != slot_of(1));
  slots_[slot_of(0)] = 1;
}

bool FilterCache::Memo::has(uint64_t word) const {
  return slots_[slot_of(word)] == word;
}

void FilterCache::Memo::add(uint64_t word) {
  slots_[slot_of(word)] = word;
}

std::unique_ptr<FilterCache> FilterCache::make(const RecordBatch& frame,
                                               const ColumnReader& column) {
  const std::optional<ColumnReader::FixedPlace> place = column.fixed_place();
  if (!place || place->size > decode::kWordBytes) return nullptr;
  return std::make_unique<FilterCache>(frame, column, *place);
}

FilterCache::FilterCache(const RecordBatch& frame, const ColumnReader& column,
                         ColumnReader::FixedPlace place)
    : frame_(frame),
      column_(column),
      place_(place),
      own_bits_(decode::low_bits(size_t{8} * place.size)) {}

uint64_t FilterCache::word_of(uint32_t start) const {
  const uint8_t* const field = frame_.batch().base + place_.offset + start;
  return decode::load_word<std::endian::little>(field) & own_bits_;
}

// It gives up where it lets more than a few rows through, each of which is a mispredicted branch.
bool FilterCache::applies_to(const Rows& rows) const {
  constexpr uint64_t kRowsToLearn = 4 << kSlotBits;
  return rows.levels == 0 && place_.offset + place_.size <= frame_.shortest() &&
         rows_kept_ < rows_seen_ / 8 + kRowsToLearn;
}

Rows FilterCache::sift(const Rows& rows) {
  if (!applies_to(rows)) return rows;
  const size_t count = rows.size();
  kept_.reserve(count, 0);
  const uint8_t* const base = frame_.batch().base + place_.offset;
  const uint64_t own_bits = own_bits_;
  const uint32_t* const starts = rows.starts.data();

  size_t kept = 0;
#pragma GCC unroll 4
  for (size_t row = 0; row < count; ++row) {
    const uint64_t word = decode::load_word<std::endian::little>(base + starts[row]) & own_bits;
    if (rejected_.has(word)) [[likely]]
      continue;
    kept_.records[kept] = rows.records[row];
    kept_.starts[kept++] = starts[row];
  }
  rows_seen_ += count;
  rows_kept_ += kept;
  return kept_.view(kept, 0);
}

bool FilterCache::passes_all(const Rows& rows) const {
  const auto passes = [&](uint32_t start) { return accepted_.has(word_of(start)); };
  return applies_to(rows) && std::all_of(rows.starts.begin(), rows.starts.end(), passes);
}

void FilterCache::learn(const Rows& rows, Mask passed) {
  if (!applies_to(rows)) return;
  for (size_t row = 0; row < rows.size(); ++row) {
    // A bad value has to be met, and counted, every time.
    if (is_fault(column_.values().status[row])) continue;
    (passed[row] != 0 ? accepted_ : rejected_).add(word_of(rows.starts[row]));
  }
}

}  // namespace cobol_fdw::scan
