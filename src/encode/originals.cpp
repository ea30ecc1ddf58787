#include "cobol_fdw/encode/originals.hpp"

#include <algorithm>

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/scan/rules/redefines_guard.hpp"

namespace cobol_fdw::encode {
namespace {

using decode::Status;
using Change = GivenColumn::Change;

void mark_change(GivenColumn& given, const Difference& difference, Change change) {
  if (given.levels > 0) given.arrays[difference.row].is_changed = true;
  if (difference.value == GivenColumn::kWholeArray) {
    given.arrays[difference.row].is_reshaped = true;
  } else {
    given.changes[difference.value] = change;
  }
}

bool has_new_null(const GivenColumn& given, uint32_t row) {
  const GivenColumn::Array array =
      given.levels > 0 ? given.arrays[row] : GivenColumn::Array{row, 1};
  for (uint32_t value = array.first; value < array.first + array.count; ++value) {
    if (given.is_null(row, value) && given.is_changed(row, value)) return true;
  }
  return array.is_null && array.is_changed;
}

// Whether two columns are in different views of one storage.
bool are_rivals(const TargetField& a, const TargetField& b) {
  for (const ItemPath::View& x : a.path.views) {
    for (const ItemPath::View& y : b.path.views) {
      if (x.choice == y.choice && x.index != y.index) return true;
    }
  }
  return false;
}

}  // namespace

Originals::Originals(const table::Table& table, const GivenRows& given, BatchPlan& plan,
                     WideCharacters* wide, scan::Host& host, Speller& speller,
                     decode::Kernels kernels)
    : table_(table), given_(given), wide_(wide), reading_(table, host, speller, kernels) {
  scan::RecordBatch& batch = reading_.batch();
  for (Counter& counter : plan.counters) {
    OldCount& old = counts_.emplace_back(OldCount{
        &counter, {batch, {counter.field != nullptr ? counter.field : counter.item->parent}}});
    if (counter.is_optional) old.rule = scan::make_presence_test(batch, *counter.item);
    if (counter.field == nullptr) continue;
    scan::FieldRef ref{old.occurrences.address(), counter.field->field};
    ref.obeys_null_indicator = false;
    old.field = std::make_unique<scan::FieldReader>(batch, ref, layout::TypeKind::Bigint);
  }
}

void Originals::read_counts() {
  for (auto& [counter, occurrences, field, rule] : counts_) {
    const scan::Rows rows = occurrences.find();
    if (rows.empty()) continue;
    const decode::Values* values = field != nullptr ? &field->read(rows, {}) : nullptr;
    const scan::Mask is_present = rule != nullptr ? rule->test(rows) : scan::Mask();
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint32_t row = rows.records[i];
      const int64_t count = values != nullptr ? values->integers[i]
                            : rule != nullptr ? is_present[i]
                                              : reading_.batch().counts(*counter->item).used[row];
      if (given_.is_copy(row))
        counter->counts.at(row, occurrences.subscripts(i)).before =
            std::clamp<int64_t>(count, 0, counter->most);
    }
  }
}

void Originals::fold(uint8_t space) {
  const scan::RecordBatch& batch = reading_.batch();
  folded_.clear();
  for (size_t row = 0; row < batch.size(); ++row) folded_.add(records_.room(row));
  for (size_t row = 0; row < batch.size(); ++row) {
    std::fill_n(folded_.at(row), folded_.room(row), space);
    folded_.lengths[row] = batch.unpadded_lengths()[row];
    for (uint32_t i = 0; i < folded_.lengths[row]; ++i) {
      const Bytes character(records_.at(row, batch.byte_at(row, i)),
                            records_.at(row, batch.byte_at(row, i + 1)));
      *folded_.at(row, i) = character[0];
      if (character[0] >= decode::CodePage::kNotAscii)
        wide_->put(folded_.at(row, i), as_text(character));
    }
  }
}

void Originals::load(PlaceInFile place) {
  const decode::Values& values = given_.records->values;
  const uint8_t space = is_ebcdic(table_.options().encoding()) ? 0x40 : ' ';
  const uint32_t width =
      table_.options().record_format() == RecordFormat::Text ? table_.layout().length() : 0;
  const FieldWriterPtr writer = make_verbatim_writer(given_.records->column->options.values.as_hex);
  records_.clear();
  for (size_t row = 0; row < given_.size(); ++row) {
    const size_t size = writer->size_of(values.text(row));
    const bool is_fixed = table_.options().record_format() == RecordFormat::Fixed;
    const auto refuse = [&](std::string problem, std::string reason) {
      return refuse_value({ErrorKind::InvalidValue, std::move(problem), std::move(reason), ""},
                          given_.numbers[row], given_.records->column->name,
                          count_of(size, "byte") + " long");
    };
    if (given_.is_copy(row) &&
        (is_fixed ? size != table_.record_length() : size > kMaxRecordBytes)) {
      throw refuse("record of the wrong length",
                   concat("The record length is ", table_.record_length(), "."));
    }
    records_.add(std::max<size_t>(size, width));
    std::fill_n(records_.at(row), records_.room(row), space);
    if (writer->put_text(values.text(row), {records_.at(row), size}) != Status::Ok)
      throw refuse("invalid value", "It is not hexadecimal.");
    records_.lengths[row] = size;
  }
  reading_.load(records_.batch(table_, place));
  read_counts();
  if (wide_ != nullptr) fold(space);
  scan::RecordBatch& batch = reading_.batch();
  for (size_t row = 0; row < batch.size() && batch.has_bad_records(); ++row) {
    if (batch.is_bad_record(row) && table_.options().on_error == OnError::Null)
      batch.blank_out(row);
  }
}

void Originals::find_changes(std::deque<TargetField>& targets) {
  // These values are passed over because the bytes read as them, in a view that is not in use.
  std::vector<std::pair<TargetField*, Difference>> hidden;
  for (TargetField& target : targets) {
    GivenColumn& given = target.given;
    given.changes.assign(given.values.count, Change::New);
    for (size_t row = 0; row < given_.size(); ++row) {
      GivenColumn::Array scalar{static_cast<uint32_t>(row), 1};
      GivenColumn::Array& array = given.levels > 0 ? given.arrays[row] : scalar;
      array.is_changed = array.is_reshaped = !given_.is_copy(row);
      if (given_.is_copy(row))
        std::fill_n(given.changes.begin() + array.first, array.count, Change::None);
    }
    if (!given.reaches_copies()) continue;

    std::vector<Difference> differences = reading_.compare(given, ReadBack::Nulls::LikeBadValues);
    std::erase_if(differences, [&](const Difference& d) {
      return !given_.is_copy(d.row) ||
             (!given.is_listed && given.is_null(d.row, given.whole_value(d.row)));
    });
    const std::vector<Difference>* in_any_view = nullptr;
    if (!differences.empty() &&
        !scan::ruled_views_around(table_.shape(), target.item(), SIZE_MAX).empty()) {
      in_any_view = &reading_.compare(given, ReadBack::Nulls::LikeBadValues, ReadBack::Views::All);
    }
    const auto key = [](const Difference& d) { return std::pair(d.row, d.value + 1); };
    const decode::Values& old = reading_.reader(target.column()).values();
    for (const Difference& d : differences) {
      if (in_any_view != nullptr && !std::ranges::binary_search(*in_any_view, key(d), {}, key)) {
        hidden.emplace_back(&target, d);
      } else {
        mark_change(given, d,
                    d.read && old.status[*d.read] == Status::Ok ? Change::New : Change::WasNull);
      }
    }
  }
  // They must be written after all if a NULL in another view would overwrite their bytes.
  for (const auto& [target, difference] : hidden) {
    for (const TargetField& other : targets) {
      if (!has_new_null(other.given, difference.row) || !are_rivals(*target, other)) continue;
      mark_change(target->given, difference, Change::WasNull);
      break;
    }
  }
}

}  // namespace cobol_fdw::encode
