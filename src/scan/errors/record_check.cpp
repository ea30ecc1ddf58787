#include "cobol_fdw/scan/errors/record_check.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/scan/expectations.hpp"
#include "cobol_fdw/scan/fields/line_widths.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"

namespace cobol_fdw::scan {
namespace {

using layout::Item;

// The OCCURS item, field or storage with several views in which an item ends.
const Item& final_part(const Item& item) {
  const Item* at = &item;
  while (!at->has_occurs() && !at->children.empty()) {
    at = at->children.back()->storage;
    if (at->has_alternatives()) break;
  }
  return *at;
}

const Item* final_storage(const Item& item) {
  const Item& part = final_part(item);
  return &part != &item && part.has_alternatives() ? &part : nullptr;
}

// Where an item ends if its shortest final view is in use.
uint32_t least_end(const Item& item) {
  uint32_t end = item.offset + item.total_size();
  const Item* storage = final_storage(item);
  if (storage == nullptr) {
    // Even under odo 'max', a record need not have the unused elements at its very end.
    const Item& part = final_part(item);
    return part.count_varies() && !part.shrinks ? part.offset : end;
  }
  for (const Item* view : storage->views) {
    const bool shrinks = view->shrinks || view->occurrence_shrinks();
    end = std::min(end, shrinks ? view->offset : least_end(*view));
  }
  return end;
}

bool is_nullable(const Item& item) {
  return item.entry->is_nullable;
}

}  // namespace

RecordCheck::RecordCheck(RecordBatch& batch) : batch_(batch) {
  const TableOptions& options = batch.table().options();
  const bool states_length =
      options.record_format() == RecordFormat::Variable || options.records.length_field;
  doubts_sliding_ =
      !options.layout.odo && (states_length || options.record_format() == RecordFormat::Text);
  doubts_full_tables_ = !options.layout.slides() && !options.odo_is_set && states_length;
  doubts_varchar_ = !options.layout.varchar && states_length;
  if (doubts_sliding_ || doubts_full_tables_ || doubts_varchar_) {
    add_endings(batch.table().layout().root(), {}, {});
  }
}

// Views inside the item are passed over, since their storage keeps its size.
void RecordCheck::find_suspects(const Item& item, Suspects& suspects) const {
  if (doubts_varchar_ && item.length_prefix != nullptr && suspects.varchar == nullptr &&
      !ends_record(item)) {
    suspects.varchar = &item;
  }
  const bool has_own_counts = item.count_varies() || item.is_uneven();
  if (doubts_full_tables_ && has_own_counts && item.parent->uneven_item == nullptr &&
      !ends_record(item)) {
    suspects.tables.push_back(&item);
  }
  for (const Item* child : item.children) {
    if (!child->has_alternatives()) find_suspects(*child, suspects);
  }
}

void RecordCheck::add_endings(const Item& view, Suspects suspects, Guess guess) {
  find_suspects(view, suspects);
  const Item* last = view.last_to_shrink();

  const Item* holder = last;
  const Item* table = doubts_sliding_ ? last : nullptr;
  while (table != nullptr && !(table->count_varies() && table->moves_others)) {
    table =
        table->has_occurs() && table->occurrence_shrinks() ? table->ends_with : table->slides_with;
    if (table != nullptr && !is_within(*table, *holder)) holder = table;
  }
  if (table != nullptr || suspects.varchar != nullptr || !suspects.tables.empty()) {
    endings_.push_back({RedefinesGuard::for_records(batch_, view), least_end(view),
                        view.offset + view.total_size(), last, table, holder, suspects, guess});
  }

  const table::Shape& shape = batch_.table().shape();
  const Item* storage = final_storage(view);
  if (storage == nullptr) return;
  bool is_any_known = false;
  for (const Item* inner : storage->views) {
    if (!shape.has_rule(*inner) && !shape.is_chosen(*inner)) continue;
    is_any_known = true;
    if (!shape.is_left_out(*inner)) add_endings(*inner, suspects, guess);
  }
  if (!is_any_known && guess.view == nullptr) add_guesses(*storage, suspects);
}

// An alternative that varies in size could explain any length, so a view is checked only if it has
// no such alternative.
void RecordCheck::add_guesses(const Item& storage, const Suspects& suspects) {
  const auto varies = [](const Item* view) { return view->last_to_shrink() != view->slides_with; };
  const auto varying = std::ranges::count_if(storage.views, varies);
  ViewLengths& lengths = view_lengths_.emplace_back();
  for (const Item* view : storage.views) {
    // A view that an earlier item moves has no known length.
    if (view->slides_with != nullptr) return;
    for (const uint32_t length : lengths_of(*view)) lengths.emplace(length, view);
    if (varying == (varies(view) ? 1 : 0)) add_endings(*view, suspects, {view, &lengths});
  }
}

bool RecordCheck::Guess::is_ruled_out(uint32_t length) const {
  if (view == nullptr) return false;
  const auto [first, end] = lengths->equal_range(length);
  return std::any_of(first, end, [&](const auto& entry) { return entry.second != view; });
}

bool RecordCheck::judge() {
  findings_.clear();
  check_widths();
  check_longest();
  for (Ending& ending : endings_) check_ending(ending);
  return !findings_.empty();
}

// The first flaw that is found in a record is the one that is reported.
void RecordCheck::note(size_t record, Finding finding) {
  findings_.resize(batch_.size());
  if (!is_bad(record)) findings_[record] = finding;
}

void RecordCheck::check_widths() {
  LineWidths* widths = batch_.widths();
  if (widths == nullptr || !widths->has_doubts()) return;
  for (size_t record = 0; record < batch_.size(); ++record) {
    if (widths->is_doubtful(record, layout_of(record))) note(record, {Flaw::DoubtfulWidths});
  }
}

// The 01 that a record is known to use.
const Item* RecordCheck::layout_of(size_t record) const {
  const table::Shape& shape = batch_.table().shape();
  const Item& first = *batch_.table().layout().root().children.front();
  if (const table::StorageRules* rules = shape.rules_of(first)) {
    if (const Item* view = rules->views[batch_.choices(*rules)[record]]) return view;
  }
  for (const Item* view : shape.chosen()) {
    if (view->storage == &first && !shape.has_rule(*view)) return view;
  }
  return nullptr;
}

void RecordCheck::check_longest() {
  const uint32_t longest = batch_.table().record_length();
  if (batch_.raw().longest <= longest) return;
  const std::span<const uint32_t> lengths = batch_.unpadded_lengths();
  for (size_t record = 0; record < lengths.size(); ++record) {
    if (lengths[record] > longest) note(record, {Flaw::TooLong});
  }
}

void RecordCheck::check_ending(Ending& ending) {
  if (ending.table == nullptr && batch_.shortest() >= ending.least) return;
  const Mask in_use = ending.guard.in_use(batch_.rows());
  const std::span<const uint32_t> lengths = batch_.unpadded_lengths();
  const OccursCounts* last = ending.last != nullptr ? &batch_.counts(*ending.last) : nullptr;
  const OccursCounts* holder = ending.table != nullptr ? &batch_.counts(*ending.holder) : nullptr;
  const bool has_suspects = ending.suspects.varchar != nullptr || !ending.suspects.tables.empty();

  for (size_t record = 0; record < lengths.size(); ++record) {
    const uint32_t length = lengths[record];
    const uint32_t shift = last != nullptr ? last->shifts[record] : 0;
    const bool is_long = holder != nullptr && length + shift > ending.most;
    const bool is_short = has_suspects && length + shift < ending.least;
    if (!(is_long || is_short) || (!in_use.empty() && in_use[record] == 0)) continue;
    if (ending.guess.is_ruled_out(length)) continue;

    // A bad counter is reported as itself, and a full OCCURS has the same size under either odo.
    if (is_long && !last->bad_counter(record) && holder->shifts[record] > 0 &&
        !is_blank_from(record, ending.most - shift)) {
      note(record, {Flaw::PastCounters, ending.most - shift, ending.table});
    }
    if (is_short) check_short(record, ending.suspects, ending.least - shift);
  }
}

void RecordCheck::check_short(size_t record, const Suspects& suspects, uint32_t end) {
  // A record that ends before a suspect reads the same whatever size that has.
  const auto reaches = [&](const Item& item) {
    const Item* before = item.slides_with;
    // Only an item that is in no uneven item has a shift for each record.
    while (before != nullptr && before->parent->uneven_item != nullptr) {
      before = before->parent->uneven_item;
    }
    const uint32_t shift = before != nullptr ? batch_.counts(*before).shifts[record] : 0;
    return batch_.unpadded_lengths()[record] + shift > item.offset;
  };
  if (suspects.varchar != nullptr && reaches(*suspects.varchar->length_prefix)) {
    note(record, {Flaw::ShortAfterVarchar, end, suspects.varchar});
  }
  for (const Item* table : suspects.tables) {
    const bool is_full = !table->is_uneven() && batch_.counts(*table).used[record] == table->occurs;
    if (!is_full && reaches(*table)) note(record, {Flaw::ShortAfterTable, end, table});
  }
}

// Only a line of text may have spaces added at its end.
bool RecordCheck::is_blank_from(size_t record, uint32_t position) const {
  const TableOptions& options = batch_.table().options();
  if (options.record_format() != RecordFormat::Text) return false;
  const Bytes rest = batch_.raw().record(record).subspan(batch_.byte_at(record, position));
  const std::string& space = decode::CodePage::named(options.encoding()).space;
  return as_text(rest).find_first_not_of(space) == std::string_view::npos;
}

uint32_t RecordCheck::sure_end(size_t record) const {
  const Finding& finding = findings_[record];
  if (finding.item != nullptr) return finding.item->offset;
  if (finding.flaw == Flaw::TooLong) return UINT32_MAX;
  // Bytes and characters agree until the first byte that is not ASCII.
  const Bytes line = batch_.raw().record(record);
  return std::find_if(line.begin(), line.end(), [](uint8_t byte) { return byte >= 0x80; }) -
         line.begin();
}

BadValue RecordCheck::describe(size_t record) const {
  const Finding& finding = findings_[record];
  if (finding.flaw == Flaw::DoubtfulWidths) {
    return batch_.bad_record(record, batch_.widths()->explain(record));
  }
  if (finding.flaw == Flaw::TooLong) return batch_.bad_record(record, explain_too_long(record));

  const std::string name = quote(finding.item->name());
  const std::string size = concat("It has ", count_of(batch_.unpadded_lengths()[record], "byte"));
  if (finding.flaw == Flaw::ShortAfterTable) {
    return batch_.bad_record(
        record,
        {ErrorKind::InvalidValue, "record is too short for the fields after a table",
         concat(size, ", and would have ", finding.end, " if table ", name, " had its full size."),
         "If fields follow the last used element of a table, as under ODOSLIDE, set the option odo "
         "to 'slide'. If the record is only short, set odo to 'max'."});
  }
  if (finding.flaw == Flaw::PastCounters) {
    return batch_.bad_record(
        record, {ErrorKind::InvalidValue, "record is longer than its counters make it",
                 concat(size, ", and would have ", finding.end,
                        " if fields followed the last used element of table ", name, "."),
                 "If tables are written at their full size, set the option odo to 'max'. If the "
                 "record only has bytes to spare at its end, set odo to 'slide'."});
  }
  return batch_.bad_record(
      record,
      {ErrorKind::InvalidValue, "record is too short for the fields after a VARCHAR",
       concat(size, ", and would have ", finding.end, " if ", name,
              " and any other VARCHAR had their full size."),
       "If fields follow the last used byte of a VARCHAR, as under Db2's NOPAD, set the option "
       "varchar to 'unpadded'. If the record is only short, set varchar to 'padded'."});
}

decode::Explanation RecordCheck::explain_too_long(size_t record) const {
  const table::Table& table = batch_.table();
  const uint32_t longest = table.record_length();
  decode::Explanation why{
      ErrorKind::InvalidValue, "record is too long",
      concat("It has ",
             count_of(batch_.unpadded_lengths()[record],
                      batch_.counts_characters() ? "character" : "byte"),
             ", and ", table.options().records.length ? "record_length is " : "the layout has ",
             longest, "."),
      "Check that the copybook is this file's. If it describes only the start of each record, "
      "raise the option record_length."};
  if (is_blank_from(record, longest)) {
    why.hint =
        "The line only has spaces added at its end. To allow them, raise the option record_length.";
  } else if (table.options().record_format() == RecordFormat::Text &&
             as_text(batch_.raw().record(record)).find('\r', longest) != std::string_view::npos) {
    why.hint = "If the lines end in a carriage return alone, set the option line_end to 'cr'.";
  } else if (!table.options().layout.null_indicators &&
             std::ranges::any_of(table.layout().items(), is_nullable)) {
    why.hint =
        "If the file is a Db2 unload, set the option null_indicators to 'before' or 'after'.";
  }
  return why;
}

}  // namespace cobol_fdw::scan
