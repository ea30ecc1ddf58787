#include "cobol_fdw/scan/row_producer.hpp"

#include <algorithm>

#include "cobol_fdw/base/interrupt.hpp"

namespace cobol_fdw::scan {
namespace {

using Problem = ErrorPolicy::Problem;
using Selection = LayoutFilter::Selection;

// Roughly what a column's values, and the server's copies of them, take for one row.
uint64_t bytes_per_row(const table::Table& table, const table::Column& column) {
  constexpr uint64_t kValueBytes = 32;
  if (column.origin.metadata == MetadataColumn::Record)
    return kValueBytes + 2 * table.record_length();
  // A key and its value take many times the bytes of a short field.
  constexpr uint64_t kJsonBytesPerByte = 8;
  if (column.origin.metadata == MetadataColumn::Json) {
    return kValueBytes + kJsonBytesPerByte * table.layout().length();
  }
  if (column.is_metadata()) return 4 * kValueBytes;

  const layout::Address& address = column.origin.address;
  const std::vector<const layout::Item*> tables = layout::occurs_items_of(*address.item);
  uint64_t bytes = kValueBytes + column.field.size * (column.is_json ? kJsonBytesPerByte : 1);
  for (size_t level = address.bound_levels(); level < tables.size(); ++level) {
    bytes *= tables[level]->occurs;
  }
  return bytes;
}

// Roughly the most that an item's OccursCounts take for one record.
uint64_t counts_bytes(const layout::Item& item) {
  uint64_t bytes = 16;
  for (const layout::Item* table = item.uneven_item; table != nullptr;
       table = table->parent->occurs_item) {
    bytes *= table->occurs;
  }
  return bytes;
}

}  // namespace

bool has_row_for_each_record(const table::Table& table) {
  const TableOptions& options = table.options();
  return options.record_format() == RecordFormat::Fixed &&
         options.records.blocked != Blocked::Yes && !options.shape.rules && !options.shape.unnest &&
         !ErrorPolicy::skips_bad_records(table);
}

size_t rows_per_batch(const table::Table& table, const std::vector<size_t>& columns) {
  constexpr uint64_t kBudget = 2 << 20;
  const bool reads_all = ErrorPolicy::checks_every_column(table, columns);

  uint64_t bytes = 1;
  for (const layout::Item* item : table.layout().variable_items()) bytes += counts_bytes(*item);
  for (const size_t index : columns) bytes += bytes_per_row(table, table.columns()[index]);
  for (const table::Column& column : table.columns())
    bytes += reads_all ? bytes_per_row(table, column) : 0;
  return std::clamp<uint64_t>(kBudget / bytes, 1, records::kMaxBatchRecords);
}

void RecordLoader::open(OpenInput opened) {
  input_ = std::move(opened);
  raw_ = nullptr;
  file_.reset();
}

std::optional<Rows> RecordLoader::load() {
  check_interrupts();
  if (raw_ == nullptr || raw_used_ == raw_->size()) {
    raw_ = input_.reader->next();
    raw_used_ = 0;
    if (raw_ == nullptr) return std::nullopt;
  }

  records::Batch part = *raw_;
  const size_t count = std::min(most_records_, raw_->size() - raw_used_);
  part.starts = part.starts.subspan(raw_used_, count);
  part.lengths = part.lengths.subspan(raw_used_, count);
  if (!part.offsets.empty()) part.offsets = part.offsets.subspan(raw_used_, count);
  part.first_number = part.first_number + raw_used_;
  part.opens_file = part.opens_file && raw_used_ == 0;
  raw_used_ += count;
  part.closes_file = part.closes_file && raw_used_ == raw_->size();

  const std::string_view file =
      input_.file_names.empty() ? std::string_view() : input_.file_names[part.file];
  context_.load(part, file, file_ != part.file);
  file_ = part.file;
  return part.is_context ? Rows() : context_.batch.rows();
}

RowProducer::RowProducer(ScanContext& context, ScanCounters& counters, size_t most_rows)
    : context_(context),
      batch_(context.batch),
      counters_(counters),
      most_rows_(most_rows),
      policy_(context.table, counters, context.reject_limit),
      loader_(context, most_rows),
      record_filter_(batch_, {&context.table.layout().root()}) {
  if (ErrorPolicy::skips_bad_records(context.table)) auditor_.emplace(context, most_rows);
  if (context.table.is_unnested()) unnester_.emplace(batch_);
}

void RowProducer::open(OpenInput opened) {
  // The values that one query gives to cobol_decode count as one input.
  if (!opened.file_names.empty()) context_.reject_limit.restart();
  loader_.open(std::move(opened));
  error_.clear();
  if (unnester_) unnester_->expansion.start({}, {});
}

std::optional<Rows> RowProducer::next() {
  if (unnester_) {
    check_interrupts();
    const Rows elements = unnester_->expansion.next(most_rows_);
    if (!elements.empty()) return select(elements, unnester_->filter, elements_);
  }
  error_.throw_if_held();

  context_.finish_batch();
  const std::optional<Rows> loaded = loader_.load();
  if (!loaded) context_.finish_input();
  if (!loaded || loaded->empty()) return loaded;
  counters_.records_read += loaded->size();
  const Rows wanted = select(check_parents(*loaded), record_filter_, records_);
  const Rows records = auditor_ ? drop_bad_records(wanted) : check_records(wanted);
  if (!unnester_) return records;
  start_unnesting(records);
  return Rows();
}

Rows RowProducer::select(const Rows& rows, LayoutFilter& filter, RowBuffer& buffer) {
  if (filter.keeps_all()) return rows;
  const std::span<const Selection> selections = filter.judge(rows);
  mask_.resize(rows.size());
  uint8_t* mask = mask_.data();
  size_t unknown = 0;
  for (size_t i = 0; i < selections.size(); ++i) {
    mask[i] = selections[i] == Selection::Row;
    unknown += selections[i] == Selection::Unknown;
  }
  if (unknown == 0 || !policy_.stops_at(Problem::NoRow)) {
    for (size_t i = 0; unknown > 0 && i < selections.size(); ++i) {
      if (selections[i] == Selection::Unknown) policy_.count(Problem::NoRow, rows.records[i]);
    }
    return buffer.keep(rows, mask_);
  }

  const auto first =
      std::find(selections.begin(), selections.end(), Selection::Unknown) - selections.begin();
  if (unnester_) unnester_->expansion.start({}, {});
  return buffer.keep(stop_at(rows, first, filter.describe_unknown(rows.records[first])), mask_);
}

// Parent records are not rows, but their fields are columns, so a bad one is a problem too.
Rows RowProducer::check_parents(const Rows& records) {
  if (context_.parents.empty() || !batch_.has_bad_records()) return records;
  for (size_t record = 0; record < records.size(); ++record) {
    if (!context_.is_bad_parent(record)) continue;
    if (policy_.stops_at(Problem::BadRecord))
      return stop_at(records, record, batch_.describe_bad_record(record));
    policy_.count(Problem::BadRecord, record);
  }
  return records;
}

Rows RowProducer::check_records(const Rows& records) {
  if (!batch_.has_bad_records()) return records;
  for (size_t i = 0; i < records.size(); ++i) {
    const uint32_t record = records.records[i];
    if (!batch_.is_bad_record(record)) continue;
    if (policy_.stops_at(Problem::BadRecord))
      return stop_at(records, i, batch_.describe_bad_record(record));
    batch_.blank_out(record);
    policy_.count(Problem::BadRecord, record);
  }
  return records;
}

Rows RowProducer::drop_bad_records(const Rows& records) {
  if (records.empty()) return records;
  const Mask is_clean = auditor_->audit(records);
  for (size_t i = 0; i < records.size(); ++i) {
    if (is_clean[i] == 0) policy_.count(Problem::BadRecord, records.records[i]);
  }
  return records_.keep(records, is_clean);
}

void RowProducer::start_unnesting(const Rows& records) {
  Expansion& expansion = unnester_->expansion;
  expansion.start(records, {});
  const Problem problem = unnester_->is_checked ? Problem::NoRow : Problem::ExcusedValue;
  for (size_t i = 0; i < records.size(); ++i) {
    if (!is_fault(expansion.status(i))) continue;
    if (policy_.stops_at(problem)) {
      return expansion.start(stop_at(records, i, expansion.bad_counter(i).describe()), {});
    }
    policy_.count(problem, records.records[i]);
  }
}

// Each step sees only the rows before any error so far, so the last error found is the earliest.
Rows RowProducer::stop_at(const Rows& rows, size_t row, const BadValue& value) {
  error_.hold(ValueError(value, std::nullopt));
  return rows.part(0, row);
}

}  // namespace cobol_fdw::scan
