#include "cobol_fdw/probe/record_judge.hpp"

#include <algorithm>

#include "cobol_fdw/base/interrupt.hpp"

namespace cobol_fdw::probe {
namespace {

using layout::Item;

constexpr int kExactLengthScore = 8;
constexpr int kStatedLengthScore = 32;  // more than a descriptor could score as a binary field
constexpr int kLineEndScore = 16;
constexpr int kLeftoverScore = -8;
constexpr int kIndicatorScore = 4;
constexpr size_t kMaxPlacedFields = 20'000;

// Both ASCII's and EBCDIC's line ends count, since a transfer may add them without converting.
size_t line_end_size(Bytes bytes) {
  if (bytes.empty() || (bytes.back() != '\n' && bytes.back() != 0x15 && bytes.back() != 0x25)) {
    return 0;
  }
  return bytes.size() > 1 && bytes[bytes.size() - 2] == '\r' ? 2 : 1;
}

}  // namespace

RecordJudge::RecordJudge(const table::Table& table, const TableOptions& own)
    : table_(table), fields_(table, own), map_(table) {}

Evidence RecordJudge::weigh(Bytes record, uint64_t offset, RecordEnd record_end,
                            const Extras& extras) {
  extras_ = extras;
  load(record, record_end == RecordEnd::LineEnd ? table_.layout().length() : 0);
  offset_ = offset;
  record_end_ = record_end;
  map_.load(record_);
  subscripts_.clear();

  Walk walk;
  walk_occurrence(table_.layout().root(), walk);
  pass_over(table_.layout().length(), walk);
  weigh_excess(walk);

  Evidence& evidence = walk.evidence;
  if (walk.has_leftovers) evidence.score += kLeftoverScore;
  if (ends_exactly(walk)) evidence.score += kExactLengthScore;
  if (record_end == RecordEnd::Stated && !record.empty()) evidence.score += kStatedLengthScore;
  if (record_end == RecordEnd::LineEnd) evidence.score += kLineEndScore;
  // The spaces that a line was given are not in the file.
  evidence.score -= kTextScore * static_cast<int64_t>(record_.size() - length_);
  evidence[Clue::FullLine] = record_end == RecordEnd::LineEnd && walk.end == length_;
  evidence[Clue::Leftovers] = walk.has_leftovers;
  evidence[Clue::Record] = 1;
  evidence[Clue::FaultyRecord] = evidence[Clue::Fault] > 0 || record.empty();
  return evidence;
}

std::optional<int64_t> RecordJudge::whole_number(const Item& item, Bytes record) {
  load(record.first(std::min<size_t>(record.size(), item.offset + item.field.size)));
  return fields_.whole_number(item, bytes_at(item.offset, item.field.size));
}

void RecordJudge::load(Bytes record, size_t padded_to) {
  length_ = record.size();
  const size_t size = std::max(length_, padded_to);
  buffer_.assign(size + 2 * kBufferMargin, fields_.space());
  std::copy(record.begin(), record.end(), &buffer_[kBufferMargin]);
  record_ = {&buffer_[kBufferMargin], size};
}

Bytes RecordJudge::bytes_at(size_t offset, size_t size) const {
  const Bytes rest = record_.subspan(std::min(offset, record_.size()));
  return rest.first(std::min(size, rest.size()));
}

scan::RecordMap::Span RecordJudge::find(const Item& item) {
  if (scan::has_fixed_place(item)) return {item.offset, item.field.size};
  return map_.find(item, subscripts_);
}

void RecordJudge::walk_storage(const Item& storage, Walk& walk) {
  if (!storage.has_alternatives()) return walk_item(storage, walk);
  const table::Shape& shape = table_.shape();
  if (shape.rules_of(storage) == nullptr && shape.is_checked(storage) &&
      storage.role == layout::Role::Elementary) {
    return walk_item(storage, walk);
  }

  if (storage.has_occurs()) subscripts_.push_back(0);
  const scan::RecordMap::Span first = find(storage);
  if (storage.has_occurs()) subscripts_.pop_back();
  // A counter in the first view says nothing about a record that uses another.
  const size_t start = first.bad_counter == nullptr ? first.offset : walk.weighed;
  const auto merit = [this](const Walk& trial) {
    return trial.evidence.score + (trial.has_leftovers ? kLeftoverScore : 0) +
           (ends_exactly(trial) ? kExactLengthScore : 0);
  };
  size_t size = 0;
  for (const Item* view : storage.views) size = std::max<size_t>(size, view->total_size());
  std::optional<Walk> best;
  const size_t first_placed = placed_count();
  std::pair<size_t, size_t> best_placed;
  for (const Item* view : storage.views) {
    Walk trial = walk;
    const size_t placed = placed_count();
    walk_item(*view, trial);
    // Fields after a view that varies in size may begin before the storage's full end.
    const bool is_last = storage.parent->parent == nullptr;
    if (is_last || view->ends_with == view->slides_with) pass_over(start + size, trial);
    if (best && merit(trial) <= merit(*best)) continue;
    best = trial;
    best_placed = {placed, placed_count()};
  }
  for (size_t i = first_placed; i < placed_count(); ++i) {
    if (i < best_placed.first || i >= best_placed.second) (*extras_.placed)[i].is_in_use = false;
  }
  walk = *best;
}

void RecordJudge::walk_item(const Item& item, Walk& walk) {
  if (!item.has_occurs()) return walk_occurrence(item, walk);
  const auto [count, bad_counter] = map_.count(item, subscripts_);
  if (is_lost(bad_counter, walk)) return;
  for (subscripts_.push_back(0); subscripts_.back() < count; ++subscripts_.back()) {
    walk_occurrence(item, walk);
    if (walk.end > record_.size() + item.field.size) break;
  }
  subscripts_.pop_back();
}

void RecordJudge::walk_occurrence(const Item& item, Walk& walk) {
  // Views of OCCURS items can multiply one record's fields into billions.
  check_interrupts();
  if (item.role != layout::Role::Group) return walk_field(item, walk);
  for (const Item* child : item.children) {
    if (child->storage == child) walk_storage(*child, walk);
  }
}

void RecordJudge::walk_field(const Item& item, Walk& walk) {
  const auto [start, size, bad_counter] = find(item);
  if (is_lost(bad_counter, walk)) return;
  pass_over(start, walk);
  walk.end = start + size;
  walk.weighed = std::max(walk.weighed, walk.end);
  Evidence& evidence = walk.evidence;
  if (start >= length_ && item.field.is_decimal() && !item.is_filler()) {
    evidence[Clue::ShortRecord] = 1;
  }
  const Bytes bytes = bytes_at(start, size);
  const auto misgivings = [&] {
    return evidence[Clue::Fault] + evidence[Clue::Control] + evidence[Clue::Oversize];
  };
  const int64_t faults = evidence[Clue::Fault];
  const int64_t before = misgivings();
  if (!bytes.empty()) weigh_field(item, start, bytes, walk);
  if (extras_.placed != nullptr && extras_.placed->size() < kMaxPlacedFields) {
    extras_.placed->push_back(
        {&item, subscripts_, start, size, evidence[Clue::Fault] > faults, misgivings() > before});
  }
}

void RecordJudge::weigh_field(const Item& item, size_t start, Bytes bytes, Walk& walk) {
  Evidence& evidence = walk.evidence;
  const size_t end = start + bytes.size();
  const auto gap = std::ranges::upper_bound(extras_.gaps, start, {}, &Gap::end);
  if (gap != extras_.gaps.end() && gap->begin < end) {
    const bool has_end = gap->end < end;
    const Bytes rest =
        has_end ? bytes.last(end - gap->end) : bytes.first(std::max(gap->begin, start) - start);
    return fields_.weigh_part(item, rest, has_end, evidence);
  }

  evidence.places += digest_of({item.id, offset_ + start, item.field.size});
  if (item.role == layout::Role::NullIndicator) {
    // A scan takes any byte, but Db2's utilities write only these, the last an EBCDIC "?".
    const bool is_usual = bytes[0] == 0x00 || bytes[0] == 0xFF || bytes[0] == 0x6F;
    evidence.score += is_usual ? kIndicatorScore : kLeftoverScore;
  } else if (map_.is_null(item, subscripts_)) {
    walk.has_leftovers |= !fields_.weigh_unused(bytes, evidence);
  } else {
    if (item.length_prefix != nullptr) check_length(item, walk);
    const int64_t decimals = evidence[Clue::Decimal];
    fields_.weigh(item, bytes, evidence);
    if (!item.is_filler()) walk.ends_with_decimal = evidence[Clue::Decimal] > decimals;
  }
}

void RecordJudge::check_length(const Item& text, Walk& walk) {
  const Item& prefix = *text.length_prefix;
  const scan::RecordMap::Span span = find(prefix);
  const auto length = fields_.whole_number(prefix, bytes_at(span.offset, span.size));
  if (!length || *length < 0 || *length > text.field.size) FieldJudge::blame(prefix, walk.evidence);
}

// A bad counter is one fault, however many fields it hides.
bool RecordJudge::is_lost(const Item* bad_counter, Walk& walk) {
  if (bad_counter == nullptr) return false;
  if (!walk.has_bad_counter) FieldJudge::blame(*bad_counter, walk.evidence);
  walk.has_bad_counter = true;
  return true;
}

// Weighs the bytes that no field has taken before this offset.
void RecordJudge::pass_over(size_t to, Walk& walk) const {
  if (to <= walk.weighed) return;
  walk.has_leftovers |=
      !fields_.weigh_unused(bytes_at(walk.weighed, to - walk.weighed), walk.evidence);
  walk.weighed = to;
}

// Weighs what a record has after the end of the longest layout.
void RecordJudge::weigh_excess(Walk& walk) const {
  Evidence& evidence = walk.evidence;
  Bytes excess = bytes_at(table_.layout().length(), record_.size());
  if (const size_t size = line_end_size(excess); size > 0 && record_end_ == RecordEnd::Assumed) {
    excess = excess.first(excess.size() - size);
    evidence[Clue::EndedRecord] = 1;
    evidence.score += kLineEndScore;
  }
  if (fields_.weigh_unused(excess, evidence)) return;
  walk.has_leftovers = true;
  evidence[Clue::LongRecord] = 1;
  evidence[Clue::UnprovenEnd] = !walk.ends_with_decimal;
}

}  // namespace cobol_fdw::probe
