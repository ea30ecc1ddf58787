#include "cobol_fdw/probe/record_listing.hpp"

#include <algorithm>
#include <map>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/probe/lenient_reader.hpp"
#include "cobol_fdw/scan/errors/auditor.hpp"
#include "cobol_fdw/scan/fields/record_map.hpp"
#include "cobol_fdw/scan/row_producer.hpp"

namespace cobol_fdw::probe {
namespace {

using layout::Item;
using layout::Role;
using scan::BadValue;
using table::Column;
using Selection = scan::LayoutFilter::Selection;
using Show = std::function<void(const ListedField&)>;

Error no_such_record(const std::string& file, uint64_t number, uint64_t count) {
  return Error(ErrorKind::OptionValue,
               concat(file.empty() ? "the input" : concat("file ", quote(file)), " has no record ",
                      number))
      .with_detail(concat("It has ", count_of(count, "record"), ", numbered from 0."));
}

Error not_a_row(uint64_t number) {
  return Error(ErrorKind::PermissionDenied, concat("permission denied for record ", number))
      .with_detail(
          "That record is no row of the table, so only its owner, or a role that may read the file "
          "itself, can see it.");
}

// Loads a record alone, after those that its rules may look back to.
void load_record(scan::ScanContext& context, LenientReader& reader, const std::string& file,
                 uint64_t number) {
  const table::Table& table = context.table;
  const uint64_t first = table.options().records.header_records;
  const bool needs_history = table.shape().reads_parents();
  if (!needs_history && reader.known_count()) reader.seek(number);
  const size_t most = scan::rows_per_batch(table, {});
  for (uint64_t at = reader.next_number(); at <= number; at = reader.next_number()) {
    const uint64_t stop = at < first ? std::min(first, number) : number;
    const records::Batch* batch = reader.next(std::clamp<uint64_t>(stop - at, 1, most));
    if (batch == nullptr) throw no_such_record(file, number, at);
    if (needs_history || at == number) context.load(*batch, file, !needs_history || at <= first);
  }
}

// Goes through the fields of the one record that a context holds.
class Lister {
 public:
  Lister(scan::ScanContext& context, Disclosure disclosure, bool is_parent, const Show& show)
      : context_(context),
        table_(context.table),
        map_(context.batch),
        record_(context.batch.raw().record(0)),
        shows_all_(disclosure == Disclosure::Everything),
        show_(show) {
    for (const Column& column : table_.columns()) {
      const Item* item = column.is_metadata() ? nullptr : column.origin.address.item;
      // The other columns of a row never show its parent's bytes.
      const bool shows_parent = item != nullptr && table_.shape().parent_level(*item);
      if (is_parent && !shows_parent && disclosure == Disclosure::Columns) continue;
      if (item != nullptr) columns_.emplace(item, &column);
      shows_all_ = shows_all_ || column.origin.metadata == MetadataColumn::Record;
      has_json_ = has_json_ || column.origin.metadata == MetadataColumn::Json;
    }
  }

  // The problem goes with the field that it names, or else on a line of its own.
  void add_problem(const BadValue& value) {
    if (value.record.data() != record_.data()) return;
    problems_.emplace(value.field, value);
  }

  void list() {
    walk_occurrence(table_.layout().root());
    const Bytes rest = record_.subspan(std::min(end_, record_.size()));
    const std::string blanks = decode::CodePage::named(encoding()).space + '\0';
    if (shows_all_ && as_text(rest).find_first_not_of(blanks) != std::string_view::npos) {
      show_other_bytes(rest, "");
    }
    for (const auto& [field, value] : problems_) {
      if (field.empty()) {
        show_other_bytes(record_, value.full_message());
      } else if (!value.bytes.empty()) {
        show_other_bytes(value.bytes, concat(value.message(), ": ", value.why.reason));
      }
    }
  }

 private:
  // A copy of a column that reads one field wherever it occurs.
  struct Reading {
    Reading(scan::ScanContext& context, Column copy)
        : column(std::move(copy)), reader(context.batch, context.host, column) {}

    Column column;
    scan::ColumnReader reader;
  };

  const std::string& encoding() const { return table_.value_options().encoding.value(); }

  void walk_storage(const Item& storage) {
    const table::Shape& shape = table_.shape();
    const Item* chosen = nullptr;
    if (const table::StorageRules* rules = shape.rules_of(storage)) {
      const layout::Address above = layout::address_in_rows(*storage.parent);
      auto& choice = choices_.try_emplace(&storage, context_.batch, *rules, above).first->second;
      chosen = rules->views[choice.choose(map_.row_at(subscripts_)).front()];
    }
    const auto is_in_use = [&](const Item* view) {
      if (shape.has_rule(*view)) return view == chosen;
      return !shape.is_left_out(*view) || shape.is_left_out(*storage.parent);
    };
    // Where no view is in use, the user needs to see what the rules have looked at.
    const bool shows_all_views = std::ranges::none_of(storage.views, is_in_use);
    for (const Item* view : storage.views) {
      if (shows_all_views || is_in_use(view)) walk_item(*view);
    }
  }

  void walk_item(const Item& item) {
    if (!item.has_occurs()) return walk_occurrence(item);
    const auto [count, bad_counter] = map_.count(item, subscripts_);
    if (bad_counter != nullptr && shows_all_) {
      ListedField lost = heading_of(item);
      lost.problem = depends_on(*bad_counter);
      return show_(lost);
    }
    for (subscripts_.push_back(0); subscripts_.back() < count; ++subscripts_.back()) {
      walk_occurrence(item);
    }
    subscripts_.pop_back();
  }

  void walk_occurrence(const Item& item) {
    check_interrupts();
    if (item.role != Role::Group) return list_field(item);
    for (const Item* child : item.children) {
      if (child->storage == child) walk_storage(*child);
    }
  }

  ListedField heading_of(const Item& item) const {
    const std::string subscripts = layout::subscript_suffix(subscripts_);
    if (item.role == Role::NullIndicator) {
      const Item* owner = *std::ranges::find(item.parent->children, &item, &Item::null_indicator);
      return {concat(path_of(*owner), subscripts, " (null indicator)")};
    }
    const auto& picture = item.entry->picture;
    return {path_of(item) + subscripts, picture ? picture->text : std::string_view()};
  }

  static std::string depends_on(const Item& counter) {
    return concat("depends on field ", quote(counter.name()), ", which is bad");
  }

  // The first column that holds this occurrence of an item.
  const Column* column_of(const Item& item) const {
    for (auto [at, end] = columns_.equal_range(&item); at != end; ++at) {
      const layout::Address& address = at->second->origin.address;
      if (std::ranges::equal(
              address.fixed,
              std::span(subscripts_).subspan(address.row_levels, address.fixed.size()))) {
        return at->second;
      }
    }
    return nullptr;
  }

  // Whether a group around an item has a column, of JSON or else of its bytes.
  bool is_in_column(const Item& item, bool of_json) const {
    if (item.parent == nullptr) return false;
    const Column* column = column_of(*item.parent);
    return (column != nullptr && column->is_json == of_json) || is_in_column(*item.parent, of_json);
  }

  void list_field(const Item& item) {
    const Column* column = column_of(item);
    const bool may_show_bytes = shows_all_ || is_in_column(item, false);
    const bool is_in_json = !item.is_filler() && (has_json_ || is_in_column(item, true));
    if (column == nullptr && !may_show_bytes && !is_in_json) return;

    ListedField field = heading_of(item);
    const auto [start, size, bad_counter] = map_.find(item, subscripts_);
    if (bad_counter != nullptr) {
      field.problem = depends_on(*bad_counter);
    } else {
      place(field, start, size);
      if (item.role == Role::Elementary) read(field, item, column);
    }
    take_problems(field, item);

    // A NULL, and the unused part of a VARCHAR, have bytes that their column does not show.
    const bool hides_bytes = field.value == nullptr || item.length_prefix != nullptr;
    if (!may_show_bytes && hides_bytes && field.problem.empty()) field.bytes = {};
    const layout::Field& stored = column != nullptr ? column->field : item.field;
    const std::string& page = column != nullptr ? *column->options.values.encoding : encoding();
    field.characters =
        decode::spelling_of(field.bytes, decode::CodePage::of(stored, page).name, SIZE_MAX);
    show_(field);
  }

  // `start` and `size` count characters in some lines, whereas the listing counts bytes.
  void place(ListedField& field, uint32_t start, uint32_t size) {
    const scan::RecordBatch& batch = context_.batch;
    const uint32_t first = batch.byte_at(0, start);
    const uint32_t length = batch.byte_at(0, start + size) - first;
    const Bytes rest = record_.subspan(std::min<size_t>(first, record_.size()));
    field.position = first;
    field.length = length;
    field.bytes = rest.first(std::min<size_t>(length, rest.size()));
    end_ = std::max<size_t>(end_, first + length);
  }

  void read(ListedField& field, const Item& item, const Column* column) try {
    if (column == nullptr && item.field.kind == layout::FieldKind::Raw) return;
    scan::ColumnReader& reader = reader_of(item, column);
    reader.read(map_.row_at(subscripts_));
    if (!reader.is_null(0)) field.value = &reader.values();
    field.column = column;
    if (reader.faults().empty()) return;
    const scan::Fault& fault = reader.faults().front();
    field.problem = concat(fault.is_excused ? "in a view that may not be in use, " : "",
                           reader.describe(fault).full_message());
  } catch (const Error& error) {
    // Options that do not suit one field leave the others readable.
    field.problem = error.message;
  }

  scan::ColumnReader& reader_of(const Item& item, const Column* column) {
    std::optional<Reading>& reading = readings_[{&item, column}];
    if (reading) return reading->reader;

    Column copy;
    if (column != nullptr) {
      copy = *column;
    } else {
      copy.name = item.name();
      copy.field = item.field;
      copy.options.values = table_.value_options();
    }
    copy.is_array = false;
    copy.origin.address = layout::address_in_rows(item);
    return reading.emplace(context_, std::move(copy)).reader;
  }

  // Constraints, and further columns over a field, can fault a value that its first column takes.
  void take_problems(ListedField& field, const Item& item) {
    if (problems_.empty() || item.role != Role::Elementary) return;
    const std::string name =
        table_.layout().spelling_of(item) + layout::subscript_suffix(subscripts_);
    const auto [first, end] = problems_.equal_range(name);
    if (first != end && field.problem.empty()) field.problem = first->second.full_message();
    problems_.erase(first, end);
  }

  void show_other_bytes(Bytes bytes, std::string problem) const {
    show_({.position = bytes.data() - record_.data(),
           .length = bytes.size(),
           .bytes = bytes,
           .characters = decode::spelling_of(bytes, encoding(), SIZE_MAX),
           .problem = std::move(problem)});
  }

  scan::ScanContext& context_;
  const table::Table& table_;
  scan::RecordMap map_;
  Bytes record_;
  bool shows_all_;
  bool has_json_ = false;  // of the whole record
  const Show& show_;
  std::multimap<const Item*, const Column*> columns_;
  std::multimap<std::string, BadValue> problems_;  // by field; those not yet listed
  std::map<const Item*, scan::StorageChoice> choices_;
  std::map<std::pair<const Item*, const Column*>, std::optional<Reading>> readings_;
  std::vector<uint32_t> subscripts_;  // of the OCCURS items that the walk is in
  size_t end_ = 0;                    // of the fields so far
};

// Tells the lister of all that cobol_check would say about a row.
void audit(scan::ScanContext& context, Lister& lister) try {
  const size_t most_rows = scan::rows_per_batch(context.table, {});
  scan::RecordAuditor(context, most_rows, scan::Constraints::Checked)
      .audit(context.batch.rows(), [&](const BadValue& value) { lister.add_problem(value); });
} catch (const Error&) {
  // A column that cannot be read at all is reported with its field.
  return;
}

}  // namespace

void list_record(const table::Table& table, scan::Host& host, records::Input input, uint64_t number,
                 Disclosure disclosure, const Show& show) {
  const bool shows_all = disclosure == Disclosure::Everything;
  records::Framing framing = scan::framing_of(table);
  if (shows_all && !table.shape().uses_last()) framing.options.trailer_records = 0;
  const std::string file = input.files.front().name;
  LenientReader reader(std::move(input), framing);
  scan::ScanContext context(table, host, decode::Kernels::Scalar);
  load_record(context, reader, file, number);

  scan::RecordBatch& batch = context.batch;
  scan::LayoutFilter filter(batch, {&table.layout().root()});
  const bool is_header = number < table.options().records.header_records;
  const Selection selection = is_header ? Selection::PassedOver : filter.judge(batch.rows())[0];
  const bool is_parent = !is_header && context.parents.is_parent(0);
  if (!shows_all && selection == Selection::PassedOver && !is_parent) throw not_a_row(number);

  Lister lister(context, disclosure, is_parent && selection == Selection::PassedOver, show);
  if (const Bytes record = batch.raw().record(0); reader.is_remnant(record)) {
    if (!shows_all) throw not_a_row(number);
    lister.add_problem(batch.bad_record(
        0, {ErrorKind::Framing, "truncated record",
            concat("It has ", record.size(), " of ", count_of(table.record_length(), "byte"), "."),
            ""}));
  }
  if (selection == Selection::Unknown) {
    lister.add_problem(filter.describe_unknown(0));
  } else if (!is_header && batch.is_bad_record(0)) {
    lister.add_problem(batch.describe_bad_record(0));
  } else if (selection == Selection::Row) {
    audit(context, lister);
  }
  lister.list();
}

}  // namespace cobol_fdw::probe
