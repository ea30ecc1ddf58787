#include "cobol_fdw/scan/errors/check.hpp"

#include <numeric>
#include <set>
#include <utility>

#include "cobol_fdw/scan/row_producer.hpp"

namespace cobol_fdw::scan {
namespace {

// Passes on each bad value once, although a parent's shows in all of the records beneath it.
class Deduplicator {
 public:
  explicit Deduplicator(const Listener& report) : report_(report) {}

  void start_record(std::string_view file) {
    previous_ = std::exchange(current_, {});
    if (file != file_) previous_.clear();
    file_ = file;
  }

  void add(const BadValue& value) {
    if (current_.insert(value.identity()).second && !previous_.contains(value.identity())) {
      report_(value);
    }
  }

 private:
  const Listener& report_;
  std::string_view file_;
  std::set<BadValue::Identity> previous_;
  std::set<BadValue::Identity> current_;
};

}  // namespace

void check_table(const table::Table& table, Host& host, decode::Kernels kernels, OpenInput opened,
                 const Listener& report) {
  std::vector<size_t> columns(table.columns().size());
  std::iota(columns.begin(), columns.end(), 0);
  const size_t most_rows = rows_per_batch(table, columns);

  ScanContext context(table, host, kernels);
  RecordLoader loader(context, most_rows);
  LayoutFilter filter(context.batch, {&table.layout().root()});
  RecordAuditor auditor(context, most_rows, Constraints::Checked);
  Deduplicator once(report);

  loader.open(std::move(opened));
  while (const std::optional<Rows> records = loader.load()) {
    if (records->empty()) continue;
    const auto selections = filter.judge(*records);
    const Mask audited = auditor.audit(*records);
    const std::vector<uint8_t> is_clean(audited.begin(), audited.end());

    // Auditing a bad record again, alone, gives its values in order.
    for (size_t i = 0; i < records->size(); ++i) {
      if (selections[i] == LayoutFilter::Selection::Unknown) report(filter.describe_unknown(i));
      if (selections[i] == LayoutFilter::Selection::PassedOver && context.is_bad_parent(i)) {
        report(context.batch.describe_bad_record(i));
      }
      if (selections[i] != LayoutFilter::Selection::Row || is_clean[i] != 0) continue;
      once.start_record(context.batch.file(i));
      auditor.audit(records->part(i, 1), [&](const BadValue& value) { once.add(value); });
    }
  }
}

}  // namespace cobol_fdw::scan
