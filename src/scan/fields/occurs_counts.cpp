#include "cobol_fdw/scan/fields/occurs_counts.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;
using layout::Item;

void grow(std::vector<uint32_t>& vector, size_t size) {
  if (vector.size() < size) vector.resize(size);
}

bool is_big_endian_halfword(const layout::Field& field, const ValueOptions& options) {
  return field.size == 2 && !field.little_endian && options.byte_order == ByteOrder::Big;
}

// Whether a field can be found without knowing if an optional group is present.
bool is_found_before(const FieldRef& ref, const Item& group) {
  const Item& item = *ref.address.item->owner;
  if (has_fixed_place(item)) return true;
  const std::vector<const Item*> tables = layout::occurs_items_of(item);
  const bool is_in_same_element =
      ref.address.fixed.empty() || !is_within(group, *tables[ref.address.row_levels]);
  return item.id < group.id && &record_of(item) == &record_of(group) && !is_within(group, item) &&
         is_in_same_element;
}

}  // namespace

std::unique_ptr<CobolCondition> make_presence_test(RecordBatch& batch, const Item& group) {
  std::vector<FieldRef> refs;
  auto test =
      make_condition(*batch.table().shape().presence_rule(group),
                     rule_scope(batch, group, layout::address_in_rows(*group.parent), refs));
  for (const FieldRef& ref : refs) {
    if (ref.parent != nullptr || is_found_before(ref, group)) continue;
    throw table::unsuitable("rules", *ref.address.item,
                            concat("does not come before optional group ", quote(group.name())))
        .with_detail("The field cannot be found until it is known whether the group is present.");
  }
  return test;
}

OccursCounts::OccursCounts(RecordBatch& batch, const Item& item)
    : batch_(batch),
      item_(item),
      around_(item.parent->uneven_item),
      unit_(item.has_occurs() ? item.field.size : character_size(item.field)),
      most_(item.has_occurs() ? item.occurs : item.field.size / unit_) {
  const table::Table& table = batch.table();
  if (table.shape().is_optional(item)) {
    basis_ = Basis::Rule;
    rule_ = make_presence_test(batch, item);
  } else if (item.counter != nullptr) {
    basis_ = Basis::Counter;
    FieldRef ref{layout::address_in_rows(*item.counter), item.counter->field};
    // The length of a VARCHAR that is NULL still says how many bytes follow it.
    ref.obeys_null_indicator = false;
    ref.trusts_rows = true;
    counter_ = std::make_unique<FieldReader>(batch, ref, layout::TypeKind::Bigint);
    has_halfword_length_ =
        !item.has_occurs() && is_big_endian_halfword(ref.field, table.value_options());
  } else if (item.has_depending_on()) {
    basis_ = Basis::RecordLength;
    if (table.options().record_format() != RecordFormat::Variable) {
      throw error_at(item.entry->position,
                     concat("table ", quote(item.name()), " depends on ",
                            quote(to_string(*item.entry->occurs->depending_on)),
                            ", which is not in its record"))
          .with_detail("Only the length of a vb record can stand in for the counter.");
    }
  }
  for (const Item* outer = item.parent->occurs_item; outer != around_;
       outer = outer->parent->occurs_item) {
    is_always_there_ = is_always_there_ && !outer->count_varies();
  }
}

void OccursCounts::take_counts_from(Source source) {
  basis_ = Basis::Source;
  has_halfword_length_ = false;
  source_ = std::move(source);
}

void OccursCounts::clear() {
  for (auto& [subscript, holders] : holders_) holders.is_current = false;
  states_.clear();
  bad_counters_.clear();
  element_slots_.clear();
  elements_.clear();
  for (const Item* member : item_.variable_members) batch_.unmeasured_counts(*member).clear();
}

void OccursCounts::measure() {
  clear();
  if (has_halfword_length_ && measure_halfword_varchar()) return;
  const Rows rows = batch_.rows();
  measure({rows, 0});

  const uint32_t* lengths = batch_.lengths().data();
  uint32_t shortest = UINT32_MAX;
  for (size_t r = 0; r < rows.size(); ++r) shortest = std::min(shortest, lengths[r] + shifts[r]);
  shortest_ = shortest;
}

// A Db2 unload has several VARCHARs in each record, so they are measured in a single pass. Returns
// false, leaving the batch to the general code, if any length is bad or missing.
bool OccursCounts::measure_halfword_varchar() {
  const OccursCounts* before = counts_in(nullptr, item_.slides_with);
  if ((before != nullptr && !before->is_sound()) || batch_.counts_characters()) return false;
  const size_t size = batch_.size();
  grow(used, size);
  grow(shifts, size);
  if (before == nullptr) std::fill_n(shifts.begin(), size, 0);

  const uint8_t* const base = batch_.raw().base;
  const uint32_t* const starts = batch_.raw().starts.data();
  const uint32_t* const lengths = batch_.lengths().data();
  const uint32_t* const earlier = before != nullptr ? before->shifts.data() : shifts.data();
  uint32_t* const own_used = used.data();
  uint32_t* const own_shifts = shifts.data();
  const uint32_t offset = item_.counter->offset;
  const uint32_t full_size = item_.field.size;
  const uint32_t unit = unit_;
  uint32_t largest = 0;
  uint32_t shortest = UINT32_MAX;
  for (size_t r = 0; r < size; ++r) {
    const uint8_t* const length = base + starts[r] + std::min(offset - earlier[r], lengths[r]);
    const uint32_t count = length[0] << 8 | length[1];
    const uint32_t shift = earlier[r] + full_size - count * unit;
    own_used[r] = count;
    own_shifts[r] = shift;
    largest = std::max(largest, count);
    shortest = std::min(shortest, lengths[r] + shift);
  }
  shortest_ = shortest;
  return largest <= std::min<uint32_t>(most_, INT16_MAX) && item_.offset + full_size <= shortest;
}

const OccursCounts* OccursCounts::counts_in(const Item* table, const Item* item) const {
  return item != nullptr && item->parent->uneven_item == table ? &batch_.counts(*item) : nullptr;
}

void OccursCounts::measure(Range range) {
  const size_t first = range.first;
  const size_t end = first + range.rows.size();
  for (auto* vector : {&used, &element_sizes, &shifts}) grow(*vector, end);
  const OccursCounts* before = counts_in(around_, item_.slides_with);
  find_starts(range, before);

  const bool shrinks_evenly =
      item_.has_occurs() && item_.occurrence_shrinks() && !item_.is_uneven();
  const OccursCounts* inner = shrinks_evenly ? &batch_.counts(*item_.ends_with) : nullptr;
  std::fill(&element_sizes[0] + first, &element_sizes[0] + end, unit_);
  for (size_t slot = first; inner != nullptr && slot < end; ++slot) {
    element_sizes[slot] -= inner->shifts[slot] - shifts[slot];
  }

  switch (basis_) {
    case Basis::Constant:
      std::fill(&used[0] + first, &used[0] + end, most_);
      break;
    case Basis::Counter:
      count_from_counter(range);
      break;
    case Basis::Rule:
      std::ranges::copy(rule_->test(range.rows), &used[0] + first);
      break;
    case Basis::RecordLength:
      count_from_length(range);
      break;
    case Basis::Source:
      for (size_t i = 0; i < range.rows.size(); ++i) {
        used[first + i] =
            std::min(source_(range.rows.records[i], range.rows.subscripts_of(i)), most_);
      }
      break;
  }
  find_bad_counters(range, before, inner);
  if (item_.is_uneven()) measure_elements(range);

  const uint32_t unit = unit_;
  const uint32_t most = most_;
  const bool slides = !item_.has_occurs() || batch_.table().layout().options().slides();
  const uint32_t unused_size = slides ? unit : 0;
  for (size_t slot = first; slot < end; ++slot) {
    shifts[slot] += (most - used[slot]) * unused_size + used[slot] * (unit - element_sizes[slot]);
  }
}

// Leaves in `shifts` how much earlier the item itself starts.
void OccursCounts::find_starts(Range range, const OccursCounts* before) {
  const Rows& rows = range.rows;
  uint32_t* const own = shifts.data() + range.first;
  if (before != nullptr || around_ != nullptr) {
    const auto& earlier =
        before != nullptr ? before->shifts : batch_.counts(*around_).element_shifts;
    std::copy_n(earlier.data() + range.first, rows.size(), own);
  } else {
    std::fill_n(own, rows.size(), 0);
  }

  grow(starts_, rows.size());
  const uint32_t offset = item_.offset;
  std::transform(own, own + rows.size(), starts_.begin(),
                 [=](uint32_t shift) { return offset - shift; });
  const Item* table = around_;
  for (size_t level = rows.levels; level-- > 0; table = table->parent->occurs_item) {
    for (size_t i = 0; i < rows.size(); ++i)
      starts_[i] += rows.subscripts_of(i)[level] * table->field.size;
  }
}

void OccursCounts::count_from_counter(Range range) {
  const Rows rows = range.rows;
  const decode::Values& values = counter_->read(rows, {});
  const uint32_t* const lengths = batch_.lengths().data();
  const int64_t least = item_.has_occurs() ? item_.entry->occurs->min : 0;
  const int64_t most = most_;
  // The elements of an uneven item are checked against the record's length as they are measured.
  const bool must_fit = is_always_there_ && !item_.is_uneven();

  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t slot = range.first + i;
    const int64_t count = values.integers[i];
    const uint32_t length = lengths[rows.records[i]];
    used[slot] = count;
    if (values.status[i] != Status::Ok) {
      // A blank counter is as good as 0, unless that would be a guess at where other fields are.
      if (values.status[i] != Status::Null) {
        reject(slot, CounterState::Invalid);
      } else if (item_.moves_others && starts_[i] < length) {
        reject(slot, CounterState::Blank);
      }
    } else if (count > most || (count < least && count != 0)) {
      reject(slot, CounterState::OutOfRange);
    } else if (starts_[i] + count * element_sizes[slot] > length && count > 0 && must_fit) {
      reject(slot, CounterState::PastEnd);
    }
  }
}

// For an uneven item the count is only a bound, which measure_elements() lowers.
void OccursCounts::count_from_length(Range range) {
  for (size_t i = 0; i < range.rows.size(); ++i) {
    const size_t slot = range.first + i;
    const uint32_t length = batch_.lengths()[range.rows.records[i]];
    const uint32_t rest = length - std::min(starts_[i], length);
    const uint32_t element = item_.is_uneven() ? 1 : std::max(element_sizes[slot], 1U);
    used[slot] = std::min((rest + element - 1) / element, most_);
  }
}

void OccursCounts::find_bad_counters(Range range, const OccursCounts* before,
                                     const OccursCounts* inner) {
  const size_t end = range.first + range.rows.size();
  for (size_t slot = range.first; inner != nullptr && !inner->is_sound() && slot < end; ++slot) {
    if (used[slot] > 0) blame(slot, inner->bad_counter(slot));
  }
  // An earlier counter that is bad is the cause of whatever is wrong with this one.
  for (size_t slot = range.first; before != nullptr && !before->is_sound() && slot < end; ++slot) {
    blame(slot, before->bad_counter(slot));
  }
}

void OccursCounts::measure_elements(Range range) {
  const Rows& rows = range.rows;
  grow(first_elements_, range.first + rows.size());
  end_shifts_.assign(shifts.data() + range.first, shifts.data() + range.first + rows.size());
  unfinished_.clear();
  for (uint32_t row = 0; row < rows.size(); ++row) {
    const size_t slot = range.first + row;
    if (bad_counter(slot)) used[slot] = 0;
    first_elements_[slot] = element_slots_.size();
    element_slots_.resize(element_slots_.size() + used[slot]);
    if (used[slot] > 0) unfinished_.push_back(row);
  }

  const size_t levels = rows.levels + 1;
  for (uint32_t subscript = 0; !unfinished_.empty(); ++subscript) {
    check_interrupts();
    const size_t first = elements_.size();
    const size_t count = unfinished_.size();
    element_rows_.reserve(count, levels);
    grow(element_shifts, first + count);
    for (size_t i = 0; i < count; ++i) {
      const uint32_t row = unfinished_[i];
      const uint32_t slot = range.first + row;
      element_rows_.records[i] = rows.records[row];
      element_rows_.starts[i] = rows.starts[row];
      *std::ranges::copy(rows.subscripts_of(row), &element_rows_.subscripts[i * levels]).out =
          subscript;
      element_slots_[first_elements_[slot] + subscript] = first + i;
      element_shifts[first + i] = end_shifts_[row];
      elements_.push_back({slot, subscript});
    }
    const Rows elements = element_rows_.view(count, levels);
    for (const Item* member : item_.variable_members) {
      batch_.unmeasured_counts(*member).measure({elements, first});
    }

    const OccursCounts* last = counts_in(&item_, item_.ends_with);
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t row = unfinished_[i];
      if (last != nullptr) {
        end_shifts_[row] = last->shifts[first + i];
        blame(range.first + row, last->bad_counter(first + i));
      }
      if (has_next_element(range, row, subscript)) unfinished_[kept++] = row;
    }
    unfinished_.resize(kept);
  }
  for (size_t row = 0; row < rows.size(); ++row) {
    if (used[range.first + row] > 0) shifts[range.first + row] = end_shifts_[row];
  }
}

// Settles an uneven item's count once one of its elements has been measured.
bool OccursCounts::has_next_element(Range range, size_t row, uint32_t subscript) {
  const size_t slot = range.first + row;
  const uint32_t end = starts_[row] + (subscript + 1) * unit_ - (end_shifts_[row] - shifts[slot]);
  const uint32_t length = batch_.lengths()[range.rows.records[row]];
  if (bad_counter(slot)) {
    used[slot] = 0;
  } else if (basis_ == Basis::Counter && end > length) {
    reject(slot, CounterState::PastEnd);
  } else if (basis_ == Basis::RecordLength && end >= length) {
    used[slot] = subscript + 1;
  }
  return subscript + 1 < used[slot];
}

void OccursCounts::reject(size_t slot, CounterState state) {
  if (states_.size() <= slot) states_.resize(slot + 1);
  states_[slot] = state;
  used[slot] = 0;
  blame(slot, {this, static_cast<uint32_t>(slot)});
}

void OccursCounts::blame(size_t slot, BadCounter bad_counter) {
  if (!bad_counter) return;
  if (bad_counters_.size() <= slot) bad_counters_.resize(slot + 1);
  bad_counters_[slot] = bad_counter;
}

const Presence& OccursCounts::holders_of(uint32_t subscript) const {
  auto& [presence, is_current] = holders_[subscript];
  if (std::exchange(is_current, true)) return presence;
  const size_t size = batch_.size();
  presence.reserve(size);
  std::transform(used.data(), used.data() + size, presence.status.begin(),
                 [=](uint32_t count) { return static_cast<Status>(subscript >= count); });
  presence.list(batch_.raw().starts);
  return presence;
}

// The counter's reader has moved on to other slots, so it reads this one again.
BadValue OccursCounts::describe(size_t slot) const {
  std::vector<uint32_t> subscripts;
  uint32_t record = slot;
  for (const Item* table = around_; table != nullptr; table = table->parent->occurs_item) {
    const Element element = batch_.counts(*table).elements_[record];
    subscripts.insert(subscripts.begin(), element.subscript);
    record = element.slot;
  }
  const Rows row{
      {&record, 1}, batch_.raw().starts.subspan(record, 1), subscripts, subscripts.size()};
  const int64_t count = counter_->read(row, {}).integers[0];
  if (state(slot) == CounterState::Invalid) return counter_->describe(0);
  return counter_->blame(0, explain(state(slot), count, batch_.lengths()[record]));
}

decode::Explanation OccursCounts::explain(CounterState state, int64_t count,
                                          uint32_t record_length) const {
  const std::string name = quote(item_.name());
  const std::string too_few =
      concat(", but the record ends after ", count_of(record_length, "byte"), ".");
  if (!item_.has_occurs()) {
    return {
        ErrorKind::InvalidValue, "invalid VARCHAR length",
        state == CounterState::PastEnd
            ? concat("It promises ", count_of(count, "character"), " of field ", name, too_few)
            : concat("It is ", count, ", and field ", name, " holds 0 to ", most_, " characters."),
        "Check that the copybook is this file's, and the options varchar and null_indicators."};
  }
  decode::Explanation why{ErrorKind::InvalidValue, "invalid counter", "", ""};
  if (state == CounterState::Blank) {
    why.reason = concat("It is blank, so the fields after table ", name, " cannot be found.");
    why.hint = "If the table always has its full size, set the option odo to 'max'.";
  } else if (state == CounterState::OutOfRange) {
    why.reason = concat("It is ", count, ", and table ", name, " occurs ", item_.entry->occurs->min,
                        " to ", most_, " times.");
    why.hint = "Check that the copybook is this file's, and the option byte_order if it is binary.";
  } else {
    why.reason = concat("It promises ", count_of(count, "element"), " of table ", name, too_few);
  }
  return why;
}

uint32_t end_in_record(RecordBatch& batch, const Item& item, size_t record) {
  const Item* last = item.last_to_shrink();
  return item.offset + item.total_size() -
         (last != nullptr ? batch.counts(*last).shifts[record] : 0);
}

bool ends_with_last_item(const Item& item) {
  if (item.has_occurs() || item.children.empty()) return false;
  return std::ranges::any_of(item.children.back()->storage->views, [&](const Item* view) {
    return view->offset + view->total_size() >= item.offset + item.field.size;
  });
}

BadValue BadCounter::describe() const {
  BadValue value = counts->describe(slot);
  value.is_indirect = true;
  return value;
}

}  // namespace cobol_fdw::scan
