#include "cobol_fdw/scan/stage.hpp"

namespace cobol_fdw::scan {

Stage::Stage(const RecordBatch& frame, ScanCounters& counters, std::vector<ColumnReader*> own,
             const std::vector<ColumnReader*>& again)
    : frame_(&frame), counters_(&counters), readers_(std::move(own)), own_count_(readers_.size()) {
  readers_.insert(readers_.end(), again.begin(), again.end());
}

void Stage::read(const Rows& rows) {
  for (ColumnReader* reader : readers_) reader->read(rows);
  assess(rows);
}

void Stage::assess(const Rows& rows) {
  rows_ = rows;
  is_clean_ = true;
  for (size_t i = 0; i < readers_.size(); ++i) note_troubles(*readers_[i], i < own_count_);
}

bool Stage::stops_at(const Fault& fault) const {
  return !fault.is_excused && frame_->table().options().on_error == OnError::Stop;
}

void Stage::note_troubles(const ColumnReader& reader, bool counts) {
  const table::Column& column = reader.column();
  for (const Fault& fault : reader.faults()) {
    Trouble& trouble = trouble_at(fault.row);
    if (stops_at(fault)) {
      trouble.is_fatal = true;
    } else if (counts) {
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
  counters_->values_nulled += troubles_[row].values_nulled;
  counters_->view_values += troubles_[row].view_values;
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
      frame_->bad_record(rows_.records[row], null_column != nullptr ? null_violation(*null_column)
                                                                    : decode::Explanation());
  value.bytes = {};
  return {value, std::nullopt};
}

std::string Stage::context_of(size_t row) const {
  return frame_->bad_record(rows_.records[row], {}).context();
}

}  // namespace cobol_fdw::scan
