#include "cobol_fdw/pg/exec/reporting.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/guard.hpp"

namespace cobol_fdw::pg {
namespace {

// The scan that last started the backend's progress report.
const Progress* reporter = nullptr;

bool is_report_free() {
  return MyBEEntry != nullptr && MyBEEntry->st_progress_command == PROGRESS_COMMAND_INVALID;
}

}  // namespace

void report_tolerated_faults(const std::string& table, const scan::ScanCounters& counters) {
  std::vector<std::string> outcomes;
  if (const uint64_t values = counters.values_nulled + counters.view_values; values > 0) {
    outcomes.push_back(concat("read ", count_of(values, "invalid value"), " as NULL"));
  }
  if (counters.records_rejected > 0) {
    outcomes.push_back(concat("skipped ", count_of(counters.records_rejected, "invalid record")));
  }
  if (outcomes.empty()) return;

  std::vector<std::string> hints;
  if (counters.values_nulled + counters.records_rejected > 0) {
    hints.emplace_back("The function cobol_check lists the bad values.");
  }
  if (counters.view_values > 0) {
    hints.emplace_back(
        "A view without a rule is read in every record; the option rules says when it is in use.");
  }
  send_notice(concat("scan of foreign table ", quote(table), " ", join(outcomes, " and ")), "",
              join(hints, " "));
}

Progress::Progress(Oid relation, bool is_program, uint64_t total_bytes)
    : relation_(relation), is_program_(is_program), total_bytes_(total_bytes) {
  if (!is_report_free() || IsParallelWorker()) return;
  reporter = this;
  show();
}

void Progress::show() const {
  pgstat_progress_start_command(PROGRESS_COMMAND_COPY, relation_);
  const int fields[] = {PROGRESS_COPY_COMMAND, PROGRESS_COPY_TYPE, PROGRESS_COPY_BYTES_TOTAL};
  const int64 values[] = {PROGRESS_COPY_COMMAND_FROM,
                          is_program_ ? PROGRESS_COPY_TYPE_PROGRAM : PROGRESS_COPY_TYPE_FILE,
                          static_cast<int64>(total_bytes_)};
  pgstat_progress_update_multi_param(lengthof(fields), fields, values);
}

Progress::~Progress() {
  if (is_shown()) pgstat_progress_end_command();
  if (reporter == this) reporter = nullptr;
}

// Another command can take the report over while this scan's cursor is idle.
bool Progress::is_shown() const {
  return reporter == this && MyBEEntry != nullptr &&
         MyBEEntry->st_progress_command == PROGRESS_COMMAND_COPY &&
         MyBEEntry->st_progress_command_target == relation_;
}

void Progress::update(uint64_t bytes, uint64_t records) const {
  // The rollback of any subtransaction ends the report.
  if (reporter == this && is_report_free()) show();
  if (!is_shown()) return;
  const int fields[] = {PROGRESS_COPY_BYTES_PROCESSED, PROGRESS_COPY_TUPLES_PROCESSED};
  const int64 values[] = {static_cast<int64>(bytes), static_cast<int64>(records)};
  pgstat_progress_update_multi_param(lengthof(fields), fields, values);
}

DescriptorReservation::DescriptorReservation() {
  if (call_server(AcquireExternalFD)) return;
  throw Error(ErrorKind::LimitExceeded, "too many scans of files are open at once")
      .with_hint("Close some cursors, or raise max_files_per_process.");
}

}  // namespace cobol_fdw::pg
