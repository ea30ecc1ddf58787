#include "cobol_fdw/encode/record_builder.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/encode/background.hpp"
#include "cobol_fdw/encode/originals.hpp"
#include "cobol_fdw/encode/record_length.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"
#include "cobol_fdw/scan/rules/redefines_guard.hpp"

namespace cobol_fdw::encode {
namespace {

using decode::Status;
using layout::Item;
using layout::Role;
using Change = GivenColumn::Change;
using Count = Counter::Count;

bool counts_characters(const table::Table& table) {
  const TableOptions& options = table.options();
  return options.record_format() == RecordFormat::Text &&
         options.records.widths == Widths::Characters &&
         decode::CodePage::named(options.encoding()).kind == decode::CodePage::Kind::MultiByte;
}

// Where columns overlap, the later one wins: groups come first, then fields, then verbatim bytes.
int rank_of(const TargetField* target) {
  if (decode::is_verbatim(target->column().type, target->column().options.values)) return 2;
  return target->item().role == Role::Elementary ? 1 : 0;
}

}  // namespace

// A rule, which can be evaluated only once the fields that it tests have been written.
struct RecordBuilder::Decision {
  Occurrences occurrences;  // of the group around what it decides
  ItemPath path;
  Counter* counter = nullptr;  // for an optional group
  std::unique_ptr<scan::CobolCondition> presence = nullptr;
  ViewChoice* choice = nullptr;  // for a storage
  std::unique_ptr<scan::RuleChooser> chooser = nullptr;
};

RecordBuilder::RecordBuilder(const table::Table& table, GivenRows& given, scan::Host& host,
                             Speller& speller, decode::Kernels kernels)
    : table_(table),
      given_(given),
      host_(host),
      speller_(speller),
      kernels_(kernels),
      conventions_{table.options().layout.dialect, counts_characters(table) ? &wide_ : nullptr},
      initializer_(table, conventions_),
      plan_(table),
      places_(table, plan_, &Count::now),
      written_(table, plan_, &Count::now),
      targets_(make_targets(table, given, plan_, places_, initializer_, conventions_, speller)) {
  for (TargetField& target : targets_) writing_order_.push_back(&target);
  std::ranges::stable_sort(writing_order_, {}, rank_of);

  for (Counter& counter : plan_.counters) {
    if (counter.field == nullptr) continue;
    layout::Field field = counter.field->field;
    field.full_range = field.full_range || !counter.item->has_occurs();
    counter_fields_.push_back({&counter, Site(places_.batch, {counter.field}, field),
                               make_field_writer(field, table.value_options(), conventions_)});
  }
  add_decisions();
  background_ =
      std::make_unique<Background>(table, given, plan_, places_, initializer_, conventions_);
  if (table.options().records.length_field) {
    length_field_ =
        std::make_unique<RecordLength>(table, plan_, targets_, written_.batch, conventions_);
  }
}

RecordBuilder::~RecordBuilder() = default;

void RecordBuilder::add_decisions() {
  scan::RecordBatch& batch = written_.batch;
  const auto add = [&](const Item& item) -> Decision& {
    return *decisions_.emplace_back(
        std::make_unique<Decision>(Decision{{batch, {item.parent}}, plan_.path_to(*item.parent)}));
  };
  for (Counter& counter : plan_.counters) {
    if (!counter.is_optional) continue;
    Decision& decision = add(*counter.item);
    decision.counter = &counter;
    decision.presence = scan::make_presence_test(batch, *counter.item);
  }
  for (ViewChoice& choice : plan_.choices) {
    const table::StorageRules* rules = table_.shape().rules_of(*choice.storage);
    if (rules == nullptr || choice.forced || table_.shape().is_left_out(*choice.storage)) continue;
    Decision& decision = add(*choice.storage);
    decision.choice = &choice;
    decision.chooser =
        std::make_unique<scan::RuleChooser>(batch, *rules, decision.occurrences.address());
  }
}

records::Batch RecordBuilder::build(PlaceInFile place) {
  for (const TargetField& target : targets_) check_dimensions(target);
  plan_.reset(given_.size());
  compare_with_originals(place);
  plan_records();

  const uint32_t room = std::max(table_.layout().length(), table_.record_length());
  const bool is_fixed = table_.options().record_format() == RecordFormat::Fixed;
  records_.clear();
  for (size_t row = 0; row < given_.size(); ++row) {
    // A copy may have bytes beyond its layout, which move along if the record grows.
    records_.add(room +
                 (given_.is_copy(row) && !is_fixed ? originals_->records().lengths[row] : 0));
  }
  forsaken_.assign(given_.size(), nullptr);
  return rebuild(place);
}

records::Batch RecordBuilder::rebuild(PlaceInFile place) {
  // Each round settles a view, or the presence of a group whose rule reads only earlier fields. The
  // bound is for rules that undo one another, whose records then fail to read back.
  constexpr size_t kSpareRounds = 8;
  size_t rounds = kSpareRounds + 2 * decisions_.size();
  do {
    write_records(place);
  } while (--rounds > 0 && follow_rules(place));
  return conventions_.wide != nullptr ? unfold(place) : records_.batch(table_, place);
}

void RecordBuilder::check_dimensions(const TargetField& target) const {
  const GivenColumn& given = target.given;
  if (given.levels == 0) return;
  const std::vector<const Item*> tables = layout::occurs_items_of(target.item());
  for (size_t i = 0; i < given.dimensions.size(); ++i) {
    const Item& table = *tables[tables.size() - given.levels + i % given.levels];
    if (given.dimensions[i] <= table.occurs) continue;
    throw refuse_value({ErrorKind::OutOfRange, "array too long",
                        concat("Table ", quote(table.name()), " occurs at most ",
                               count_of(table.occurs, "time"), "."),
                        ""},
                       given_.numbers[i / given.levels], target.column().name,
                       concat("an array of ", given.dimensions[i], " elements"));
  }
}

// Finds the rows that are copies, and which of their values differ from the original's.
void RecordBuilder::compare_with_originals(PlaceInFile place) {
  given_.copies.clear();
  if (!given_.records) return;
  const decode::Values& values = given_.records->values;
  for (size_t row = 0; row < given_.size(); ++row)
    given_.copies.push_back(values.status[row] == Status::Ok);
  if (std::ranges::count(given_.copies, 1) == 0) return given_.copies.clear();

  if (originals_ == nullptr)
    originals_ = std::make_unique<Originals>(table_, given_, plan_, conventions_.wide, host_,
                                             speller_, kernels_);
  originals_->load(place);
  originals_->find_changes(targets_);
}

void RecordBuilder::plan_records() {
  for (TargetField& target : targets_) {
    if (!target.path.tables.empty() || !target.path.views.empty() || target.length != nullptr)
      demand_values(target);
    if (target.counter != nullptr) state_counts(target);
  }
  plan_.settle(given_);
}

void RecordBuilder::demand_values(TargetField& target) {
  GivenColumn& given = target.given;
  const Subscripts fixed = target.column().origin.address.fixed;
  if (takes_every_spot(target) && target.length == nullptr)
    return BatchPlan::demand_all(target.path, fixed, given.values);
  const size_t bound = fixed.size();
  const auto demand = [&](size_t row, uint32_t value) {
    const bool is_null = given.is_null(row, value);
    if (is_null && target.length == nullptr) return;
    const bool is_changed = given.is_changed(row, value);
    given.find_subscripts(row, value, subscripts_);
    if (!is_null) BatchPlan::demand(target.path, row, subscripts_, is_changed);
    if (target.length == nullptr || value == GivenColumn::kWholeArray) return;

    // A NULL text without an indicator is written as one low-value, so it needs a length of 1.
    const uint32_t unit = character_size(target.item().field);
    const bool shows_null = target.indicators.empty() && !target.null_gives_nothing;
    const size_t size = is_null ? (shows_null ? 1 : 0)
                                : (target.encoder.size_of(given.values, value) + unit - 1) / unit;
    Count& count = target.length->counts.at(row, subscripts_);
    uint32_t& extent = is_changed ? count.needed : count.held;
    extent = std::max<size_t>(extent, std::min<size_t>(size, kMaxRecordBytes));
    count.is_recounted = count.is_recounted || is_changed;
  };

  for (size_t row = 0; row < given_.size(); ++row) {
    if (given_.is_copy(row) && !given.reaches_copies()) continue;
    demand(row, given.whole_value(row));
    if (given.levels == 0 || given.arrays[row].is_null) continue;
    const GivenColumn::Array& array = given.arrays[row];
    for (uint32_t value = array.first; value < array.first + array.count; ++value)
      demand(row, value);

    // The NULLs at an array's end are elements too, unless they only fill out a short inner row.
    given.find_subscripts(row, GivenColumn::kWholeArray, subscripts_);
    for (const auto& [counter, level, least] : target.path.tables) {
      if (level < bound || counter->counts.levels() > bound) continue;
      Count& count = counter->counts.at(row, subscripts_);
      uint32_t& extent = array.is_reshaped ? count.needed : count.held;
      extent = std::max(extent, given.dimensions_of(row)[level - bound]);
      count.is_recounted =
          count.is_recounted || (array.is_reshaped && (level == bound || array.count > 0));
    }
  }
}

// The column may have any type, so its value is written, and then read as a scan reads a counter.
void RecordBuilder::state_counts(TargetField& target) {
  GivenColumn& given = target.given;
  const table::Column& column = target.column();
  const layout::Field& field = target.counter->field->field;
  const bool is_whole_number =
      column.type.kind <= layout::TypeKind::Bigint && !column.options.picture;
  const auto decoder = is_whole_number ? nullptr
                                       : decode::make_decoder(field, {layout::TypeKind::Bigint},
                                                              table_.value_options(), kernels_);
  const auto is_left_to_record = [&](const TargetField& other) {
    const auto is_counted = [&](const ItemPath::Table& table) {
      return table.counter == target.counter;
    };
    return !other.given.is_listed &&
           (other.length == target.counter || std::ranges::any_of(other.path.tables, is_counted));
  };
  const bool knows_all_values =
      given_.copies.empty() || std::ranges::none_of(targets_, is_left_to_record);
  Filling bytes(field.size);
  decode::Values read;

  for (size_t row = 0; row < given_.size(); ++row) {
    const GivenColumn::Array array =
        given.levels > 0 ? given.arrays[row] : GivenColumn::Array{static_cast<uint32_t>(row), 1};
    for (uint32_t value = array.first; value < array.first + array.count; ++value) {
      if (!given.is_changed(row, value)) continue;
      given.find_subscripts(row, value, subscripts_);
      Count& count = target.counter->counts.at(row, subscripts_);
      if (given.is_null(row, value)) {
        count.is_recounted = count.is_recounted || knows_all_values;
        continue;
      }
      if (decoder != nullptr) {
        if (target.encoder.put(given.values, value, bytes) != Status::Ok) continue;
        decoder->decode(decode::LoneCell(bytes).cells(), read);
      }
      count.stated = std::clamp<int64_t>(
          decoder != nullptr ? read.integers[0] : given.values.integers[value], 0, UINT32_MAX);
    }
  }
}

void RecordBuilder::write_records(PlaceInFile place) {
  check_interrupts();
  places_.load_blank(given_.size());
  RecordBuffer* const originals = given_.copies.empty() ? nullptr : &originals_->as_built();
  background_->lay(records_, originals);
  for (TargetField& target : targets_) write_nulls(target);
  for (const bool of_nulls : {false, true}) {
    for (TargetField& target : targets_) write_indicators(target, of_nulls);
  }
  for (auto& [counter, site, writer] : counter_fields_) write_counts(*counter, site, *writer);
  for (TargetField* target : writing_order_) write_values(*target);
  if (length_field_ == nullptr) return;

  const std::vector<uint32_t> lengths = records_.lengths;
  for (size_t row = 0; row < given_.size(); ++row) records_.lengths[row] = records_.room(row);
  written_.batch.load(records_.batch(table_, place), std::string_view());
  length_field_->read();
  records_.lengths = lengths;
  length_field_->settle(given_, records_, originals);
}

bool RecordBuilder::takes_every_spot(const TargetField& target) const {
  return target.given.levels == 0 && target.path.views.empty() && given_.copies.empty();
}

// Visits the spots whose values are to be written. A copy is written over in any view, and grows if
// it is too short for the spot.
template <typename Write>
void RecordBuilder::visit_spots(TargetField& target, Site& site, Write write) {
  const GivenColumn& given = target.given;
  if (takes_every_spot(target)) {
    for (const Spot& spot : site.spots()) write(spot, spot.row);
    return;
  }
  for (const Spot& spot : site.spots()) {
    const Subscripts subscripts = site.subscripts(spot);
    const std::optional<uint32_t> value = given.value_at(spot.row, subscripts);
    if (!value || !given.is_changed(spot.row, *value)) continue;
    if (given_.is_copy(spot.row)) {
      uint32_t& length = records_.lengths[spot.row];
      length = std::max(
          length, spot.position + (&site == &target.site ? room_of(target, spot) : spot.size));
    } else if (!target.path.is_in_written_view(spot.row, subscripts)) {
      continue;
    }
    write(spot, *value);
  }
}

uint32_t RecordBuilder::room_of(TargetField& target, const Spot& spot) const {
  if (target.length == nullptr) return spot.size;
  const Count& count = target.length->counts.at(spot.row, target.site.subscripts(spot));
  return std::min(spot.size, count.now * character_size(target.item().field));
}

void RecordBuilder::write_nulls(TargetField& target) {
  const GivenColumn& given = target.given;
  const Item& item = target.item();
  if (given.values.all_ok || (target.null_gives_nothing && !item.is_filler())) return;
  const std::optional<Filling>& filling = target.encoder.null_filling();
  const bool shows_null = filling && !item.is_filler() && item.null_indicator == nullptr;
  // Where no filling reads as NULL, a copy's field gets its initial value, so that the old one does
  // not remain.
  const Initializer::Initial* initial =
      !shows_null && item.owner->children.empty() ? &initializer_.of(*item.owner) : nullptr;
  if (!shows_null && initial == nullptr) return;
  const Bytes bytes = shows_null ? *filling : initial->bytes;

  visit_spots(target, target.site, [&](const Spot& spot, uint32_t value) {
    if (given.values.status[value] == Status::Ok) return;
    if (item.is_filler() && initial->failure)
      throw refuse_row(*initial->failure, given_.numbers[spot.row]);
    if (!shows_null && !given_.is_copy(spot.row)) return;
    conventions_.copy(bytes.first(std::min<size_t>(room_of(target, spot), bytes.size())),
                      records_.at(spot.row, spot.position));
  });
}

void RecordBuilder::write_indicators(TargetField& target, bool of_nulls) {
  const GivenColumn& given = target.given;
  for (TargetField::Indicator& indicator : target.indicators) {
    if (of_nulls ? given.values.all_ok : !indicator.if_present) continue;
    const auto is_its_column = [&](const TargetField& other) {
      return &other != &target && other.given.is_listed && &other.item() == indicator.item;
    };
    // In a copy, an indicator that the statement lists keeps the value that it is given.
    const bool reaches_copies =
        !given_.copies.empty() && std::ranges::none_of(targets_, is_its_column);
    const Bytes bytes = of_nulls ? indicator.if_null : *indicator.if_present;
    visit_spots(target, indicator.site, [&](const Spot& spot, uint32_t value) {
      if (given.is_null(spot.row, value) != of_nulls) return;
      if (given_.is_copy(spot.row) &&
          !(reaches_copies && (of_nulls || given.changes[value] == Change::WasNull)))
        return;
      conventions_.copy(bytes.first(std::min<size_t>(spot.size, bytes.size())),
                        records_.at(spot.row, spot.position));
    });
  }
}

void RecordBuilder::write_counts(Counter& counter, Site& site, FieldWriter& writer) {
  const Item& field = *counter.field;
  const ItemPath path = plan_.path_to(field);
  for (const Spot& spot : site.spots()) {
    const Subscripts subscripts = site.subscripts(spot);
    const Count& count = counter.counts.at(spot.row, subscripts);
    if (count.stated || (given_.is_copy(spot.row) ? count.now == count.before
                                                  : !path.is_in_written_view(spot.row, subscripts)))
      continue;
    const Status status =
        writer.put_decimal({count.now}, {records_.at(spot.row, spot.position), spot.size});
    uint32_t& length = records_.lengths[spot.row];
    length = std::max(length, spot.position + spot.size);
    if (status == Status::Ok) continue;
    decode::Explanation why =
        explain_fault(status, field, field.field, table_.options().encoding());
    why.reason =
        concat("The count of ", quote(counter.item->name()), " is ", count.now, ". ", why.reason);
    throw refuse_row(why, given_.numbers[spot.row]);
  }
}

void RecordBuilder::write_values(TargetField& target) {
  const decode::Values& values = target.given.values;
  if (takes_every_spot(target) && target.length == nullptr) {
    return target.encoder.put_all(values, records_.spots(target.site.spots()));
  }
  chosen_spots_.clear();
  visit_spots(target, target.site, [&](const Spot& spot, uint32_t value) {
    chosen_spots_.push_back({spot.row, value, spot.position, room_of(target, spot)});
  });
  target.encoder.put_all(values, records_.spots(chosen_spots_));
}

// Corrects the plan where the rules disagree with it, and returns whether they did.
bool RecordBuilder::follow_rules(PlaceInFile place) {
  if (decisions_.empty()) return false;
  written_.batch.load(records_.batch(table_, place), std::string_view());
  std::vector<uint8_t> is_corrected(given_.size());
  bool is_any_corrected = false;
  for (const auto& decision : decisions_)
    is_any_corrected = follow_rule(*decision, is_corrected) || is_any_corrected;
  return is_any_corrected;
}

bool RecordBuilder::follow_rule(Decision& decision, std::vector<uint8_t>& is_corrected) {
  const scan::Rows rows = decision.occurrences.find();
  if (rows.empty()) return false;
  const table::Shape& shape = table_.shape();
  const scan::Mask is_present =
      decision.presence != nullptr ? decision.presence->test(rows) : scan::Mask();
  const Subscripts rules =
      decision.chooser != nullptr ? decision.chooser->choose(rows) : Subscripts();
  std::vector<uint32_t> corrected;
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t row = rows.records[i];
    const Subscripts subscripts = decision.occurrences.subscripts(i);
    // A corrected row waits for the next round, since its bytes are now out of date.
    if (is_corrected[row] != 0 || !decision.path.is_in_written_view(row, subscripts)) continue;
    if (decision.counter != nullptr) {
      if (std::exchange(decision.counter->counts.at(row, subscripts).now, is_present[i]) !=
          is_present[i])
        corrected.push_back(row);
      continue;
    }
    const std::vector<const Item*>& views = decision.choice->storage->views;
    ViewChoice::Chosen& chosen = decision.choice->views.at(row, subscripts);
    const Item* const tried = views[chosen.view];
    const Item* const wanted = shape.rules_of(*tried)->views[rules[i]];
    if (wanted == tried || chosen.is_settled || (wanted == nullptr && !shape.has_rule(*tried)))
      continue;
    if (chosen.has_value && shape.has_rule(*tried)) forsaken_[row] = tried;
    const auto suits = [&](const Item* view) {
      return wanted != nullptr ? view == wanted : !shape.has_rule(*view);
    };
    const auto found = std::ranges::find_if(views, suits);
    if (found == views.end() || (wanted == nullptr && chosen.has_value)) continue;
    chosen.view = found - views.begin();
    chosen.is_settled = true;
    corrected.push_back(row);
  }
  for (const uint32_t row : corrected) is_corrected[row] = 1;
  return !corrected.empty();
}

records::Batch RecordBuilder::unfold(PlaceInFile place) {
  const uint32_t width = table_.layout().length();
  unfolded_.clear();
  std::string line;
  for (size_t row = 0; row < given_.size(); ++row) {
    line.clear();
    wide_.unfold({records_.at(row), records_.lengths[row]}, line);
    unfolded_.add(std::max<size_t>(line.size(), width));
    unfolded_.lengths[row] = line.size();
    line.resize(unfolded_.room(row), ' ');
    std::ranges::copy(line, unfolded_.at(row));
  }
  return unfolded_.batch(table_, place);
}

}  // namespace cobol_fdw::encode
