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

// In ASCII or in EBCDIC, since line ends are also added to bytes that are left as they are.
size_t line_end_size(Bytes bytes) {
  if (bytes.empty() || (bytes.back() != '\n' && bytes.back() != 0x15 && bytes.back() != 0x25)) {
    return 0;
  }
  return bytes.size() > 1 && bytes[bytes.size() - 2] == '\r' ? 2 : 1;
}

}  // namespace

RecordJudge::RecordJudge(const Dialect& dialect)
    : table_(*dialect.table),
      fields_(table_, dialect.ebcdic, dialect.order),
      counters_(table_.layout().items().size()) {}

Evidence RecordJudge::weigh(Bytes record, uint64_t offset, Boundary boundary) {
  load(record, boundary == Boundary::LineEnd ? table_.layout().length() : 0);
  offset_ = offset;
  boundary_ = boundary;

  Walk walk;
  const Item& root = table_.layout().root();
  walk_occurrence(root, 0, walk);
  pass_over(root.field.size - walk.shift, root.field.size, walk);
  weigh_excess(walk);

  Evidence& evidence = walk.evidence;
  if (walk.has_leftovers) evidence.score += kLeftoverScore;
  if (ends_exactly(walk)) evidence.score += kExactLengthScore;
  if (boundary == Boundary::Stated && !record.empty()) evidence.score += kStatedLengthScore;
  if (boundary == Boundary::LineEnd) evidence.score += kLineEndScore;
  // The spaces that a line was given are not in the file.
  evidence.score -= kTextScore * static_cast<int64_t>(record_.size() - length_);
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

void RecordJudge::walk_storage(const Item& storage, size_t base, Walk& walk) {
  const layout::Shape& shape = table_.shape();
  const bool is_always_in_use = shape.rules_of(storage) == nullptr && shape.is_checked(storage) &&
                                storage.role == layout::Role::Elementary;
  if (!storage.has_rivals() || is_always_in_use) return walk_item(storage, base, walk);

  size_t size = 0;
  for (const Item* view : storage.views) size = std::max<size_t>(size, view->total_size());
  const auto merit = [this](const Walk& trial) {
    return trial.evidence.score + (trial.has_leftovers ? kLeftoverScore : 0) +
           (ends_exactly(trial) ? kExactLengthScore : 0);
  };
  std::optional<Walk> best;
  for (const Item* view : storage.views) {
    Walk trial = walk;
    walk_item(*view, base, trial);
    const size_t start = base + storage.offset;
    pass_over(start + view->total_size() - trial.shift, start + size - trial.shift, trial);
    if (!best || merit(trial) > merit(*best)) best = trial;
  }
  walk = *best;
}

void RecordJudge::walk_item(const Item& item, size_t base, Walk& walk) {
  const size_t start = base + item.offset;
  const size_t size = item.field.size;
  const size_t count =
      item.is_variable() ? count_occurrences(item, start - walk.shift, walk) : item.occurs;
  for (size_t i = 0; i < count; ++i) {
    walk_occurrence(item, base + i * size, walk);
    if (start + i * size > record_.size() + walk.shift) break;
  }
  if (count == item.occurs) return;

  if (table_.layout().options().slides()) {
    walk.shift += (item.occurs - count) * size;
  } else {
    pass_over(start + count * size, start + item.total_size(), walk);
  }
}

void RecordJudge::walk_occurrence(const Item& item, size_t base, Walk& walk) {
  // Views of tables can multiply one record's fields into billions.
  check_interrupts();
  if (item.role == layout::Role::Group) {
    for (const Item* child : item.children) {
      if (child->storage == child) walk_storage(*child, base, walk);
    }
    return;
  }
  const size_t start = base + item.offset - walk.shift;
  const Bytes bytes = bytes_at(start, item.field.size);
  walk.end = start + item.field.size;
  if (!item.counted_tables.empty()) {
    counters_[item.id] = bytes.empty() ? 0 : fields_.whole_number(item, bytes);
  }
  if (start >= length_ && item.field.is_decimal() && !item.is_filler()) {
    walk.evidence[Clue::ShortRecord] = 1;
  }
  if (bytes.empty()) return;

  const int64_t decimals = walk.evidence[Clue::Decimal];
  fields_.weigh(item, bytes, walk.evidence);
  walk.evidence.places += digest_of({item.id, offset_ + start, item.field.size});
  if (!item.is_filler()) walk.ends_with_decimal = walk.evidence[Clue::Decimal] > decimals;
}

size_t RecordJudge::count_occurrences(const Item& table, size_t start, Walk& walk) {
  const size_t room = record_.size() - std::min(start, record_.size());
  const size_t size = std::max(table.field.size, 1U);
  if (table.counter == nullptr) return std::min<size_t>((room + size - 1) / size, table.occurs);

  const int64_t count = counters_[table.counter->id].value_or(-1);
  const bool is_in_range = count >= table.entry->occurs->min && count <= table.occurs;
  const bool elements_vary = table.ends_with != table.slides_with;
  if (count == 0 || (is_in_range && (elements_vary || count * size <= room))) return count;
  FieldJudge::blame(*table.counter, walk.evidence);
  return 0;
}

void RecordJudge::pass_over(size_t from, size_t to, Walk& walk) const {
  walk.has_leftovers |= !fields_.weigh_unused(bytes_at(from, to - from), walk.evidence);
}

// What a record has after the end of the longest layout.
void RecordJudge::weigh_excess(Walk& walk) const {
  Evidence& evidence = walk.evidence;
  Bytes excess = bytes_at(table_.layout().length(), record_.size());
  if (const size_t size = line_end_size(excess); size > 0 && boundary_ == Boundary::Assumed) {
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
