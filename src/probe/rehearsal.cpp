#include "cobol_fdw/probe/rehearsal.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/input.hpp"
#include "cobol_fdw/scan/record_batch.hpp"

namespace cobol_fdw::probe {
namespace {

struct Outcome {
  int64_t bad_records = 0;
  std::string complaint;  // about the first bad record, or the error that ended the scan
  bool has_failed = false;
};

Outcome scan_records(const TableOptions& own, const Settings& settings, const storage::Head& head) {
  Outcome outcome;
  try {
    const table::Table table(with_settings(own, settings));
    scan::RecordBatch frame(table, decode::Kernels::Scalar);
    const auto reader = records::open_head_reader(head, scan::framing_of(table));
    while (const records::Batch* batch = reader->next()) {
      frame.load(*batch, std::string_view());
      for (size_t record = 0; record < batch->size(); ++record) {
        if (!frame.is_bad_record(record) || outcome.bad_records++ > 0) continue;
        const decode::Explanation why = frame.describe_bad_record(record).why;
        outcome.complaint = concat(why.problem, ". ", why.hint);
      }
    }
  } catch (const Error& error) {
    outcome.complaint = concat(error.message, ".");
    outcome.has_failed = true;
  }
  return outcome;
}

}  // namespace

void rehearse(Suggestions& rows, const Trial& trial, const storage::Head& head) {
  const Candidate& candidate = trial.candidate;
  const TableOptions& own = candidate.convention->own;
  Settings settings;
  bool is_decided = true;
  for (const Suggestion& row : rows) {
    if (!row.value.empty()) settings.push_back({row.option, row.value});
    is_decided = is_decided && (row.option.empty() || !row.value.empty());
  }
  Outcome outcome = scan_records(own, settings, head);

  const auto helps = [&](const Setting& setting) {
    if (outcome.bad_records == 0) return false;
    settings.push_back(setting);
    const Outcome stated = scan_records(own, settings, head);
    const bool is_better = !stated.has_failed && stated.bad_records < outcome.bad_records;
    if (is_better) outcome = stated;
    if (!is_better) settings.pop_back();
    return is_better;
  };
  for (const Setting& setting : layout_settings(candidate.layout().options())) {
    if ((setting.name != "odo" && setting.name != "varchar") || !helps(setting)) continue;
    // Data outside the fields is the reason for the scan's doubt, so no value is suggested.
    if (trial.evidence[Clue::Leftovers] > 0) {
      rows.push_back({setting.name, "",
                      concat("Cannot tell: the fields fit best under '", setting.value,
                             "', but that leaves data unread in ",
                             count_of(trial.evidence[Clue::Leftovers], "record"), ".")});
      continue;
    }
    rows.push_back({setting.name, setting.value,
                    "The fields fit under this value. It is the default, but the lengths of some "
                    "records leave a scan in doubt until it is set."});
  }
  const bool states_widths = std::ranges::count(rows, "widths", &Suggestion::option) > 0;
  if (candidate.is(RecordFormat::Text) && !states_widths && helps({"widths", "bytes"})) {
    rows.push_back({"widths", "",
                    "Cannot tell: the lines fit both when their multibyte characters are counted "
                    "as 'bytes' and as 'characters'. Ask the sender."});
  }

  if (outcome.has_failed && is_decided) {
    rows.push_back({"", "", concat("A scan would still stop: ", outcome.complaint)});
  } else if (!outcome.has_failed && outcome.bad_records > 0) {
    rows.push_back({"", "",
                    concat("A scan would find ", count_of(outcome.bad_records, "bad record"),
                           " in the sample, the first of them: ", outcome.complaint)});
  }
}

}  // namespace cobol_fdw::probe
