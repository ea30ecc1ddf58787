#include "cobol_fdw/scan/rules/layout_filter.hpp"

#include <algorithm>

namespace cobol_fdw::scan {
namespace {

// The view of a storage that the table's rows must use, if there is one.
const layout::Item* required_view(const table::Shape& shape, const table::StorageRules& rules) {
  for (const layout::Item* view : rules.storage->views) {
    const bool is_needed = shape.is_chosen(*view) || is_within(*shape.row().item, *view);
    if (is_needed && shape.has_rule(*view)) return view;
  }
  return nullptr;
}

class MeetsNoRule final : public CobolCondition {
 public:
  MeetsNoRule(RecordBatch& batch, const table::StorageRules& rules, const layout::Address& context)
      : choice_(batch, rules, context),
        applies_(
            batch,
            ruled_views_around(batch.table().shape(), *rules.storage->parent, context.row_levels),
            context),
        storage_(batch, ref_to_storage(*rules.storage)) {}

  Mask test(const Rows& rows) override {
    const std::span<const uint32_t> choices = choice_.choose(rows);
    const uint32_t none = choice_.rules().rules.size();
    result_.resize(rows.size());
    std::transform(choices.begin(), choices.end(), result_.begin(),
                   [=](uint32_t choice) { return choice == none; });
    if (std::find(result_.begin(), result_.end(), 1) == result_.end()) return result_;

    const Mask applies = applies_.in_use(rows);
    storage_.locate(rows, applies);
    for (size_t i = 0; i < rows.size(); ++i)
      result_[i] &= storage_.status_of(i) == decode::Status::Ok;
    return result_;
  }

 private:
  StorageChoice choice_;
  RedefinesGuard applies_;
  Locator storage_;
  std::vector<uint8_t> result_;
};

}  // namespace

LayoutFilter::LayoutFilter(RecordBatch& batch, const layout::Address& context) : batch_(batch) {
  const table::Shape& shape = batch.table().shape();
  const bool is_for_records = context.row_levels == 0;
  needs_any_rule_ = is_for_records && shape.skips_others() &&
                    std::ranges::none_of(shape.chosen(), [&](const layout::Item* view) {
                      return shape.has_rule(*view);
                    });

  std::vector<const table::StorageRules*> storages;
  for (const table::StorageRules& rules : shape.rules()) {
    const layout::Item* occurs_item = rules.storage->parent->occurs_item;
    if (occurs_item == nullptr ? is_for_records : is_within(*context.item, *occurs_item)) {
      storages.push_back(&rules);
    }
    // An element that meets no rule makes its whole record unknown, unless it is a row itself.
    const bool is_in_rows = occurs_item != nullptr && is_within(*shape.row().item, *occurs_item);
    if (is_in_rows != is_for_records) add_view_test(rules, context);
  }
  // Outer storages go first, so that a record that they pass over is not reported as meeting no
  // rule.
  std::sort(storages.begin(), storages.end(),
            [](const auto* a, const auto* b) { return a->storage->id < b->storage->id; });
  for (const table::StorageRules* rules : storages) add_step(*rules, context);
}

void LayoutFilter::add_step(const table::StorageRules& rules, const layout::Address& context) {
  const table::Shape& shape = batch_.table().shape();
  const layout::Item* required = required_view(shape, rules);
  std::vector<Selection> selections;
  for (const table::ViewRule& rule : rules.rules) {
    const bool is_row = rule.view != nullptr && (required == nullptr || rule.view == required);
    selections.push_back(is_row ? Selection::Row : Selection::PassedOver);
  }
  selections.push_back(required == nullptr    ? Selection::Row
                       : shape.skips_others() ? Selection::PassedOver
                                              : Selection::Unknown);

  const auto is_row = [](Selection selection) { return selection == Selection::Row; };
  if (!needs_any_rule_ && std::ranges::all_of(selections, is_row)) return;
  steps_.push_back(
      {{batch_, rules, context},
       {batch_, ruled_views_around(shape, *rules.storage->parent, context.row_levels), context},
       std::move(selections)});
}

void LayoutFilter::add_view_test(const table::StorageRules& rules, const layout::Address& context) {
  const table::Shape& shape = batch_.table().shape();
  const layout::Item& above = *rules.storage->parent;
  const std::vector<const layout::Item*>& views = rules.storage->views;
  const auto has_rule = [&](const layout::Item* view) { return shape.has_rule(*view); };
  const bool has_other = !rules.rules.back().condition || shape.skips_others();
  const bool is_in_rows = above.occurs_item == nullptr || context.row_levels > 0;
  if (has_other || !std::ranges::all_of(views, has_rule) || !shape.is_checked(above) ||
      shape.is_left_out(above) || (is_in_rows && required_view(shape, rules) != nullptr)) {
    return;
  }
  auto test = std::make_unique<MeetsNoRule>(batch_, rules, layout::address_in_rows(above));
  lacks_view_.push_back(is_in_rows
                            ? std::move(test)
                            : any_element(batch_, {above.occurs_item}, std::move(test), false));
}

std::span<const LayoutFilter::Selection> LayoutFilter::judge(const Rows& rows) {
  selections_.assign(rows.size(), Selection::Row);
  Selection* selections = selections_.data();
  for (Step& step : steps_) {
    const Mask applies = step.applies.in_use(rows);
    const std::span<const uint32_t> choices = step.choice.choose(rows);
    const Selection* by_rule = step.selections.data();
    if (&step == steps_.data() && applies.empty()) {
      for (size_t i = 0; i < choices.size(); ++i) selections[i] = by_rule[choices[i]];
      continue;
    }
    for (size_t i = 0; i < choices.size(); ++i) {
      if (selections[i] == Selection::Row && (applies.empty() || applies[i] != 0)) {
        selections[i] = by_rule[choices[i]];
      }
    }
  }
  for (const auto& test : lacks_view_) {
    const Mask lacks_view = test->test(rows);
    for (size_t i = 0; i < lacks_view.size(); ++i) {
      selections[i] = lacks_view[i] != 0 && selections[i] == Selection::Row ? Selection::Unknown
                                                                            : selections[i];
    }
  }
  if (needs_any_rule_) pass_over_ruleless(rows);
  // A record must not be passed over for what a rule has read in the wrong place.
  const bool has_doubts = rows.levels == 0 && !rows.empty() && batch_.has_bad_records();
  for (size_t i = 0; has_doubts && i < rows.size(); ++i) {
    if (selections[i] == Selection::PassedOver && batch_.may_be_misjudged(rows.records[i]))
      selections[i] = Selection::Unknown;
  }
  return selections_;
}

void LayoutFilter::pass_over_ruleless(const Rows& rows) {
  has_rule_.assign(rows.size(), 0);
  for (Step& step : steps_) {
    const Mask applies = step.applies.in_use(rows);
    const std::span<const uint32_t> choices = step.choice.choose(rows);
    const size_t none = step.selections.size() - 1;
    for (size_t i = 0; i < choices.size(); ++i) {
      if (choices[i] != none && (applies.empty() || applies[i] != 0)) has_rule_[i] = 1;
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (has_rule_[i] == 0) selections_[i] = Selection::PassedOver;
  }
}

BadValue LayoutFilter::describe_unknown(size_t record) const {
  if (batch_.may_be_misjudged(record)) return batch_.describe_bad_record(record);
  return batch_.bad_record(
      record, {ErrorKind::InvalidValue, "record meets no rule", "",
               "Add a rule for its type to the option rules, or end them with SKIP WHEN OTHER. If "
               "no record meets a rule, check the copybook and the option encoding."});
}

}  // namespace cobol_fdw::scan
