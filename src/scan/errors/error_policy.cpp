#include "cobol_fdw/scan/errors/error_policy.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::scan {

ScanCounters& ScanCounters::operator+=(const ScanCounters& other) {
  records_read += other.records_read;
  records_rejected += other.records_rejected;
  values_nulled += other.values_nulled;
  view_values += other.view_values;
  rows_filtered += other.rows_filtered;
  return *this;
}

RejectLimit::RejectLimit(const RecordBatch& batch) : batch_(batch) {
  const TableOptions& options = batch.table().options();
  if (options.on_error != OnError::Stop) limit_ = options.reject_limit;
}

void RejectLimit::restart() {
  earlier_ = noted_ = 0;
  is_noted_.clear();
}

void RejectLimit::note(size_t record) {
  if (!limit_) return;
  is_noted_.resize(batch_.size());
  noted_ += std::exchange(is_noted_[record], 1) == 0;
}

void RejectLimit::check_through(size_t record) const {
  if (!limit_ || noted_ == 0 || earlier_ + noted_ <= *limit_) return;
  uint64_t count = earlier_;
  for (size_t at = 0; at <= record; ++at) {
    if (is_noted_[at] == 0 || ++count <= *limit_) continue;
    Error error = Error(ErrorKind::InvalidValue,
                        concat("more records have bad values than the reject_limit of ", *limit_))
                      .with_hint("The function cobol_check lists the bad values.");
    error.context = batch_.bad_record(at, {}).context();
    throw Error(std::move(error));
  }
}

void RejectLimit::finish_batch() {
  if (noted_ == 0) return;
  if (add_to_shared) earlier_ = add_to_shared(noted_) - noted_;
  check_through(is_noted_.size() - 1);
  earlier_ += std::exchange(noted_, 0);
  is_noted_.clear();
}

bool ErrorPolicy::stops_at(Problem problem) const {
  return on_error_ == OnError::Stop && problem != Problem::ExcusedValue;
}

void ErrorPolicy::count(Problem problem, size_t record, uint64_t times) {
  if (problem != Problem::ExcusedValue && times > 0) limit_->note(record);
  if (problem == Problem::ExcusedValue) {
    counters_->view_values += times;
  } else if (problem == Problem::NoRow ||
             (problem == Problem::BadRecord && on_error_ == OnError::Skip)) {
    counters_->records_rejected += times;
  } else {
    counters_->values_nulled += times;
  }
}

bool ErrorPolicy::skips_bad_records(const table::Table& table) {
  return table.options().on_error == OnError::Skip;
}

bool ErrorPolicy::checks_every_column(const table::Table& table, std::span<const size_t> columns) {
  return skips_bad_records(table) || std::ranges::any_of(columns, [&](size_t i) {
           return table.columns()[i].origin.metadata == MetadataColumn::Errors;
         });
}

}  // namespace cobol_fdw::scan
