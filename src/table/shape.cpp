#include "cobol_fdw/table/shape.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/levels.hpp"

namespace cobol_fdw::table {
namespace {

using layout::Item;
using layout::Layout;
using layout::Role;

bool is_view(const Item& item) {
  return item.has_alternatives() || item.parent->parent == nullptr;
}

void check_is_view(const Item& item, std::string_view option) {
  if (is_view(item)) return;
  throw unsuitable(option, item, "is not a view")
      .with_hint("A view is an 01, or an item that redefines another or is redefined.");
}

bool is_plain_text(const Item* item) {
  return item->role == Role::Elementary && item->field.is_text();
}

// Such text is only another look at the same value, which is always there.
bool is_redefined_only_as_text(const Item& item) {
  return item.storage == &item && item.role == Role::Elementary &&
         std::all_of(item.views.begin() + 1, item.views.end(), is_plain_text);
}

}  // namespace

Error unsuitable(std::string_view option, const Item& item, std::string_view what) {
  return {ErrorKind::OptionValue,
          concat("option ", quote(option), " names ", quote(item.name()), ", which ", what)};
}

const Item& resolve_option(const Layout& layout, const copybook::Reference& reference,
                           std::string_view option) {
  const Item& item = layout.resolve(reference, concat("option ", quote(option)));
  if (is_alias(*item.entry)) throw unsuitable(option, item, "has no storage of its own");
  if (!reference.subscripts.empty() || reference.substring) {
    throw unsuitable(option, item, "takes no subscripts here");
  }
  return item;
}

const Item& resolve_option(const Layout& layout, const std::string& value,
                           std::string_view option) {
  return resolve_option(layout, copybook::parse_reference(value, option), option);
}

Shape::Shape(const Layout& layout, const ShapeOptions& options)
    : layout_(&layout), row_{&layout.root()}, marks_(layout.items().size()) {
  if (options.rules) add_rules(*options.rules);
  for (const Item* table : layout.elastic_tables()) {
    if (table->may_be_optional() && table->is_variable() && !is_optional(*table)) {
      layout.check_counter(*table);
    }
  }
  for (const std::string& name : options.layouts) choose(resolve_option(layout, name, "layout"));
  const std::vector<const Item*> fields_read = note_special_names();
  if (!options.parents.empty()) {
    // The option was split at its commas, which a tree has inside parentheses too.
    list_parents(join(options.parents, ", "));
    track_parents(fields_read);
  }
  leave_out_alternatives();
  if (options.unnest) unnest(resolve_option(layout, *options.unnest, "unnest"));
}

void Shape::add_rules(const std::string& text) {
  std::vector<ViewRule> parsed;
  const Item* storage = nullptr;  // a SKIP goes with the view before it, or else with the first
  for (copybook::Rule& rule : copybook::parse_rules(text)) {
    const Item* view = rule.view ? &resolve_option(*layout_, *rule.view, "rules") : nullptr;
    if (view != nullptr && !is_view(*view) && view->may_be_optional()) {
      add_optional_group(*view, std::move(rule.condition));
      continue;
    }
    if (view != nullptr) {
      check_is_view(*view, "rules");
      marks_[view->id].has_rule = true;
      if (storage == nullptr) storage = view->storage;
    }
    parsed.push_back({view, std::move(rule.condition)});
  }
  if (storage == nullptr && !parsed.empty()) {
    throw Error(ErrorKind::OptionValue, "option \"rules\" names no view")
        .with_hint("Say which records are wanted too, such as \"REC WHEN OTHER\".");
  }

  for (ViewRule& rule : parsed) {
    if (rule.view == nullptr && !rule.condition) {
      skips_others_ = true;
      continue;
    }
    if (rule.view != nullptr) storage = rule.view->storage;
    const auto [place, is_new] = rules_by_storage_.emplace(storage, rules_.size());
    if (is_new) rules_.push_back({storage, {}, {}});
    rules_[place->second].rules.push_back(std::move(rule));
  }
  for (StorageRules& entry : rules_) {
    const auto others = std::stable_partition(entry.rules.begin(), entry.rules.end(),
                                              [](const ViewRule& r) { return r.condition; });
    if (entry.rules.end() - others > 1) {
      throw unsuitable("rules", *others[1].view, "is a second view for OTHER");
    }
    for (const ViewRule& rule : entry.rules) entry.views.push_back(rule.view);
    entry.views.push_back(nullptr);
  }
}

// A group that several rules name is present where any of them holds.
void Shape::add_optional_group(const Item& item, std::optional<copybook::Condition> condition) {
  if (!condition) {
    throw unsuitable("rules", item, "is no view and cannot be used for OTHER")
        .with_hint("Give the condition under which it is present.");
  }
  int& index = marks_[item.id].optional_index;
  if (index < 0) {
    index = static_cast<int>(optional_groups_.size());
    optional_groups_.push_back({&item, {}});
    optional_groups_.back().condition.kind = copybook::Condition::Kind::Or;
  }
  optional_groups_[index].condition.operands.push_back(std::move(*condition));
}

const copybook::Condition* Shape::presence_rule(const Item& item) const {
  return is_optional(item) ? &optional_groups_[marks_[item.id].optional_index].condition : nullptr;
}

void Shape::for_each_rule(
    const std::function<void(const Item&, const copybook::Condition&)>& visit) const {
  for (const StorageRules& entry : rules_) {
    for (const ViewRule& rule : entry.rules) {
      // A SKIP has no view, and is about what holds the storage.
      if (rule.condition) visit(rule.view ? *rule.view : *entry.storage->parent, *rule.condition);
    }
  }
  for (const OptionalGroup& group : optional_groups_) visit(*group.item, group.condition);
}

void Shape::choose(const Item& view) {
  check_is_view(view, "layout");
  const auto outer_end = static_cast<ptrdiff_t>(chosen_.size());
  for (const Item* at = &view; at->parent != nullptr && !is_chosen(*at); at = at->parent) {
    if (!at->has_alternatives() && !has_rule(*at)) continue;
    for (const Item* rival : at->storage->views) {
      if (!is_chosen(*rival)) continue;
      throw unsuitable("layout", view, concat("shares its bytes with ", quote(rival->name())))
          .with_hint("Name one view of each storage, and make a table for each record type.");
    }
    marks_[at->id].is_chosen = true;
    chosen_.insert(chosen_.begin() + outer_end, at);
  }
}

void Shape::leave_out_alternatives() {
  for (const Item* view : chosen_) {
    for (const Item* rival : view->storage->views) {
      marks_[rival->id].is_left_out = rival != view && !marks_[rival->id].leads_to_parent;
    }
  }
  for (const Item& item : layout_->items()) {
    if (item.parent != nullptr && marks_[item.parent->id].is_left_out) {
      marks_[item.id].is_left_out = true;
    }
  }
}

void Shape::unnest(const Item& table) {
  if (!table.is_table()) throw unsuitable("unnest", table, "has no OCCURS clause");
  if (is_left_out(table) || parent_level(table)) {
    throw unsuitable("unnest", table, "is not in the table's own layout");
  }
  row_ = {&table, tables_of(table).size()};
}

const StorageRules* Shape::rules_of(const Item& view) const {
  const auto found = rules_by_storage_.find(view.storage);
  return found == rules_by_storage_.end() ? nullptr : &rules_[found->second];
}

const Item* Shape::unruled_storage(const Item& item) const {
  const Item* storage = nullptr;
  // A rule for an inner view speaks for the views around it.
  for (const Item* at = item.owner; at != nullptr && !has_rule(*at); at = at->parent) {
    if (at->has_alternatives() && !is_chosen(*at) && !is_redefined_only_as_text(*at))
      storage = at->storage;
  }
  return storage;
}

}  // namespace cobol_fdw::table
