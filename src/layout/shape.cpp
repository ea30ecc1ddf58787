#include "cobol_fdw/layout/shape.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/levels.hpp"

namespace cobol_fdw::layout {
namespace {

Error unsuitable(std::string_view option, const Item& item, std::string_view what) {
  return {ErrorKind::OptionValue,
          concat("option ", quote(option), " names ", quote(item.name()), ", which ", what)};
}

const Item& whole_item(const Layout& layout, const copybook::Reference& reference,
                       std::string_view option) {
  const Item& item = layout.resolve(reference, concat("option ", quote(option)));
  if (is_alias(*item.entry)) throw unsuitable(option, item, "has no storage of its own");
  if (!reference.subscripts.empty() || reference.substring) {
    throw unsuitable(option, item, "takes no subscripts here");
  }
  return item;
}

void check_is_view(const Item& item, std::string_view option) {
  if (item.has_rivals() || item.parent->parent == nullptr) return;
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

const Item& resolve_option(const Layout& layout, const std::string& value,
                           std::string_view option) {
  return whole_item(layout, copybook::parse_reference(value, option), option);
}

Shape::Shape(const Layout& layout, const ShapeOptions& options)
    : row_{&layout.root()}, marks_(layout.items().size()) {
  if (options.rules) add_rules(layout, *options.rules);
  for (const std::string& name : options.layouts) choose(resolve_option(layout, name, "layout"));
  for (const std::string& name : options.parents) {
    add_parent(resolve_option(layout, name, "parent"));
  }
  leave_out_rivals(layout);
  if (options.unnest) unnest(resolve_option(layout, *options.unnest, "unnest"));
}

void Shape::add_rules(const Layout& layout, const std::string& text) {
  std::vector<ViewRule> parsed;
  const Item* storage = nullptr;  // a SKIP goes with the view before it, or else with the first
  for (copybook::Rule& rule : copybook::parse_rules(text)) {
    const Item* view = rule.view ? &whole_item(layout, *rule.view, "rules") : nullptr;
    if (view != nullptr) {
      check_is_view(*view, "rules");
      marks_[view->id].has_rule = true;
      if (storage == nullptr) storage = view->storage;
    }
    parsed.push_back({view, std::move(rule.condition)});
  }
  if (storage == nullptr) {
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
    if (is_new) rules_.push_back({storage, {}});
    rules_[place->second].rules.push_back(std::move(rule));
  }
  for (StorageRules& entry : rules_) {
    const auto others = std::stable_partition(entry.rules.begin(), entry.rules.end(),
                                              [](const ViewRule& r) { return r.condition; });
    if (entry.rules.end() - others > 1) {
      throw unsuitable("rules", *others[1].view, "is a second view for OTHER");
    }
  }
}

void Shape::choose(const Item& view) {
  check_is_view(view, "layout");
  const auto outer_end = static_cast<ptrdiff_t>(chosen_.size());
  for (const Item* at = &view; at->parent != nullptr && !is_chosen(*at); at = at->parent) {
    if (!at->has_rivals() && !has_rule(*at)) continue;
    for (const Item* rival : at->storage->views) {
      if (!is_chosen(*rival)) continue;
      throw unsuitable("layout", view, concat("shares its bytes with ", quote(rival->name())))
          .with_hint("Name one view of each storage, and make a table for each record type.");
    }
    marks_[at->id].is_chosen = true;
    chosen_.insert(chosen_.begin() + outer_end, at);
  }
}

void Shape::add_parent(const Item& view) {
  if (!has_rule(view)) {
    throw unsuitable("parent", view, "has no rule")
        .with_hint("Say in the option rules when it is in use.");
  }
  if (view.table != nullptr) throw unsuitable("parent", view, "is in a table");
  if (is_chosen(view)) throw unsuitable("parent", view, "is the table's own layout");
  if (parent_level(view)) throw unsuitable("parent", view, "is already among the parents");
  parents_.push_back(&view);
  for (const Item* at = &view; at != nullptr; at = at->parent) {
    marks_[at->id].leads_to_parent = true;
  }
}

void Shape::leave_out_rivals(const Layout& layout) {
  for (const Item* view : chosen_) {
    for (const Item* rival : view->storage->views) {
      marks_[rival->id].is_left_out = rival != view && !marks_[rival->id].leads_to_parent;
    }
  }
  for (const Item& item : layout.items()) {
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

bool Shape::is_checked(const Item& item) const {
  // A rule for an inner view speaks for the views around it.
  for (const Item* at = item.owner; at != nullptr && !has_rule(*at); at = at->parent) {
    if (at->has_rivals() && !is_chosen(*at) && !is_redefined_only_as_text(*at)) return false;
  }
  return true;
}

std::optional<size_t> Shape::parent_level(const Item& item) const {
  for (size_t level = parents_.size(); level-- > 0;) {
    if (is_within(*item.owner, *parents_[level])) return level;
  }
  return std::nullopt;
}

}  // namespace cobol_fdw::layout
