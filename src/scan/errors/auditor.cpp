#include "cobol_fdw/scan/errors/auditor.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::scan {
namespace {

// A metadata column can have a bad value only if it was given another type than its own.
bool always_suits(const table::Column& column) {
  const std::optional<MetadataColumn> metadata = column.origin.metadata;
  return metadata && !column.is_json && column.type.kind == layout::natural_type(*metadata).kind &&
         !column.type.precision;
}

bool is_unexcused(const Fault& fault) {
  return !fault.is_excused;
}

bool varies_by_element(const table::Column& column) {
  return column.origin.metadata == MetadataColumn::Layout || column.origin.address.row_levels > 0 ||
         column.options.null_when;
}

}  // namespace

RowAuditor::RowAuditor(ScanContext& context, Constraints constraints,
                       const std::function<bool(const table::Column&)>& covers)
    : context_(context), constraints_(constraints) {
  const bool takes_all = constraints == Constraints::Checked;
  for (const table::Column& column : context.table.columns()) {
    // The errors column cannot list itself.
    if (column.origin.metadata == MetadataColumn::Errors || !covers(column)) continue;
    if (always_suits(column) && !takes_all) continue;
    auto reader = std::make_unique<ColumnReader>(context, column);
    if (!takes_all) reader->want_only_faults();
    if (takes_all || reader->may_be_at_fault()) columns_.push_back({std::move(reader)});
  }
}

Mask RowAuditor::audit(const Rows& rows) {
  RecordBatch& batch = context_.batch;
  rows_ = rows;
  is_clean_.assign(rows.size(), 1);
  const bool has_bad_records = !rows.empty() && batch.has_bad_records();
  for (size_t i = 0; has_bad_records && i < rows.size(); ++i) {
    is_clean_[i] = !batch.is_bad_record(rows.records[i]);
  }
  for (Audited& column : columns_) {
    column.reader->read(rows);
    for (const Fault& fault : column.reader->faults()) is_clean_[fault.row] &= fault.is_excused;
    if (constraints_ == Constraints::Checked) find_violations(column);
    for (const Violation& violation : column.violations) is_clean_[violation.row] = 0;
  }
  return is_clean_;
}

void RowAuditor::find_violations(Audited& column) {
  const ColumnReader& reader = *column.reader;
  std::vector<Violation>& violations = column.violations;
  violations = context_.host.check_domain(reader, rows_.size());
  for (uint32_t row = 0; reader.column().not_null && row < rows_.size(); ++row) {
    if (reader.is_null(row)) violations.push_back({row, null_violation(reader.column())});
  }
  // A bad value is reported as itself, and not as the NULL that would stand for it.
  std::erase_if(violations, [&](const Violation& violation) {
    return std::ranges::any_of(reader.faults_of(violation.row), is_unexcused);
  });
  std::ranges::stable_sort(violations, {}, &Violation::row);
}

void RowAuditor::list(size_t row, const Listener& report) const {
  RecordBatch& batch = context_.batch;
  const uint32_t record = rows_.records[row];
  if (batch.is_bad_record(record)) return report(batch.describe_bad_record(record));

  // Several columns can show the same bytes, or depend on the same counter.
  std::set<BadValue::Identity> reported;
  const auto report_once = [&](const BadValue& value) {
    check_interrupts();
    if (reported.insert(value.identity()).second) report(value);
  };
  for (const auto& [reader, violations] : columns_) {
    for (const Fault& fault : reader->faults_of(row)) {
      if (!fault.is_excused) report_once(reader->describe(fault));
    }
    for (auto found = std::ranges::lower_bound(violations, row, {}, &Violation::row);
         found != violations.end() && found->row == row; ++found) {
      report_once(reader->blame(rows_, row, found->why));
    }
  }
}

RecordAuditor::RecordAuditor(ScanContext& context, size_t most_rows, Constraints constraints)
    : most_rows_(most_rows),
      of_records_(context, constraints,
                  [&](const table::Column& column) {
                    return !context.table.is_unnested() || !varies_by_element(column);
                  }),
      of_elements_(context, constraints, [&](const table::Column& column) {
        return context.table.is_unnested() && varies_by_element(column);
      }) {
  if (context.table.is_unnested()) unnester_.emplace(context.batch);
}

Mask RecordAuditor::audit(const Rows& records, const Listener& report) {
  const Mask is_clean = of_records_.audit(records);
  for (size_t i = 0; report && i < records.size(); ++i) {
    if (is_clean[i] == 0) of_records_.list(i, report);
  }
  if (!unnester_) return is_clean;

  is_clean_.assign(is_clean.begin(), is_clean.end());
  audit_elements(records, report);
  return is_clean_;
}

void RecordAuditor::audit_elements(const Rows& records, const Listener& report) {
  Expansion& expansion = unnester_->expansion;
  expansion.start(records, {});
  for (size_t i = 0; unnester_->is_checked && i < records.size(); ++i) {
    if (!is_fault(expansion.status(i))) continue;
    is_clean_[i] = 0;
    if (report) report(expansion.bad_counter(i).describe());
  }

  size_t owner = 0;  // the element's index in `records`
  for (Rows elements; !(elements = expansion.next(most_rows_)).empty();) {
    check_interrupts();
    const auto selections = unnester_->filter.judge(elements);
    const Mask is_clean = of_elements_.audit(elements);
    for (size_t i = 0; i < elements.size(); ++i) {
      const bool is_unknown = selections[i] == LayoutFilter::Selection::Unknown;
      const bool is_bad = selections[i] == LayoutFilter::Selection::Row && is_clean[i] == 0;
      if (!is_unknown && !is_bad) continue;
      while (records.records[owner] != elements.records[i]) ++owner;
      is_clean_[owner] = 0;
      if (report && is_unknown) report(unnester_->filter.describe_unknown(elements.records[i]));
      if (report && is_bad) of_elements_.list(i, report);
    }
  }
}

}  // namespace cobol_fdw::scan
