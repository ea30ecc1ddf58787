#include "cobol_fdw/encode/record_builder.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/encode/background.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"
#include "cobol_fdw/scan/rules/redefines_guard.hpp"

namespace cobol_fdw::encode {
namespace {

using copybook::Literal;
using copybook::Relation;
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

bool is_verbatim(const table::Column& column) {
  return column.type.kind == layout::TypeKind::Bytea || column.options.values.as_hex;
}

// Where columns overlap, those that say the most about the bytes are written last.
int rank_of(const Target* target) {
  if (is_verbatim(target->column())) return 2;
  return target->item().role == Role::Elementary ? 1 : 0;
}

// The simplest way to make a condition true, and to make it false if that is known.
struct Witness {
  copybook::Reference subject;
  Literal if_true;
  std::optional<Literal> if_false = {};
};

std::optional<Witness> witness_of(const copybook::Condition& condition,
                                  const layout::Layout& layout) {
  using Kind = copybook::Condition::Kind;
  if (condition.kind == Kind::Or) return witness_of(condition.operands.front(), layout);
  if (condition.kind == Kind::Name) {
    return Witness{
        condition.subject,
        layout.resolve(condition.subject, "option \"null_when\"").entry->values.at(0).low};
  }
  const auto* object = std::get_if<Literal>(&condition.object);
  if (condition.kind != Kind::Comparison || object == nullptr || condition.subject.substring)
    return std::nullopt;
  if (holds(condition.relation, 0)) return Witness{condition.subject, *object};
  Literal other{Literal::Kind::Bytes, "\xFF", {}, true};
  if (object->kind == Literal::Kind::Number) {
    other = *object;
    other.number.unscaled += condition.relation == Relation::Greater ? 1 : -1;
  } else if (condition.relation != Relation::NotEqual) {
    return std::nullopt;
  }
  return Witness{condition.subject, other, *object};
}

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
bool are_rivals(const Target& a, const Target& b) {
  for (const Path::View& x : a.path.views) {
    for (const Path::View& y : b.path.views) {
      if (x.choice == y.choice && x.index != y.index) return true;
    }
  }
  return false;
}

}  // namespace

bool overlap(const table::Column& a, const table::Column& b) {
  const layout::Address& x = a.origin.address;
  const layout::Address& y = b.origin.address;
  if (!is_within(*x.item->owner, *y.item->owner) && !is_within(*y.item->owner, *x.item->owner))
    return false;
  const auto [x_rest, y_rest] = std::ranges::mismatch(x.fixed, y.fixed);
  return (x_rest == x.fixed.end() || y_rest == y.fixed.end()) &&
         x.item->offset < y.item->offset + y.item->field.size &&
         y.item->offset < x.item->offset + x.item->field.size;
}

// The records that rows are copies of.
struct RecordBuilder::Originals {
  // Reads what a counter was.
  struct OldCount {
    Counter* counter;
    Occurrences occurrences;
    std::unique_ptr<scan::FieldReader> field = nullptr;
    std::unique_ptr<scan::CobolCondition> rule = nullptr;
  };

  explicit Originals(RecordBuilder& builder)
      : reading(builder.table_, builder.host_, builder.speller_, builder.kernels_) {
    scan::RecordBatch& batch = reading.batch();
    for (Counter& counter : builder.plan_.counters) {
      OldCount& old = counts.emplace_back(OldCount{
          &counter, {batch, {counter.field != nullptr ? counter.field : counter.item->parent}}});
      if (counter.is_optional) old.rule = scan::make_presence_test(batch, *counter.item);
      if (counter.field == nullptr) continue;
      scan::FieldRef ref{old.occurrences.address(), counter.field->field};
      ref.obeys_null_indicator = false;
      old.field = std::make_unique<scan::FieldReader>(batch, ref, layout::TypeKind::Bigint);
    }
  }

  void read_counts() {
    for (auto& [counter, occurrences, field, rule] : counts) {
      const scan::Rows rows = occurrences.find();
      if (rows.empty()) continue;
      const decode::Values* values = field != nullptr ? &field->read(rows, {}) : nullptr;
      const scan::Mask is_present = rule != nullptr ? rule->test(rows) : scan::Mask();
      for (size_t i = 0; i < rows.size(); ++i) {
        const uint32_t row = rows.records[i];
        const int64_t count = values != nullptr ? values->integers[i]
                              : rule != nullptr ? is_present[i]
                                                : reading.batch().counts(*counter->item).used[row];
        if (is_copy[row] != 0)
          counter->counts.at(row, occurrences.subscripts(i)).before =
              std::clamp<int64_t>(count, 0, counter->most);
      }
    }
  }

  // Leaves one byte for each character, as in the records that are being built.
  void fold(WideCharacters& wide, uint8_t space) {
    const scan::RecordBatch& batch = reading.batch();
    folded.clear();
    for (size_t row = 0; row < batch.size(); ++row) folded.add(records.room(row));
    for (size_t row = 0; row < batch.size(); ++row) {
      std::fill_n(folded.at(row), folded.room(row), space);
      folded.lengths[row] = batch.unpadded_lengths()[row];
      for (uint32_t i = 0; i < folded.lengths[row]; ++i) {
        const Bytes character(records.at(row, batch.byte_at(row, i)),
                              records.at(row, batch.byte_at(row, i + 1)));
        *folded.at(row, i) = character[0];
        if (character[0] >= decode::CodePage::kNotAscii)
          wide.put(folded.at(row, i), as_text(character));
      }
    }
  }

  ReadBack reading;
  RecordBuffer records;
  RecordBuffer folded;
  std::span<const uint8_t> is_copy;
  std::deque<OldCount> counts;
};

// A rule, which can only be asked once the fields that it tests have been written.
struct RecordBuilder::Decision {
  Occurrences occurrences;  // of the group around what it decides
  Path path;
  Counter* counter = nullptr;  // for an optional group
  std::unique_ptr<scan::CobolCondition> presence = nullptr;
  Choice* choice = nullptr;  // for a storage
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
      written_(table, plan_, &Count::now) {
  for (GivenColumn& field : given.fields) add_target(field, speller);
  find_worked_out_columns();
  for (Target& target : targets_) writing_order_.push_back(&target);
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

void RecordBuilder::add_target(GivenColumn& given, Speller& speller) {
  check_interrupts();
  const table::Column& column = *given.column;
  const Item& item = *column.origin.address.item;
  if (!item.in_record) {
    throw Error(ErrorKind::NotSupported,
                concat("column ", quote(column.name), " is no part of a record"));
  }
  Target& target = targets_.emplace_back(
      Target{given, Encoder(column, conventions_, speller),
             Site(places_.batch, column.origin.address, column.field), plan_.path_to(item)});
  Counter* counter = plan_.counter_of(*item.owner);
  if (counter != nullptr && item.role != Role::Condition && item.owner->role == Role::Elementary) {
    // As in a scan, a column that shows a padded VARCHAR's bytes shows all of them.
    const bool obeys_length = item.owner->size_varies() ||
                              (!column.options.picture &&
                               (!is_verbatim(column) || item.field.kind == layout::FieldKind::Raw));
    if (counter->field == item.owner) target.counter = counter;
    if (item.length_prefix != nullptr && obeys_length) target.length = counter;
  }
  if (item.role != Role::Condition && target.counter == nullptr && !column.is_json)
    add_indicators(target);
}

void RecordBuilder::add_indicators(Target& target) {
  const table::Column& column = target.column();
  const auto add = [&](const Item& item, std::span<const uint32_t> subscripts, Filling if_null,
                       std::optional<Filling> if_present) {
    Occurrences occurrences(places_.batch, column.origin.address);
    scan::FieldRef ref{layout::address_of(item, subscripts, occurrences.address()), item.field};
    if (ref.address.free_levels() > 0) return;
    target.indicators.push_back({Site(places_.batch, std::move(occurrences), std::move(ref)), &item,
                                 std::move(if_null), std::move(if_present)});
  };
  const Item& item = target.item();
  if (item.null_indicator != nullptr && item.role == Role::Elementary) {
    add(*item.null_indicator, {}, {0xFF}, Filling{0});
    return;
  }
  if (!column.options.null_when) return;
  const auto witness = witness_of(copybook::parse_condition(*column.options.null_when, "null_when"),
                                  table_.layout());
  if (!witness) return;
  const Item& subject = *table_.layout().resolve(witness->subject, "option \"null_when\"").owner;
  const ValueOptions& options = table_.value_options();
  std::optional<Filling> if_null = bytes_of(witness->if_true, subject.field, options, conventions_);
  if (!if_null || !subject.in_record) return;
  std::optional<Filling> if_present;
  if (&subject != item.owner && subject.children.empty()) {
    if_present = witness->if_false
                     ? bytes_of(*witness->if_false, subject.field, options, conventions_)
                     : initializer_.of(subject).bytes;
  }
  add(subject, witness->subject.subscripts, std::move(*if_null), std::move(if_present));
}

void RecordBuilder::find_worked_out_columns() {
  std::vector<bool> is_indicator(table_.layout().items().size());
  for (const Target& target : targets_) {
    for (const Target::Indicator& indicator : target.indicators) {
      if (indicator.item != target.item().owner) is_indicator[indicator.item->id] = true;
    }
  }
  for (Target& target : targets_) {
    const Item& item = target.item();
    const auto shares_bytes = [&](const Target& other) {
      return &other != &target && overlap(target.column(), other.column());
    };
    const bool is_another_name =
        item.role == Role::Condition || target.column().is_json ||
        (item.role != Role::Elementary && std::ranges::any_of(targets_, shares_bytes));
    target.null_gives_nothing =
        is_another_name || item.is_filler() || target.counter != nullptr || is_indicator[item.id];
  }
}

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
  for (Choice& choice : plan_.choices) {
    const table::StorageRules* rules = table_.shape().rules_of(*choice.storage);
    if (rules == nullptr || choice.forced || table_.shape().is_left_out(*choice.storage)) continue;
    Decision& decision = add(*choice.storage);
    decision.choice = &choice;
    decision.chooser =
        std::make_unique<scan::RuleChooser>(batch, *rules, decision.occurrences.address());
  }
}

records::Batch RecordBuilder::build(Place place) {
  for (const Target& target : targets_) check_dimensions(target);
  plan_.reset(given_.size());
  compare_with_originals(place);
  plan_records();

  const uint32_t room = std::max(table_.layout().length(), table_.record_length());
  const bool is_fixed = table_.options().record_format() == RecordFormat::Fixed;
  records_.clear();
  for (size_t row = 0; row < given_.size(); ++row) {
    // A copy may have more bytes than its layout, and these follow it if it grows.
    records_.add(room + (given_.is_copy(row) && !is_fixed ? originals_->records.lengths[row] : 0));
  }
  forsaken_.assign(given_.size(), nullptr);
  return rebuild(place);
}

records::Batch RecordBuilder::rebuild(Place place) {
  // Each round settles a view, or the presence of a group whose rule reads only earlier fields. The
  // bound is for rules that undo one another, whose records then fail to read back.
  constexpr size_t kSpareRounds = 8;
  size_t rounds = kSpareRounds + 2 * decisions_.size();
  do {
    write_records(place);
  } while (--rounds > 0 && follow_rules(place));
  return conventions_.wide != nullptr ? unfold(place) : records_.batch(table_, place);
}

void RecordBuilder::check_dimensions(const Target& target) const {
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
void RecordBuilder::compare_with_originals(Place place) {
  given_.copies.clear();
  if (!given_.records) return;
  const decode::Values& values = given_.records->values;
  for (size_t row = 0; row < given_.size(); ++row)
    given_.copies.push_back(values.status[row] == Status::Ok);
  if (std::ranges::count(given_.copies, 1) == 0) return given_.copies.clear();

  if (originals_ == nullptr) originals_ = std::make_unique<Originals>(*this);
  const uint8_t space = is_ebcdic(table_.options().encoding()) ? 0x40 : ' ';
  const uint32_t width =
      table_.options().record_format() == RecordFormat::Text ? table_.layout().length() : 0;
  const FieldWriterPtr writer = make_verbatim_writer(given_.records->column->options.values.as_hex);
  RecordBuffer& records = originals_->records;
  records.clear();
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
    records.add(std::max<size_t>(size, width));
    std::fill_n(records.at(row), records.room(row), space);
    if (writer->put_text(values.text(row), {records.at(row), size}) != Status::Ok)
      throw refuse("invalid value", "It is not hexadecimal.");
    records.lengths[row] = size;
  }
  ReadBack& reading = originals_->reading;
  reading.load(records.batch(table_, place));
  originals_->is_copy = given_.copies;
  originals_->read_counts();
  if (conventions_.wide != nullptr) originals_->fold(wide_, space);
  scan::RecordBatch& batch = reading.batch();
  for (size_t row = 0; row < batch.size() && batch.has_bad_records(); ++row) {
    if (batch.is_bad_record(row) && table_.options().on_error == OnError::Null)
      batch.blank_out(row);
  }

  find_changes();
}

void RecordBuilder::find_changes() {
  ReadBack& reading = originals_->reading;
  // These values are passed over because the bytes read as them, in a view that is not in use.
  std::vector<std::pair<Target*, Difference>> hidden;
  for (Target& target : targets_) {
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

    std::vector<Difference> differences = reading.compare(given, ReadBack::Nulls::LikeBadValues);
    std::erase_if(differences, [&](const Difference& d) {
      return !given_.is_copy(d.row) ||
             (!given.is_listed && given.is_null(d.row, given.whole_value(d.row)));
    });
    const std::vector<Difference>* in_any_view = nullptr;
    if (!differences.empty() &&
        !scan::ruled_views_around(table_.shape(), target.item(), SIZE_MAX).empty()) {
      in_any_view = &reading.compare(given, ReadBack::Nulls::LikeBadValues, ReadBack::Views::All);
    }
    const auto key = [](const Difference& d) { return std::pair(d.row, d.value + 1); };
    const decode::Values& old = reading.reader(target.column()).values();
    for (const Difference& d : differences) {
      if (in_any_view != nullptr && !std::ranges::binary_search(*in_any_view, key(d), {}, key)) {
        hidden.emplace_back(&target, d);
      } else {
        mark_change(given, d,
                    d.read && old.status[*d.read] == Status::Ok ? Change::New : Change::WasNull);
      }
    }
  }
  // A NULL in the old view would go over them.
  for (const auto& [target, difference] : hidden) {
    for (const Target& other : targets_) {
      if (!has_new_null(other.given, difference.row) || !are_rivals(*target, other)) continue;
      mark_change(target->given, difference, Change::WasNull);
      break;
    }
  }
}

void RecordBuilder::plan_records() {
  for (Target& target : targets_) {
    if (!target.path.tables.empty() || !target.path.views.empty() || target.length != nullptr)
      demand_values(target);
    if (target.counter != nullptr) state_counts(target);
  }
  plan_.settle(given_);
}

void RecordBuilder::demand_values(Target& target) {
  GivenColumn& given = target.given;
  const Subscripts fixed = target.column().origin.address.fixed;
  if (takes_every_cell(target) && target.length == nullptr)
    return Plan::demand_all(target.path, fixed, given.values);
  const size_t bound = fixed.size();
  const auto demand = [&](size_t row, uint32_t value) {
    const bool is_null = given.is_null(row, value);
    if (is_null && target.length == nullptr) return;
    const bool is_changed = given.is_changed(row, value);
    given.find_subscripts(row, value, subscripts_);
    if (!is_null) Plan::demand(target.path, row, subscripts_, is_changed);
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
void RecordBuilder::state_counts(Target& target) {
  GivenColumn& given = target.given;
  const table::Column& column = target.column();
  const layout::Field& field = target.counter->field->field;
  const bool is_whole_number =
      column.type.kind <= layout::TypeKind::Bigint && !column.options.picture;
  const auto decoder = is_whole_number ? nullptr
                                       : decode::make_decoder(field, {layout::TypeKind::Bigint},
                                                              table_.value_options(), kernels_);
  const auto is_left_to_record = [&](const Target& other) {
    const auto is_counted = [&](const Path::Table& table) {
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

void RecordBuilder::write_records(Place place) {
  check_interrupts();
  places_.load_blank(given_.size());
  RecordBuffer* const originals = given_.copies.empty()          ? nullptr
                                  : conventions_.wide != nullptr ? &originals_->folded
                                                                 : &originals_->records;
  background_->lay(records_, originals);
  for (Target& target : targets_) write_nulls(target);
  for (const bool of_nulls : {false, true}) {
    for (Target& target : targets_) write_indicators(target, of_nulls);
  }
  for (auto& [counter, site, writer] : counter_fields_) write_counts(*counter, site, *writer);
  for (Target* target : writing_order_) write_values(*target);
  if (length_field_ == nullptr) return;

  const std::vector<uint32_t> lengths = records_.lengths;
  for (size_t row = 0; row < given_.size(); ++row) records_.lengths[row] = records_.room(row);
  written_.batch.load(records_.batch(table_, place), std::string_view());
  length_field_->read();
  records_.lengths = lengths;
  length_field_->settle(given_, records_, originals);
}

bool RecordBuilder::takes_every_cell(const Target& target) const {
  return target.given.levels == 0 && target.path.views.empty() && given_.copies.empty();
}

// Visits the cells whose values are to be written. A copy is written over in any view, and grows if
// it is too short for the cell.
template <typename Write>
void RecordBuilder::visit_cells(Target& target, Site& site, Write write) {
  const GivenColumn& given = target.given;
  if (takes_every_cell(target)) {
    for (const Cell& cell : site.cells()) write(cell, cell.row);
    return;
  }
  for (const Cell& cell : site.cells()) {
    const Subscripts subscripts = site.subscripts(cell);
    const std::optional<uint32_t> value = given.value_at(cell.row, subscripts);
    if (!value || !given.is_changed(cell.row, *value)) continue;
    if (given_.is_copy(cell.row)) {
      uint32_t& length = records_.lengths[cell.row];
      length = std::max(
          length, cell.position + (&site == &target.site ? room_of(target, cell) : cell.size));
    } else if (!target.path.is_in_written_view(cell.row, subscripts)) {
      continue;
    }
    write(cell, *value);
  }
}

uint32_t RecordBuilder::room_of(Target& target, const Cell& cell) const {
  if (target.length == nullptr) return cell.size;
  const Count& count = target.length->counts.at(cell.row, target.site.subscripts(cell));
  return std::min(cell.size, count.now * character_size(target.item().field));
}

void RecordBuilder::write_nulls(Target& target) {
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

  visit_cells(target, target.site, [&](const Cell& cell, uint32_t value) {
    if (given.values.status[value] == Status::Ok) return;
    if (item.is_filler() && initial->failure)
      throw refuse_row(*initial->failure, given_.numbers[cell.row]);
    if (!shows_null && !given_.is_copy(cell.row)) return;
    conventions_.copy(bytes.first(std::min<size_t>(room_of(target, cell), bytes.size())),
                      records_.at(cell.row, cell.position));
  });
}

void RecordBuilder::write_indicators(Target& target, bool of_nulls) {
  const GivenColumn& given = target.given;
  for (Target::Indicator& indicator : target.indicators) {
    if (of_nulls ? given.values.all_ok : !indicator.if_present) continue;
    const auto is_its_column = [&](const Target& other) {
      return &other != &target && other.given.is_listed && &other.item() == indicator.item;
    };
    // In a copy, an indicator that the statement lists keeps the value that it is given.
    const bool reaches_copies =
        !given_.copies.empty() && std::ranges::none_of(targets_, is_its_column);
    const Bytes bytes = of_nulls ? indicator.if_null : *indicator.if_present;
    visit_cells(target, indicator.site, [&](const Cell& cell, uint32_t value) {
      if (given.is_null(cell.row, value) != of_nulls) return;
      if (given_.is_copy(cell.row) &&
          !(reaches_copies && (of_nulls || given.changes[value] == Change::WasNull)))
        return;
      conventions_.copy(bytes.first(std::min<size_t>(cell.size, bytes.size())),
                        records_.at(cell.row, cell.position));
    });
  }
}

void RecordBuilder::write_counts(Counter& counter, Site& site, FieldWriter& writer) {
  const Item& field = *counter.field;
  const Path path = plan_.path_to(field);
  for (const Cell& cell : site.cells()) {
    const Subscripts subscripts = site.subscripts(cell);
    const Count& count = counter.counts.at(cell.row, subscripts);
    if (count.stated || (given_.is_copy(cell.row) ? count.now == count.before
                                                  : !path.is_in_written_view(cell.row, subscripts)))
      continue;
    const Status status =
        writer.put_decimal({count.now}, {records_.at(cell.row, cell.position), cell.size});
    uint32_t& length = records_.lengths[cell.row];
    length = std::max(length, cell.position + cell.size);
    if (status == Status::Ok) continue;
    decode::Explanation why =
        explain_fault(status, field, field.field, table_.options().encoding());
    why.reason =
        concat("The count of ", quote(counter.item->name()), " is ", count.now, ". ", why.reason);
    throw refuse_row(why, given_.numbers[cell.row]);
  }
}

void RecordBuilder::write_values(Target& target) {
  const decode::Values& values = target.given.values;
  if (takes_every_cell(target) && target.length == nullptr) {
    return target.encoder.put_all(values, records_.cells(target.site.cells()));
  }
  chosen_cells_.clear();
  visit_cells(target, target.site, [&](const Cell& cell, uint32_t value) {
    chosen_cells_.push_back({cell.row, value, cell.position, room_of(target, cell)});
  });
  target.encoder.put_all(values, records_.cells(chosen_cells_));
}

// Corrects the plan where the rules disagree with it, and returns whether they did.
bool RecordBuilder::follow_rules(Place place) {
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
    // After one correction, a row's bytes are no longer those that a rule will meet.
    if (is_corrected[row] != 0 || !decision.path.is_in_written_view(row, subscripts)) continue;
    if (decision.counter != nullptr) {
      if (std::exchange(decision.counter->counts.at(row, subscripts).now, is_present[i]) !=
          is_present[i])
        corrected.push_back(row);
      continue;
    }
    const std::vector<const Item*>& views = decision.choice->storage->views;
    Choice::Chosen& chosen = decision.choice->views.at(row, subscripts);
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

records::Batch RecordBuilder::unfold(Place place) {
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
