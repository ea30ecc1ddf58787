#include "cobol_fdw/scan/auditor.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::scan {
namespace {

// A source is at fault only in a type other than its own. The errors column cannot list itself.
bool may_hold_bad_value(const Column& column) {
  if (!column.origin.source) return column.is_checked;
  const Source source = *column.origin.source;
  return source != Source::Errors &&
         (column.type.kind != layout::natural_type(source).kind || column.type.precision);
}

bool varies_by_element(const Column& column) {
  return column.origin.source == Source::Layout || column.origin.address.row_levels > 0 ||
         column.options.null_when;
}

std::string advice_on_length(const Table& table, Bytes record) {
  if (table.options().record_format() == RecordFormat::Text) {
    const std::string_view excess = as_text(record.subspan(table.record_length()));
    if (excess.find('\r') != std::string_view::npos) {
      return "If the lines end in a carriage return alone, convert the file's line ends to LF.";
    }
    const std::string& space = decode::CodePage::named(table.options().encoding()).space;
    if (excess.find_first_not_of(space) == std::string_view::npos) {
      return "The line only has spaces added at its end. To allow them, raise the option "
             "record_length.";
    }
  }
  return "Check that the copybook is this file's. If it describes only the start of each record, "
         "raise the option record_length.";
}

}  // namespace

RowAuditor::RowAuditor(Workspace& workspace, const std::function<bool(const Column&)>& covers)
    : frame_(workspace.frame) {
  for (const Column& column : workspace.table.columns()) {
    if (may_hold_bad_value(column) && covers(column)) {
      readers_.push_back(std::make_unique<ColumnReader>(workspace, column));
    }
  }
}

Mask RowAuditor::audit(const Rows& rows) {
  rows_ = rows;
  is_clean_.resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) is_clean_[i] = !frame_.is_too_long(rows.records[i]);
  for (const auto& reader : readers_) {
    reader->read(rows);
    for (const Fault& fault : reader->faults()) is_clean_[fault.row] = 0;
  }
  return is_clean_;
}

void RowAuditor::list(size_t row, const Listener& report) const {
  const uint32_t record = rows_.records[row];
  if (frame_.is_too_long(record)) return report(describe_too_long(frame_, record));

  // Several columns can show the same bytes, or depend on the same counter.
  std::set<BadValue::Identity> reported;
  for (const auto& reader : readers_) {
    for (const Fault& fault : reader->faults_of(row)) {
      check_interrupts();
      const BadValue value = reader->describe(fault);
      if (reported.insert(value.identity()).second) report(value);
    }
  }
}

RecordAuditor::RecordAuditor(Workspace& workspace, size_t most_rows)
    : most_rows_(most_rows),
      of_records_(workspace,
                  [&](const Column& column) {
                    return !workspace.table.is_unnested() || !varies_by_element(column);
                  }),
      of_elements_(workspace, [&](const Column& column) {
        return workspace.table.is_unnested() && varies_by_element(column);
      }) {
  if (workspace.table.is_unnested()) unnester_.emplace(workspace.frame);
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
    if (report) report(expansion.describe(i));
  }

  size_t owner = 0;  // the element's index in `records`
  for (Rows elements; !(elements = expansion.next(most_rows_)).empty();) {
    check_interrupts();
    const auto verdicts = unnester_->filter.judge(elements);
    const Mask is_clean = of_elements_.audit(elements);
    for (size_t i = 0; i < elements.size(); ++i) {
      const bool is_unknown = verdicts[i] == LayoutFilter::Verdict::Unknown;
      const bool is_bad = verdicts[i] == LayoutFilter::Verdict::Row && is_clean[i] == 0;
      if (!is_unknown && !is_bad) continue;
      while (records.records[owner] != elements.records[i]) ++owner;
      is_clean_[owner] = 0;
      if (report && is_unknown) report(unnester_->filter.describe_unknown(elements.records[i]));
      if (report && is_bad) of_elements_.list(i, report);
    }
  }
}

BadValue describe_too_long(const Frame& frame, size_t record) {
  const Table& table = frame.table();
  return frame.bad_record(
      record, {ErrorKind::InvalidValue, "record is too long",
               concat("It has ", count_of(frame.batch().lengths[record], "byte"), ", and ",
                      table.options().records.length ? "record_length is " : "the layout has ",
                      table.record_length(), "."),
               advice_on_length(table, frame.batch().record(record))});
}

}  // namespace cobol_fdw::scan
