#include "cobol_fdw/scan/scan_context.hpp"

#include "cobol_fdw/scan/fields/occurs_counts.hpp"
#include "cobol_fdw/scan/unusable_options.hpp"

namespace cobol_fdw::scan {

ScanContext::ScanContext(const table::Table& scanned, Host& server, decode::Kernels kernels)
    : table(scanned), host(server), batch(scanned, kernels), parents(batch), reject_limit(batch) {
  refuse_unusable_options(table);
  // Rules and totals are bound now, so that a wrong one is an error whatever the query and the
  // data.
  for (const table::StorageRules& rules : table.shape().rules()) {
    const RuleChooser bound(batch, rules, layout::address_in_rows(*rules.storage->parent));
  }
  for (const table::OptionalGroup& group : table.shape().optional_groups()) {
    make_presence_test(batch, *group.item);
  }
  table.shape().check_parent_names();
  if (table.options().control) const ControlTotals bound(batch, host);
}

void ScanContext::check_control(const InputOptions& input,
                                const std::vector<storage::Object>& files) {
  if (table.options().control) control.emplace(batch, host).start(input, files);
}

void ScanContext::load(const records::Batch& raw, std::string_view file, bool opens_file) {
  batch.load(raw, file);
  if (!parents.empty()) parents.track(opens_file);
  if (control && !raw.is_context) control->add_batch();
}

void ScanContext::finish_batch() {
  reject_limit.finish_batch();
  if (control && !control->breaches.empty()) throw Error(control->breaches.front().error);
}

void ScanContext::finish_input() {
  if (control) control->finish();
  finish_batch();
}

}  // namespace cobol_fdw::scan
