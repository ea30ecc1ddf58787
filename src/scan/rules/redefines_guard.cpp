#include "cobol_fdw/scan/rules/redefines_guard.hpp"

namespace cobol_fdw::scan {

RedefinesGuard::RedefinesGuard(RecordBatch& batch, const std::vector<const layout::Item*>& views,
                               const layout::Address& context) {
  for (const layout::Item* view : views) {
    steps_.push_back({{batch, *batch.table().shape().rules_of(*view), context}, view});
  }
}

RedefinesGuard RedefinesGuard::for_records(RecordBatch& batch, const layout::Item& item) {
  const table::Table& table = batch.table();
  return {batch, ruled_views_around(table.shape(), item, 0), {&table.layout().root()}};
}

Mask RedefinesGuard::in_use(const Rows& rows) {
  if (steps_.empty()) return {};
  mask_.assign(rows.size(), 1);
  for (Step& step : steps_) {
    const std::span<const uint32_t> choices = step.choice.choose(rows);
    const layout::Item* const* const views = step.choice.rules().views.data();
    const layout::Item* const view = step.view;
    uint8_t* const mask = mask_.data();
    for (size_t i = 0; i < choices.size(); ++i) mask[i] &= views[choices[i]] == view;
  }
  return mask_;
}

std::vector<const layout::Item*> ruled_views_around(const table::Shape& shape,
                                                    const layout::Item& item, size_t levels) {
  std::vector<const layout::Item*> views;
  for (const layout::Item* at = item.owner; at != nullptr; at = at->parent) {
    if (shape.has_rule(*at) && levels_above(*at) <= levels) views.push_back(at);
  }
  return views;
}

}  // namespace cobol_fdw::scan
