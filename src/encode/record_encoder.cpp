#include "cobol_fdw/encode/record_encoder.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/scan/row_producer.hpp"

namespace cobol_fdw::encode {
namespace {

using decode::Explanation;
using decode::Status;
using layout::Item;
using Nulls = ReadBack::Nulls;
using Selection = scan::LayoutFilter::Selection;

GivenRows make_rows(const table::Table& table, scan::Host& host) {
  GivenRows rows;
  for (const table::Column& column : table.columns()) {
    const bool is_record = column.origin.metadata == MetadataColumn::Record;
    if (column.is_metadata() && (!is_record || rows.records)) continue;
    if (is_record && column.type.kind != layout::TypeKind::Bytea &&
        !(column.options.values.as_hex && column.type.kind == layout::TypeKind::Text)) {
      throw Error(ErrorKind::TypeMismatch,
                  concat("column ", quote(column.name), " cannot give the bytes of a record"))
          .with_hint("Declare it as bytea.");
    }
    table::Column element = column;
    element.is_array = false;
    const scan::ValueForm form = scan::form_of(element, host);
    GivenColumn& given =
        is_record ? rows.records.emplace(column) : rows.fields.emplace_back(column);
    given.values.form = column.is_json ? decode::Form::Text : form.form;
    given.values.scale = form.scale;
  }
  return rows;
}

size_t rows_per_batch(const table::Table& table, const GivenRows& given) {
  // Only a record that is alone can be tried both as its file's last and as one that is not.
  if (table.shape().uses_last()) return 1;
  constexpr size_t kBatchBytes = size_t{256} << 10;
  std::vector<size_t> columns;
  for (const GivenColumn& field : given.fields) columns.push_back(field.column->index);
  const size_t room = std::max({table.layout().length(), table.record_length(), 1U});
  return std::clamp<size_t>(kBatchBytes / room, 1, scan::rows_per_batch(table, columns));
}

bool is_same_value(const Difference& a, const Difference& b) {
  return a.row == b.row && a.value == b.value;
}

}  // namespace

RecordEncoder::RecordEncoder(const table::Table& table, scan::Host& host, Speller& speller,
                             decode::Kernels kernels)
    : table_(table),
      speller_(speller),
      reading_(table, host, speller, kernels),
      given_(make_rows(table, host)),
      builder_(table, given_, host, speller, kernels),
      filter_(reading_.batch(), {&table.layout().root()}),
      most_rows_(rows_per_batch(table, given_)),
      overlaps_(table.columns().size()) {}

const records::Batch& RecordEncoder::encode(PlaceInFile place) {
  records_ = builder_.build(place);
  reading_.load(records_);
  if (find_filled_nulls()) {
    records_ = builder_.rebuild(place);
    reading_.load(records_);
  }
  size_t first_row = first_bad_record().value_or(given_.size());
  std::vector<Mismatch> mismatches;
  for (TargetField& target : builder_.targets()) {
    const std::optional<Difference> difference = first_mismatch(target);
    if (!difference) continue;
    mismatches.push_back({&target, *difference});
    first_row = std::min<size_t>(first_row, difference->row);
  }
  if (first_row == given_.size()) return records_;
  std::erase_if(mismatches,
                [&](const Mismatch& other) { return other.difference.row != first_row; });
  throw explain(first_row, mismatches);
}

// A listed NULL is passed over where the original lacks its field. If the copy has grown to have
// it, the NULL must be written after all.
bool RecordEncoder::find_filled_nulls() {
  if (given_.copies.empty()) return false;
  bool is_any_found = false;
  for (TargetField& target : builder_.targets()) {
    GivenColumn& given = target.given;
    const bool depends_on_others = target.null_gives_nothing || !target.path.views.empty() ||
                                   !target.indicators.empty() || target.column().options.null_when;
    if (!given.is_listed || depends_on_others || (given.levels == 0 && given.values.all_ok))
      continue;
    for (const auto& [row, value, read] : reading_.compare(given, Nulls::LikeBadValues)) {
      if (given.is_changed(row, value) || !given.is_null(row, value) ||
          reading_.batch().is_bad_record(row) || is_covered(target, row))
        continue;
      if (given.levels > 0) given.arrays[row].is_changed = true;
      if (value != GivenColumn::kWholeArray) given.changes[value] = GivenColumn::Change::New;
      is_any_found = true;
    }
  }
  return is_any_found;
}

bool RecordEncoder::may_read_otherwise(size_t row) {
  if (given_.records && !given_.records->is_null(row, row)) return true;
  return std::ranges::any_of(builder_.targets(), [&](const TargetField& target) {
    const GivenColumn& given = target.given;
    if (given.levels > 0) return true;
    if (given.is_null(row, row)) {
      return target.null_gives_nothing || !target.path.views.empty() || is_covered(target, row);
    }
    if (given.values.form != decode::Form::Text) return false;
    const std::string_view text = given.values.text(row);
    return text.empty() || text.front() == ' ' || text.back() == ' ' || text.ends_with("\u3000") ||
           target.column().options.values.trim != Trim::Right || target.item().field.justified;
  });
}

size_t RecordEncoder::hidden_values_at(PlaceInFile place) {
  try {
    encode(place);
  } catch (const Error&) {
    return SIZE_MAX;
  }
  size_t count = 0;
  for (const GivenColumn& field : given_.fields) {
    if (field.is_listed) count += reading_.compare(field, Nulls::PassedOver).size();
  }
  return count;
}

// The first record that a scan would give no row for. Under on_error 'null' a bad record still
// gives a row, so it may be copied.
std::optional<size_t> RecordEncoder::first_bad_record() {
  scan::RecordBatch& batch = reading_.batch();
  if (filter_.keeps_all() && !batch.has_bad_records()) return std::nullopt;
  const std::span<const Selection> selections = filter_.judge(batch.rows());
  for (size_t row = 0; row < batch.size(); ++row) {
    if (selections[row] != Selection::Row) return row;
    if (!batch.is_bad_record(row)) continue;
    if (!given_.is_copy(row) || table_.options().on_error != OnError::Null) return row;
    batch.blank_out(row);
  }
  return std::nullopt;
}

std::optional<Difference> RecordEncoder::first_mismatch(TargetField& target) {
  const GivenColumn& given = target.given;
  const bool is_passed_over = !given.reaches_copies() && !given_.copies.empty() &&
                              std::ranges::count(given_.copies, 0) == 0;
  if (is_passed_over) return std::nullopt;
  const Nulls nulls = target.null_gives_nothing ? Nulls::PassedOver : Nulls::Compared;
  const std::vector<Difference>& found = reading_.compare(given, nulls);
  const auto is_unexcused = [&](const Difference& difference) {
    return !is_excused(target, difference, nullptr);
  };
  const auto first = std::ranges::find_if(found, is_unexcused);
  if (first == found.end()) return std::nullopt;
  if (target.path.views.empty()) return *first;

  const std::vector<Difference> rest(first, found.end());
  const std::vector<Difference>& in_any_view = reading_.compare(given, nulls, ReadBack::Views::All);
  for (const Difference& difference : rest) {
    if (!is_excused(target, difference, &in_any_view)) return difference;
  }
  return std::nullopt;
}

bool RecordEncoder::is_excused(TargetField& target, const Difference& difference,
                               const std::vector<Difference>* in_any_view) {
  const GivenColumn& given = target.given;
  const auto [row, value, read] = difference;
  if (!given.is_changed(row, value)) return true;
  const bool is_null = given.is_null(row, value);
  if (!given_.is_copy(row) && !target.path.views.empty()) {
    // A view that is not written may be NULL, or agree with the bytes although it is not in use.
    given.find_subscripts(row, value, subscripts_);
    if (!target.path.is_in_written_view(row, subscripts_)) {
      if (is_null) return true;
      if (in_any_view == nullptr) return false;
      const auto first = std::ranges::lower_bound(*in_any_view, row, {}, &Difference::row);
      const auto last = std::ranges::upper_bound(*in_any_view, row, {}, &Difference::row);
      return std::none_of(
          first, last, [&](const Difference& other) { return is_same_value(other, difference); });
    }
  }
  if (!is_null) return false;
  // An array that is NULL has no element to say in which occurrence of a storage its view is.
  const auto is_inside = [&](const ItemPath::View& view) {
    return view.choice->views.levels() > target.column().origin.address.fixed.size();
  };
  if (value == GivenColumn::kWholeArray && !given_.is_copy(row)) {
    for (const ItemPath::View& view : target.path.views) {
      const auto is_written = [&](const ViewChoice::Chosen& chosen) {
        return chosen.has_value && chosen.view == view.index;
      };
      if (is_inside(view) && std::ranges::none_of(view.choice->views.of_row(row), is_written))
        return true;
    }
  }
  return is_covered(target, row);
}

// Whether another column gives the bytes of one that is NULL.
bool RecordEncoder::is_covered(const TargetField& target, size_t row) {
  std::optional<std::vector<const GivenColumn*>>& others = overlaps_[target.column().index];
  if (!others) {
    others.emplace();
    for (const GivenColumn& other : given_.fields) {
      if (&other != &target.given && !other.column->is_json &&
          overlap(target.column(), *other.column))
        others->push_back(&other);
    }
  }
  return std::ranges::any_of(*others, [&](const GivenColumn* other) {
    const uint32_t value = other->whole_value(row);
    if (other->is_null(row, value) || !other->is_changed(row, value)) return false;
    return other->column->origin.address.item->role != layout::Role::Condition ||
           other->levels > 0 || other->values.integers[row] != 0;
  });
}

// One value that does not fit can spoil others, so the causes are tried from the most direct.
Error RecordEncoder::explain(size_t row, const std::vector<Mismatch>& mismatches) {
  for (const auto cause : {&RecordEncoder::explain_uncovered, &RecordEncoder::explain_unfit}) {
    for (const auto& [target, difference] : mismatches) {
      if (const auto why = (this->*cause)(*target, difference))
        return refuse(*target, row, difference.value, *why);
    }
  }
  if (const std::optional<Explanation> why = explain_record(row)) {
    const auto has_value = [&](const Mismatch& mismatch) {
      return !mismatch.target->given.is_null(row, mismatch.difference.value);
    };
    const auto found = std::ranges::find_if(mismatches, has_value);
    return found != mismatches.end() ? refuse(*found->target, row, found->difference.value, *why)
                                     : refuse_row(*why, given_.numbers[row]);
  }
  const auto& [target, difference] = mismatches.front();
  return refuse(*target, row, difference.value, explain_changed(*target, difference));
}

std::optional<Explanation> RecordEncoder::explain_uncovered(TargetField& target,
                                                            const Difference& difference) {
  const auto [row, value, read] = difference;
  if (target.given.is_null(row, value)) return std::nullopt;
  target.given.find_subscripts(row, value, subscripts_);
  std::vector<Counter*> counters = {target.length};
  for (const ItemPath::Table& table : target.path.tables) counters.push_back(table.counter);
  for (Counter* counter : counters) {
    if (counter == nullptr || counter->counts.levels() > subscripts_.size()) continue;
    const Counter::Count& count = counter->counts.at(row, subscripts_);
    if (count.needed <= count.now || count.needed > counter->most) continue;
    if (counter->is_optional) {
      return Explanation{
          ErrorKind::InvalidValue, "value in a group that is absent",
          concat("The record does not meet the rule of ", quote(counter->item->name()), "."), ""};
    }
    return Explanation{ErrorKind::InvalidValue, "counter does not cover the value",
                       concat("Field ", quote(counter->field->name()), " is ", count.now, ", and ",
                              quote(counter->item->name()), " needs ", count.needed, "."),
                       "Leave the counter NULL to have it worked out."};
  }
  return std::nullopt;
}

std::optional<Explanation> RecordEncoder::explain_unfit(TargetField& target,
                                                        const Difference& difference) {
  if (difference.value == GivenColumn::kWholeArray ||
      target.given.is_null(difference.row, difference.value))
    return std::nullopt;
  const table::Column& column = target.column();
  Filling scratch(column.field.size);
  const Status fault = target.encoder.put(target.given.values, difference.value, scratch);
  const bool may_be_short = target.length != nullptr || target.item().occurrence_shrinks();
  if (fault == Status::Ok || (fault == Status::CutShort && may_be_short)) return std::nullopt;
  return explain_fault(fault, target.item(), column.field, column.options.values.encoding.value());
}

std::optional<Explanation> RecordEncoder::explain_record(size_t row) {
  scan::RecordBatch& batch = reading_.batch();
  const Item* view = builder_.forsaken_view(row);
  if (view != nullptr || filter_.judge(batch.rows())[row] != Selection::Row) {
    for (const Item* chosen : table_.shape().chosen()) {
      if (view == nullptr && table_.shape().has_rule(*chosen)) view = chosen;
    }
    return Explanation{
        ErrorKind::InvalidValue, "record does not meet its rule",
        view != nullptr ? concat("The option rules would not read it as ", quote(view->name()), ".")
                        : "The option rules would make no row of it.",
        "Give the fields that the rule tests their values."};
  }
  if (!batch.is_bad_record(row)) return std::nullopt;
  return batch.describe_bad_record(row).why;
}

Explanation RecordEncoder::explain_changed(TargetField& target, const Difference& difference) {
  const table::Column& column = target.column();
  const auto [row, value, read] = difference;
  reading_.compare(target.given, Nulls::Compared);
  Explanation why = reading_.explain(target.given, difference);
  target.given.find_subscripts(row, value, subscripts_);
  if (value != GivenColumn::kWholeArray && target.given.is_null(row, value)) {
    const bool needs_column_option =
        decode::needs_column_option(column.field, column.type, column.options.values);
    why.problem = "NULL cannot be written";
    if (target.encoder.null_filling()) return why;
    why.reason = concat("No bytes of field ", quote(target.item().name()), " read as NULL.");
    why.hint = concat("Give it a value, or say how NULL is stored in the ",
                      needs_column_option ? "column's " : "", "option null_if.");
  } else if (!given_.is_copy(row) && !target.path.is_in_written_view(row, subscripts_)) {
    why.problem = "value disagrees with another view";
    why.hint = "Give values in only one view of a storage, or choose one with the option layout.";
  } else if (column.field.is_float() && why.hint.empty()) {
    why = {ErrorKind::OutOfRange, "value too precise", why.reason,
           "Only a value that the field holds exactly can be written."};
  } else if (decode::is_datetime(column.type.kind) && why.hint.empty()) {
    why.kind = ErrorKind::InvalidDate;
    why.hint = "Check the column's options format and first_year.";
  }
  return why;
}

Error RecordEncoder::refuse(const TargetField& target, size_t row, uint32_t value,
                            const Explanation& why) {
  const GivenColumn& given = target.given;
  std::string shown = given.is_null(row, value) ? "NULL"
                      : value == GivenColumn::kWholeArray
                          ? concat("an array of ", count_of(given.arrays[row].count, "element"))
                          : speller_.print(target.column(), given.values, value);
  if (given.levels > 0 && value != GivenColumn::kWholeArray) {
    given.find_subscripts(row, value, subscripts_);
    shown += concat(", in element ",
                    layout::subscript_suffix(Subscripts(subscripts_).last(given.levels)));
  }
  return refuse_value(why, given_.numbers[row], target.column().name, shown);
}

Error RecordEncoder::blame(size_t row, std::optional<uint32_t> byte, const Explanation& why) {
  const scan::RecordBatch& batch = reading_.batch();
  for (TargetField& target : builder_.targets()) {
    for (const Spot& spot : byte ? target.site.spots() : std::span<const Spot>()) {
      if (spot.row != row || *byte < batch.byte_at(row, spot.position) ||
          *byte >= batch.byte_at(row, spot.position + spot.size))
        continue;
      const std::optional<uint32_t> value =
          target.given.value_at(row, target.site.subscripts(spot));
      if (value && target.given.is_changed(row, *value) && !target.given.is_null(row, *value))
        return refuse(target, row, *value, why);
    }
  }
  return refuse_row(why, given_.numbers[row]);
}

}  // namespace cobol_fdw::encode
