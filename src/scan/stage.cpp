#include "cobol_fdw/scan/stage.hpp"

#include <cassert>

namespace cobol_fdw::scan {

Stage::Stage(ScanContext& context, ScanCounters& counters, std::vector<ColumnReader*> new_columns,
             const std::vector<ColumnReader*>& reread_columns)
    : batch_(&context.batch),
      policy_(context.table, counters, context.reject_limit),
      readers_(std::move(new_columns)),
      new_count_(readers_.size()) {
  readers_.insert(readers_.end(), reread_columns.begin(), reread_columns.end());
}

void Stage::read(const Rows& rows) {
  for (ColumnReader* reader : readers_) reader->read(rows);
  assess(rows);
}

void Stage::assess(const Rows& rows) {
  assert(batch_->holds(rows));
  rows_ = rows;
  is_clean_ = true;
  for (size_t i = 0; i < readers_.size(); ++i) note_troubles(*readers_[i], i < new_count_);
  // A row without a bad value of its own may still come after one too many.
  if (policy_.limit().has_notes() && !rows.empty()) trouble_at(0);
}

void Stage::note_troubles(const ColumnReader& reader, bool is_new) {
  const table::Column& column = reader.column();
  for (const Fault& fault : reader.faults()) {
    Trouble& trouble = trouble_at(fault.row);
    if (stops_at(fault)) {
      trouble.is_fatal = true;
    } else if (is_new) {
      ++(fault.is_excused ? trouble.view_values : trouble.values_nulled);
    }
  }
  if (!column.not_null || (!column.is_array && reader.values().all_ok)) return;
  for (size_t row = 0; row < rows_.size(); ++row) {
    if (reader.is_null(row)) trouble_at(row).is_fatal = true;
  }
}

Stage::Trouble& Stage::trouble_at(size_t row) {
  if (is_clean_) troubles_.assign(rows_.size(), {});
  is_clean_ = false;
  return troubles_[row];
}

void Stage::settle(size_t row) {
  if (troubles_[row].is_fatal) throw error_at(row);
  policy_.count(Problem::BadValue, rows_.records[row], troubles_[row].values_nulled);
  policy_.count(Problem::ExcusedValue, rows_.records[row], troubles_[row].view_values);
}

void Stage::settle_in_turn(size_t row) {
  settle(row);
  policy_.limit().check_through(rows_.records[row]);
}

size_t Stage::reach_all() {
  for (size_t row = 0; !is_clean_ && row < rows_.size(); ++row) {
    if (troubles_[row].is_fatal) return row;
    settle(row);
  }
  return rows_.size();
}

ValueError Stage::error_at(size_t row) const {
  const table::Column* null_column = nullptr;
  for (const ColumnReader* reader : readers_) {
    for (const Fault& fault : reader->faults_of(row)) {
      if (stops_at(fault)) return {reader->describe(fault), reader->column().index};
    }
    if (null_column == nullptr && reader->column().not_null && reader->is_null(row)) {
      null_column = &reader->column();
    }
  }
  BadValue value =
      batch_->bad_record(rows_.records[row], null_column != nullptr ? null_violation(*null_column)
                                                                    : decode::Explanation());
  value.bytes = {};
  return {value, std::nullopt};
}

std::string Stage::context_of(size_t row) const {
  return batch_->bad_record(rows_.records[row], {}).context();
}

}  // namespace cobol_fdw::scan
