#include "cobol_fdw/scan/rules/views.hpp"

#include <algorithm>
#include <cstring>

#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::scan {
namespace {

constexpr int kMemoBits = 10;

size_t memo_index(uint64_t code) {
  return code * decode::kGoldenRatio >> (64 - kMemoBits);
}

}  // namespace

RuleChooser::RuleChooser(RecordBatch& frame, const table::StorageRules& rules,
                         const layout::Address& context)
    : frame_(frame) {
  std::vector<Place> places;
  const ConditionScope scope = rule_scope(
      frame, *rules.storage, layout::address_of(*rules.storage->parent, {}, context), places);
  for (const table::ViewRule& rule : rules.rules) {
    if (rule.condition) conditions_.push_back(make_predicate(*rule.condition, scope));
  }
  for (const Place& place : places) {
    if (place.parent != nullptr) continue;
    reach_ =
        std::max(reach_, layout::offset_of(place.address) + place.displacement + place.field.size);
  }
  const layout::Layout& layout = frame.table().layout();
  const auto looks_beyond_record = [&](const table::ViewRule& rule) {
    return rule.condition && table::looks_beyond_record(layout, *rule.condition);
  };
  if (std::none_of(rules.rules.begin(), rules.rules.end(), looks_beyond_record)) make_memo(places);
}

void RuleChooser::make_memo(const std::vector<Place>& places) {
  const auto start_of = [](const Place& p) { return p.address.item->offset + p.displacement; };
  memo_.offset = UINT32_MAX;
  for (const Place& place : places) {
    const layout::Item& item = *place.address.item;
    if (!has_fixed_place(item)) return;
    memo_.offset = std::min(memo_.offset, start_of(place));
    memo_.end = std::max(memo_.end, start_of(place) + place.field.size);
  }
  if (places.empty() || memo_.end - memo_.offset > sizeof(memo_.mask)) return;
  for (const Place& place : places) {
    std::memset(reinterpret_cast<uint8_t*>(&memo_.mask) + start_of(place) - memo_.offset, 0xFF,
                place.field.size);
  }
  memo_.entries.resize(size_t{1} << kMemoBits);
}

std::span<const uint32_t> RuleChooser::choose(const Rows& rows) {
  const bool has_codes = !memo_.entries.empty() && memo_.end <= frame_.shortest();
  if (has_codes && recall(rows)) return choices_;
  evaluate(rows);
  if (has_codes) remember(rows);
  return choices_;
}

bool RuleChooser::recall(const Rows& rows) {
  choices_.resize(rows.size());
  uint32_t* choices = choices_.data();
  const uint8_t* base = frame_.batch().base + memo_.offset;
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint64_t code =
        decode::load_word<std::endian::native>(base + rows.starts[i]) & memo_.mask;
    const Memo::Entry& entry = memo_.entries[memo_index(code)];
    if (entry.code != code || entry.choice == UINT32_MAX) return false;
    choices[i] = entry.choice;
  }
  return true;
}

void RuleChooser::remember(const Rows& rows) {
  const uint8_t* base = frame_.batch().base + memo_.offset;
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint64_t code =
        decode::load_word<std::endian::native>(base + rows.starts[i]) & memo_.mask;
    memo_.entries[memo_index(code)] = {code, choices_[i]};
  }
}

void RuleChooser::evaluate(const Rows& rows) {
  // Past the last condition is OTHER, if there is one, and otherwise no rule.
  choices_.assign(rows.size(), conditions_.size());
  uint32_t* choices = choices_.data();
  for (uint32_t rule = conditions_.size(); rule-- > 0;) {
    const Mask mask = conditions_[rule]->test(rows);
    for (size_t i = 0; i < mask.size(); ++i) choices[i] = mask[i] != 0 ? rule : choices[i];
  }
}

StorageChoice::StorageChoice(RecordBatch& frame, const table::StorageRules& rules,
                             const layout::Address& context)
    : frame_(&frame), rules_(&rules) {
  if (levels_above(*rules.storage) > 0) {
    in_table_ = std::make_unique<RuleChooser>(frame, rules, context);
  }
}

std::span<const uint32_t> StorageChoice::choose(const Rows& rows) {
  if (in_table_ != nullptr) return in_table_->choose(rows);
  const std::span<const uint32_t> by_record = frame_->choices(*rules_);
  if (frame_->are_all_records(rows)) return by_record;
  choices_.resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) choices_[i] = by_record[rows.records[i]];
  return choices_;
}

RedefinesGuard::RedefinesGuard(RecordBatch& frame, const std::vector<const layout::Item*>& views,
                               const layout::Address& context) {
  for (const layout::Item* view : views) {
    steps_.push_back({{frame, *frame.table().shape().rules_of(*view), context}, view});
  }
}

RedefinesGuard RedefinesGuard::for_records(RecordBatch& frame, const layout::Item& item) {
  const table::Table& table = frame.table();
  return {frame, ruled_views_around(table.shape(), item, 0), {&table.layout().root()}};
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

size_t levels_above(const layout::Item& view) {
  return layout::tables_of(*view.parent).size();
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
