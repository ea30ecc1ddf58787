#include "cobol_fdw/scan/rules/rule_chooser.hpp"

#include <algorithm>

namespace cobol_fdw::scan {

RuleChooser::RuleChooser(RecordBatch& batch, const table::StorageRules& rules,
                         const layout::Address& context)
    : batch_(batch) {
  std::vector<FieldRef> refs;
  const ConditionScope scope = rule_scope(
      batch, *rules.storage, layout::address_of(*rules.storage->parent, {}, context), refs);
  for (const table::ViewRule& rule : rules.rules) {
    if (rule.condition) conditions_.push_back(make_condition(*rule.condition, scope));
  }
  std::vector<FixedBytes> fixed;
  for (const FieldRef& ref : refs) {
    if (ref.parent != nullptr) continue;
    const uint32_t offset = layout::offset_of(ref.address) + ref.displacement;
    reach_ = std::max(reach_, offset + ref.field.size);
    if (has_fixed_place(*ref.address.item)) fixed.push_back({offset, ref.field.size});
  }
  const layout::Layout& layout = batch.table().layout();
  const auto looks_beyond_record = [&](const table::ViewRule& rule) {
    return rule.condition && table::looks_beyond_record(layout, *rule.condition);
  };
  if (fixed.size() < refs.size() || std::ranges::any_of(rules.rules, looks_beyond_record)) return;
  code_ = ShortCode::of(fixed);
  if (code_) memo_ = std::make_unique<decltype(memo_)::element_type>();
}

std::span<const uint32_t> RuleChooser::choose(const Rows& rows) {
  const bool has_codes = code_ && code_->end <= batch_.shortest();
  if (has_codes && recall(rows, *code_)) return choices_;
  evaluate(rows);
  for (size_t i = 0; has_codes && i < rows.size(); ++i) {
    memo_->add(code_->in(batch_.raw().base + rows.starts[i]), choices_[i]);
  }
  return choices_;
}

// Returns whether the memo had the choice for every row.
bool RuleChooser::recall(const Rows& rows, ShortCode short_code) {
  choices_.resize(rows.size());
  uint32_t* choices = choices_.data();
  const uint8_t* base = batch_.raw().base;
  const auto& memo = *memo_;
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint64_t code = short_code.in(base + rows.starts[i]);
    if (!memo.has(code)) return false;
    choices[i] = memo.outcome(code);
  }
  return true;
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

StorageChoice::StorageChoice(RecordBatch& batch, const table::StorageRules& rules,
                             const layout::Address& context)
    : batch_(&batch), rules_(&rules) {
  if (levels_above(*rules.storage) > 0) {
    in_table_ = std::make_unique<RuleChooser>(batch, rules, context);
  }
}

std::span<const uint32_t> StorageChoice::choose(const Rows& rows) {
  if (in_table_ != nullptr) return in_table_->choose(rows);
  const std::span<const uint32_t> by_record = batch_->choices(*rules_);
  if (batch_->are_all_records(rows)) return by_record;
  choices_.resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) choices_[i] = by_record[rows.records[i]];
  return choices_;
}

size_t levels_above(const layout::Item& view) {
  return layout::occurs_items_of(*view.parent).size();
}

}  // namespace cobol_fdw::scan
