#include "cobol_fdw/scan/workspace.hpp"

namespace cobol_fdw::scan {

Workspace::Workspace(const Table& scanned, Host& server, decode::Kernels kernels)
    : table(scanned), host(server), frame(scanned, kernels) {
  // Rules are bound now, so that a wrong one is an error whatever the query and the data.
  for (const layout::StorageRules& rules : table.shape().rules()) {
    const layout::Item& above = *rules.storage->parent;
    const RuleChooser bound(frame, rules, {&above, levels_above(*rules.storage)});
  }
  for (const layout::Item* view : table.shape().parents()) {
    ancestors.push_back(std::make_unique<Ancestor>(frame, *view));
  }
}

void Workspace::load(const records::Batch& batch, std::string_view file, bool opens_file) {
  frame.load(batch, file);
  is_parent.assign(ancestors.empty() ? 0 : batch.size(), 0);
  for (const auto& ancestor : ancestors) {
    if (opens_file) ancestor->forget();
    ancestor->track(is_parent);
  }
}

}  // namespace cobol_fdw::scan
