#include "cobol_fdw/scan/errors/check.hpp"

#include <numeric>
#include <utility>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::scan {
namespace {

using Selection = LayoutFilter::Selection;

size_t rows_for_all_columns(const table::Table& table) {
  std::vector<size_t> columns(table.columns().size());
  std::iota(columns.begin(), columns.end(), 0);
  return rows_per_batch(table, columns);
}

// Whether an error comes from a file's own bytes, so that the next file may well be sound.
bool is_about_the_file(const Error& error) {
  return error.kind == ErrorKind::Framing || error.kind == ErrorKind::LimitExceeded;
}

std::string in_one_line(const Error& error) {
  std::vector<std::string> sentences = {error.detail, error.evidence};
  if (!error.context.empty())
    sentences.push_back(concat("Reading stopped at ", error.context, "."));
  std::erase(sentences, "");
  return sentences.empty() ? error.message : concat(error.message, ": ", join(sentences, " "));
}

}  // namespace

TableCheck::TableCheck(const table::Table& table, Host& host, decode::Kernels kernels)
    : most_rows_(rows_for_all_columns(table)),
      context_(table, host, kernels),
      loader_(context_, most_rows_),
      filter_(context_.batch, {&table.layout().root()}),
      auditor_(context_, most_rows_, Constraints::Checked) {}

void TableCheck::open(const InputOptions& input, const storage::Object& file) {
  open(open_input(context_.table, input, {file}));
  context_.check_control(input, {file});
}

void TableCheck::open(OpenInput opened) {
  context_.control.reset();
  loader_.open(std::move(opened));
  in_this_record_.clear();
  is_at_end_ = false;
}

std::optional<Finding> TableCheck::next() {
  while (findings_.empty()) {
    if (record_ < records_.size()) {
      check_record(record_++);
    } else if (is_at_end_) {
      return std::nullopt;
    } else {
      load_batch();
    }
  }
  Finding finding = std::move(findings_.front());
  findings_.pop_front();
  return finding;
}

void TableCheck::load_batch() {
  std::optional<Rows> loaded;
  records_ = {};
  record_ = 0;
  try {
    loaded = loader_.load();
  } catch (const Error& error) {
    if (!is_about_the_file(error)) throw;
    const std::vector<std::string>& names = loader_.opened().file_names;
    findings_.push_back({names.empty() ? "" : names.front(), "", in_one_line(error)});
    is_at_end_ = true;
    return;
  }
  if (!loaded) {
    if (context_.control) context_.control->finish();
    take_breaches(UINT64_MAX);
    is_at_end_ = true;
  } else if (!loaded->empty()) {
    records_ = *loaded;
    selections_ = filter_.judge(records_);
    const Mask audited = auditor_.audit(records_);
    is_clean_.assign(audited.begin(), audited.end());
  }
}

void TableCheck::check_record(size_t record) {
  const Selection selection = selections_[record];
  if (selection == Selection::Unknown) {
    findings_.push_back(Finding::of(filter_.describe_unknown(record)));
  } else if (selection == Selection::PassedOver && context_.is_bad_parent(record)) {
    findings_.push_back(Finding::of(context_.batch.describe_bad_record(record)));
  } else if (selection == Selection::Row && is_clean_[record] == 0) {
    // Auditing a bad record again, alone, gives its values in order.
    in_last_record_ = std::exchange(in_this_record_, {});
    auditor_.audit(records_.part(record, 1), [this](const BadValue& value) { add_once(value); });
  }
  if (context_.control && !context_.control->breaches.empty()) {
    take_breaches(context_.batch.record_number(record).value());
  }
}

void TableCheck::add_once(const BadValue& value) {
  const BadValue::Identity identity = value.identity();
  if (in_this_record_.insert(identity).second && !in_last_record_.contains(identity)) {
    findings_.push_back(Finding::of(value));
  }
}

void TableCheck::take_breaches(uint64_t last_record_number) {
  if (!context_.control) return;
  for (auto& breaches = context_.control->breaches; !breaches.empty(); breaches.pop_front()) {
    Finding& finding = breaches.front().finding;
    if (finding.place && finding.place->record_number > last_record_number) return;
    findings_.push_back(std::move(finding));
  }
}

}  // namespace cobol_fdw::scan
