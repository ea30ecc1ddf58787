#include "cobol_fdw/scan/errors/error_policy.hpp"

#include <algorithm>

namespace cobol_fdw::scan {

ScanCounters& ScanCounters::operator+=(const ScanCounters& other) {
  records_read += other.records_read;
  records_rejected += other.records_rejected;
  values_nulled += other.values_nulled;
  view_values += other.view_values;
  rows_filtered += other.rows_filtered;
  return *this;
}

bool ErrorPolicy::stops_at(Problem problem) const {
  return on_error_ == OnError::Stop && problem != Problem::ExcusedValue;
}

void ErrorPolicy::count(Problem problem, uint64_t times) {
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
