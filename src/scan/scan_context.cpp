#include "cobol_fdw/scan/scan_context.hpp"

#include <algorithm>

#include "cobol_fdw/scan/fields/occurs_counts.hpp"

namespace cobol_fdw::scan {
namespace {

void check_varchar_option(const table::Table& table) {
  const auto& items = table.layout().items();
  const auto is_varchar = [](const layout::Item& item) { return item.length_prefix != nullptr; };
  if (!table.options().own.contains("varchar") || std::ranges::any_of(items, is_varchar)) return;
  throw Error(ErrorKind::OptionValue, R"(option "varchar" is set, but the copybook has no VARCHAR)")
      .with_detail("A VARCHAR is a group of two items at level 49: a binary halfword and a text.");
}

}  // namespace

ScanContext::ScanContext(const table::Table& scanned, Host& server, decode::Kernels kernels)
    : table(scanned), host(server), batch(scanned, kernels), parents(batch) {
  decode::check_own_options(table.options());
  check_varchar_option(table);
  // Rules are bound now, so that a wrong one is an error whatever the query and the data.
  for (const table::StorageRules& rules : table.shape().rules()) {
    const RuleChooser bound(batch, rules, layout::address_in_rows(*rules.storage->parent));
  }
  for (const table::OptionalGroup& group : table.shape().optional_groups()) {
    make_presence_test(batch, *group.item);
  }
  table.shape().check_parent_names();
}

void ScanContext::load(const records::Batch& raw, std::string_view file, bool opens_file) {
  batch.load(raw, file);
  if (!parents.empty()) parents.track(opens_file);
}

}  // namespace cobol_fdw::scan
