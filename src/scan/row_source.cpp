#include "cobol_fdw/scan/row_source.hpp"

#include <algorithm>

#include "cobol_fdw/base/interrupt.hpp"

namespace cobol_fdw::scan {
namespace {

using Verdict = LayoutFilter::Verdict;

// Roughly what a column's values, and the server's copies of them, take for one row.
uint64_t bytes_per_row(const table::Table& table, const table::Column& column) {
  constexpr uint64_t kValueBytes = 32;
  if (column.origin.metadata == MetadataColumn::Record)
    return kValueBytes + 2 * table.record_length();
  if (column.is_metadata()) return 4 * kValueBytes;

  const layout::Address& address = column.origin.address;
  const std::vector<const layout::Item*> tables = layout::tables_of(*address.item);
  uint64_t bytes = kValueBytes + column.field.size;
  for (size_t level = address.bound_levels(); level < tables.size(); ++level) {
    bytes *= tables[level]->occurs;
  }
  return bytes;
}

// Roughly the most that an item's extent takes for one record.
uint64_t extent_bytes(const layout::Item& item) {
  uint64_t bytes = 16;
  for (const layout::Item* table = item.uneven_table; table != nullptr;
       table = table->parent->occurs_item) {
    bytes *= table->occurs;
  }
  return bytes;
}

}  // namespace

size_t rows_per_batch(const table::Table& table, const std::vector<size_t>& columns) {
  constexpr uint64_t kBudget = 2 << 20;
  const auto is_errors = [&](size_t i) {
    return table.columns()[i].origin.metadata == MetadataColumn::Errors;
  };
  const bool reads_all = table.options().on_error == OnError::Skip ||
                         std::any_of(columns.begin(), columns.end(), is_errors);

  uint64_t bytes = 1;
  for (const layout::Item* item : table.layout().elastic_tables()) bytes += extent_bytes(*item);
  for (const size_t index : columns) bytes += bytes_per_row(table, table.columns()[index]);
  for (const table::Column& column : table.columns())
    bytes += reads_all ? bytes_per_row(table, column) : 0;
  return std::clamp<uint64_t>(kBudget / bytes, 1, records::kMaxBatchRecords);
}

void RecordLoader::open(OpenInput opened) {
  input_ = std::move(opened);
  batch_ = nullptr;
  file_.reset();
}

std::optional<Rows> RecordLoader::load() {
  check_interrupts();
  if (batch_ == nullptr || batch_used_ == batch_->size()) {
    batch_ = input_.reader->next();
    batch_used_ = 0;
    if (batch_ == nullptr) return std::nullopt;
  }

  records::Batch part = *batch_;
  const size_t count = std::min(most_records_, batch_->size() - batch_used_);
  part.starts = part.starts.subspan(batch_used_, count);
  part.lengths = part.lengths.subspan(batch_used_, count);
  if (!part.offsets.empty()) part.offsets = part.offsets.subspan(batch_used_, count);
  part.first_number = part.first_number + batch_used_;
  part.opens_file = part.opens_file && batch_used_ == 0;
  batch_used_ += count;
  part.closes_file = part.closes_file && batch_used_ == batch_->size();

  const std::string_view file =
      input_.file_names.empty() ? std::string_view() : input_.file_names[part.file];
  context_.load(part, file, file_ != part.file);
  file_ = part.file;
  return part.is_context ? Rows() : context_.frame.rows();
}

RowSource::RowSource(ScanContext& context, ScanCounters& counters, size_t most_rows)
    : context_(context),
      frame_(context.frame),
      counters_(counters),
      most_rows_(most_rows),
      on_error_(context.table.options().on_error),
      loader_(context, most_rows),
      record_filter_(frame_, {&context.table.layout().root()}) {
  if (on_error_ == OnError::Skip) auditor_.emplace(context, most_rows);
  if (context.table.is_unnested()) unnester_.emplace(frame_);
}

void RowSource::open(OpenInput opened) {
  loader_.open(std::move(opened));
  pending_.reset();
  if (unnester_) unnester_->expansion.start({}, {});
}

std::optional<Rows> RowSource::next() {
  if (unnester_) {
    check_interrupts();
    const Rows elements = unnester_->expansion.next(most_rows_);
    if (!elements.empty()) return select(elements, unnester_->filter, elements_);
  }
  if (pending_) throw ValueError(*pending_);

  const std::optional<Rows> loaded = loader_.load();
  if (!loaded || loaded->empty()) return loaded;
  counters_.records_read += loaded->size();
  const Rows wanted = select(check_parents(*loaded), record_filter_, records_);
  const Rows records = auditor_ ? drop_bad_records(wanted) : check_records(wanted);
  if (!unnester_) return records;
  start_unnesting(records);
  return Rows();
}

Rows RowSource::select(const Rows& rows, LayoutFilter& filter, RowBuffer& buffer) {
  if (filter.keeps_all()) return rows;
  const std::span<const Verdict> verdicts = filter.judge(rows);
  mask_.resize(rows.size());
  uint8_t* mask = mask_.data();
  size_t unknown = 0;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    mask[i] = verdicts[i] == Verdict::Row;
    unknown += verdicts[i] == Verdict::Unknown;
  }
  if (unknown == 0 || on_error_ != OnError::Stop) {
    counters_.records_rejected += unknown;
    return buffer.keep(rows, mask_);
  }

  const auto first =
      std::find(verdicts.begin(), verdicts.end(), Verdict::Unknown) - verdicts.begin();
  if (unnester_) unnester_->expansion.start({}, {});
  return buffer.keep(stop_at(rows, first, filter.describe_unknown(rows.records[first])), mask_);
}

// Their fields are columns too, although the records themselves are no rows.
Rows RowSource::check_parents(const Rows& records) {
  if (context_.parents.empty() || !frame_.has_bad_records()) return records;
  for (size_t record = 0; record < records.size(); ++record) {
    if (!context_.is_bad_parent(record)) continue;
    if (on_error_ == OnError::Stop)
      return stop_at(records, record, frame_.describe_bad_record(record));
    ++(on_error_ == OnError::Skip ? counters_.records_rejected : counters_.values_nulled);
  }
  return records;
}

Rows RowSource::check_records(const Rows& records) {
  if (!frame_.has_bad_records()) return records;
  for (size_t i = 0; i < records.size(); ++i) {
    const uint32_t record = records.records[i];
    if (!frame_.is_bad_record(record)) continue;
    if (on_error_ == OnError::Stop) return stop_at(records, i, frame_.describe_bad_record(record));
    frame_.blank_out(record);
    ++counters_.values_nulled;
  }
  return records;
}

Rows RowSource::drop_bad_records(const Rows& records) {
  if (records.empty()) return records;
  const Rows clean = records_.keep(records, auditor_->audit(records));
  counters_.records_rejected += records.size() - clean.size();
  return clean;
}

void RowSource::start_unnesting(const Rows& records) {
  Expansion& expansion = unnester_->expansion;
  expansion.start(records, {});
  for (size_t i = 0; i < records.size(); ++i) {
    if (!is_fault(expansion.status(i))) continue;
    if (!unnester_->is_checked) {
      ++counters_.view_values;
    } else if (on_error_ != OnError::Stop) {
      ++counters_.records_rejected;
    } else {
      return expansion.start(stop_at(records, i, expansion.culprit(i).describe()), {});
    }
  }
}

// Each step sees only the rows before any error so far, so the last error found is the earliest.
Rows RowSource::stop_at(const Rows& rows, size_t row, const BadValue& value) {
  pending_.emplace(value, std::nullopt);
  return rows.part(0, row);
}

}  // namespace cobol_fdw::scan
