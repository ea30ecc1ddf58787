#include "cobol_fdw/scan/extent.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"

namespace cobol_fdw::scan {

using decode::Status;

Extent::Extent(Frame& frame, const layout::Item& table) : frame_(frame), table_(table) {
  if (table.counter != nullptr) {
    counter_.emplace(frame, *table.counter, layout::ColumnType{layout::TypeKind::Bigint});
  } else if (table.is_variable() &&
             frame.table().options().record_format() != RecordFormat::Variable) {
    throw error_at(table.entry->position,
                   concat("table ", quote(table.name()), " depends on ",
                          quote(to_string(*table.entry->occurs->depending_on)),
                          ", which is not in its record"))
        .with_detail("Only the length of a vb record can stand in for the counter.");
  }
  for (const layout::Item* outer : layout::tables_of(*table.parent)) {
    is_outermost_ = is_outermost_ && !outer->is_variable();
  }
}

void Extent::measure() {
  const size_t size = frame_.batch().size();
  const Extent* before = table_.slides_with ? &frame_.extent(*table_.slides_with) : nullptr;
  const Extent* inner =
      table_.ends_with != table_.slides_with ? &frame_.extent(*table_.ends_with) : nullptr;

  for (auto& [subscript, holders] : holders_) holders.is_current = false;
  shifts.assign(size, 0);
  if (before != nullptr) shifts = before->shifts;
  element_sizes.assign(size, table_.field.size);
  for (size_t r = 0; inner != nullptr && r < size; ++r) {
    element_sizes[r] -= inner->shifts[r] - shifts[r];
  }

  counts.assign(size, table_.occurs);
  verdicts_.assign(size, Verdict::Good);
  is_sound = (before == nullptr || before->is_sound) && (inner == nullptr || inner->is_sound);
  if (counter_) {
    count_from_counter(before);
  } else if (table_.is_variable()) {
    count_from_length(before);
  }
  const uint32_t full_size = table_.total_size();
  for (size_t r = 0; r < size; ++r) shifts[r] += full_size - counts[r] * element_sizes[r];

  culprits.assign(size, nullptr);
  for (size_t r = 0; !is_sound && r < size; ++r) {
    if (before != nullptr && before->culprits[r] != nullptr) {
      culprits[r] = before->culprits[r];
    } else if (verdicts_[r] != Verdict::Good) {
      culprits[r] = this;
    } else if (inner != nullptr && counts[r] > 0) {
      culprits[r] = inner->culprits[r];
    }
  }
}

void Extent::count_from_counter(const Extent* before) {
  const decode::Values& values = counter_->read(frame_.rows(), {});
  const std::span<const uint32_t> lengths = frame_.lengths();
  const int64_t least = table_.entry->occurs->min;
  const int64_t most = table_.occurs;

  for (size_t r = 0; r < counts.size(); ++r) {
    const int64_t count = values.integers[r];
    const uint32_t start = position(before, r);
    Verdict verdict = Verdict::Good;
    if (values.status[r] != Status::Ok) {
      // A blank counter is as good as 0, unless that would be a guess at where other fields are.
      if (values.status[r] != Status::Null) {
        verdict = Verdict::Invalid;
      } else if (table_.moves_others && start < lengths[r]) {
        verdict = Verdict::Blank;
      }
    } else if (count > most || (count < least && count != 0)) {
      verdict = Verdict::OutOfRange;
    } else if (start + count * element_sizes[r] > lengths[r] && count > 0 && is_outermost_) {
      verdict = Verdict::PastEnd;
    }
    counts[r] = count;
    if (verdict != Verdict::Good) {
      verdicts_[r] = verdict;
      counts[r] = 0;
      is_sound = false;
    }
  }
}

void Extent::count_from_length(const Extent* before) {
  const std::span<const uint32_t> lengths = frame_.lengths();
  for (size_t r = 0; r < counts.size(); ++r) {
    const uint32_t rest = lengths[r] - std::min(position(before, r), lengths[r]);
    const uint32_t element = std::max(element_sizes[r], 1U);
    counts[r] = std::min((rest + element - 1) / element, table_.occurs);
  }
}

const Presence& Extent::holders_of(uint32_t subscript) const {
  auto& [presence, is_current] = holders_[subscript];
  if (std::exchange(is_current, true)) return presence;
  presence.reserve(counts.size());
  std::transform(counts.begin(), counts.end(), presence.status.begin(),
                 [=](uint32_t count) { return static_cast<Status>(subscript >= count); });
  presence.list(frame_.batch().starts);
  return presence;
}

BadValue Extent::describe(size_t record) const {
  if (verdicts_[record] == Verdict::Invalid) return counter_->describe(record);

  const int64_t count = counter_->values().integers[record];
  const std::string table = quote(table_.name());
  decode::Explanation why{ErrorKind::InvalidValue, "invalid counter", "", ""};
  if (verdicts_[record] == Verdict::Blank) {
    why.reason = concat("It is blank, so the fields after table ", table, " cannot be found.");
    why.hint = "If the table always has its full size, set the option odo to 'max'.";
  } else if (verdicts_[record] == Verdict::OutOfRange) {
    why.reason = concat("It is ", count, ", and table ", table, " occurs ",
                        table_.entry->occurs->min, " to ", table_.occurs, " times.");
    why.hint = "Check that the copybook is this file's, and the option byte_order if it is binary.";
  } else {
    why.reason =
        concat("It promises ", count_of(count, "element"), " of table ", table,
               ", but the record ends after ", count_of(frame_.lengths()[record], "byte"), ".");
  }
  return counter_->blame(record, std::move(why));
}

}  // namespace cobol_fdw::scan
