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
  MeetsNoRule(RecordBatch& frame, const table::StorageRules& rules, const layout::Address& context)
      : choice_(frame, rules, context),
        applies_(
            frame,
            ruled_views_around(frame.table().shape(), *rules.storage->parent, context.row_levels),
            context),
        storage_(frame, place_of_storage(*rules.storage)) {}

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

LayoutFilter::LayoutFilter(RecordBatch& frame, const layout::Address& context) : frame_(frame) {
  const table::Shape& shape = frame.table().shape();
  const bool is_for_records = context.row_levels == 0;
  needs_any_rule_ = is_for_records && shape.skips_others() &&
                    std::none_of(shape.chosen().begin(), shape.chosen().end(),
                                 [&](const layout::Item* view) { return shape.has_rule(*view); });

  std::vector<const table::StorageRules*> storages;
  for (const table::StorageRules& rules : shape.rules()) {
    const layout::Item* table = rules.storage->parent->occurs_item;
    if (table == nullptr ? is_for_records : is_within(*context.item, *table)) {
      storages.push_back(&rules);
    }
    // The elements of a table that is not unnested speak for their record.
    const bool is_in_rows = table != nullptr && is_within(*shape.row().item, *table);
    if (is_in_rows != is_for_records) add_view_test(rules, context);
  }
  // A record that an outer storage passes over is not unknown to an inner one.
  std::sort(storages.begin(), storages.end(),
            [](const auto* a, const auto* b) { return a->storage->id < b->storage->id; });
  for (const table::StorageRules* rules : storages) add_step(*rules, context);
}

void LayoutFilter::add_step(const table::StorageRules& rules, const layout::Address& context) {
  const table::Shape& shape = frame_.table().shape();
  const layout::Item* required = required_view(shape, rules);
  std::vector<Verdict> verdicts;
  for (const table::ViewRule& rule : rules.rules) {
    const bool is_row = rule.view != nullptr && (required == nullptr || rule.view == required);
    verdicts.push_back(is_row ? Verdict::Row : Verdict::PassedOver);
  }
  verdicts.push_back(required == nullptr    ? Verdict::Row
                     : shape.skips_others() ? Verdict::PassedOver
                                            : Verdict::Unknown);

  const auto is_row = [](Verdict verdict) { return verdict == Verdict::Row; };
  if (!needs_any_rule_ && std::all_of(verdicts.begin(), verdicts.end(), is_row)) return;
  steps_.push_back(
      {{frame_, rules, context},
       {frame_, ruled_views_around(shape, *rules.storage->parent, context.row_levels), context},
       std::move(verdicts)});
}

void LayoutFilter::add_view_test(const table::StorageRules& rules, const layout::Address& context) {
  const table::Shape& shape = frame_.table().shape();
  const layout::Item& above = *rules.storage->parent;
  const std::vector<const layout::Item*>& views = rules.storage->views;
  const auto has_rule = [&](const layout::Item* view) { return shape.has_rule(*view); };
  const bool has_other = !rules.rules.back().condition || shape.skips_others();
  const bool is_in_rows = above.occurs_item == nullptr || context.row_levels > 0;
  if (has_other || !std::all_of(views.begin(), views.end(), has_rule) || !shape.is_checked(above) ||
      shape.is_left_out(above) || (is_in_rows && required_view(shape, rules) != nullptr)) {
    return;
  }
  auto test = std::make_unique<MeetsNoRule>(frame_, rules, layout::address_in_rows(above));
  lacks_view_.push_back(is_in_rows
                            ? std::move(test)
                            : any_element(frame_, {above.occurs_item}, std::move(test), false));
}

std::span<const LayoutFilter::Verdict> LayoutFilter::judge(const Rows& rows) {
  verdicts_.assign(rows.size(), Verdict::Row);
  Verdict* verdicts = verdicts_.data();
  for (Step& step : steps_) {
    const Mask applies = step.applies.in_use(rows);
    const std::span<const uint32_t> choices = step.choice.choose(rows);
    const Verdict* by_rule = step.verdicts.data();
    if (&step == steps_.data() && applies.empty()) {
      for (size_t i = 0; i < choices.size(); ++i) verdicts[i] = by_rule[choices[i]];
      continue;
    }
    for (size_t i = 0; i < choices.size(); ++i) {
      if (verdicts[i] == Verdict::Row && (applies.empty() || applies[i] != 0)) {
        verdicts[i] = by_rule[choices[i]];
      }
    }
  }
  for (const auto& test : lacks_view_) {
    const Mask lacks_view = test->test(rows);
    for (size_t i = 0; i < lacks_view.size(); ++i) {
      verdicts[i] =
          lacks_view[i] != 0 && verdicts[i] == Verdict::Row ? Verdict::Unknown : verdicts[i];
    }
  }
  if (needs_any_rule_) pass_over_ruleless(rows);
  // A record must not be passed over for what a rule has read in the wrong place.
  const bool has_doubts = rows.levels == 0 && !rows.empty() && frame_.has_bad_records();
  for (size_t i = 0; has_doubts && i < rows.size(); ++i) {
    if (verdicts[i] == Verdict::PassedOver && frame_.may_be_misjudged(rows.records[i]))
      verdicts[i] = Verdict::Unknown;
  }
  return verdicts_;
}

void LayoutFilter::pass_over_ruleless(const Rows& rows) {
  has_rule_.assign(rows.size(), 0);
  for (Step& step : steps_) {
    const Mask applies = step.applies.in_use(rows);
    const std::span<const uint32_t> choices = step.choice.choose(rows);
    const size_t none = step.verdicts.size() - 1;
    for (size_t i = 0; i < choices.size(); ++i) {
      if (choices[i] != none && (applies.empty() || applies[i] != 0)) has_rule_[i] = 1;
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (has_rule_[i] == 0) verdicts_[i] = Verdict::PassedOver;
  }
}

BadValue LayoutFilter::describe_unknown(size_t record) const {
  if (frame_.may_be_misjudged(record)) return frame_.describe_bad_record(record);
  return frame_.bad_record(
      record, {ErrorKind::InvalidValue, "record meets no rule", "",
               "Add a rule for its type to the option rules, or end them with SKIP WHEN OTHER. If "
               "no record meets a rule, check the copybook and the option encoding."});
}

}  // namespace cobol_fdw::scan
