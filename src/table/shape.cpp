#include "cobol_fdw/table/shape.hpp"

#include <algorithm>
#include <set>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::table {
namespace {

using copybook::Condition;
using layout::Item;
using layout::Layout;
using layout::Role;

// The items within another have the ids that follow its own, up to this one.
size_t last_id_within(const Item& item) {
  const size_t last = item.children.empty() ? item.id : last_id_within(*item.children.back());
  return item.aliases.empty() ? last : std::max(last, last_id_within(*item.aliases.back()));
}

bool is_plain_text(const Item* item) {
  return item->role == Role::Elementary && item->field.is_text();
}

// Such text only shows the same value in another way, so the item is always in use.
bool is_redefined_only_as_text(const Item& item) {
  return item.storage == &item && item.role == Role::Elementary &&
         std::all_of(item.views.begin() + 1, item.views.end(), is_plain_text);
}

}  // namespace

Shape::Shape(const Layout& layout, const ShapeOptions& options, const Shape* same_rules)
    : layout_(&layout),
      row_{&layout.root()},
      rules_(same_rules != nullptr ? same_rules->rules_
                                   : std::make_shared<const Rules>(layout, options.rules)),
      marks_(layout.items().size()) {
  for (const std::string& name : options.layouts) choose(resolve_option(layout, name, "layout"));
  if (!options.parents.empty()) {
    // The option was split at its commas, which a tree has inside parentheses too.
    list_parents(join(options.parents, ", "));
    track_parents();
  }
  leave_out_alternatives();
  if (options.unnest) unnest(resolve_option(layout, *options.unnest, "unnest"));
}

const copybook::Condition* Shape::presence_rule(const Item& item) const {
  return is_optional(item) ? &optional_groups()[rules_->optional_indexes[item.id]].condition
                           : nullptr;
}

void Shape::choose(const Item& view) {
  check_is_view(view, "layout");
  const auto outer_end = static_cast<ptrdiff_t>(chosen_.size());
  for (const Item* at = &view; at->parent != nullptr && !is_chosen(*at); at = at->parent) {
    if (!at->has_alternatives() && !has_rule(*at)) continue;
    for (const Item* other : at->storage->views) {
      if (!is_chosen(*other)) continue;
      throw unsuitable("layout", view, concat("shares its bytes with ", quote(other->name())))
          .with_hint("Name one view of each storage, and make a table for each record type.");
    }
    marks_[at->id].is_chosen = true;
    chosen_.insert(chosen_.begin() + outer_end, at);
  }
}

void Shape::leave_out_alternatives() {
  for (const Item* view : chosen_) {
    for (const Item* other : view->storage->views) {
      if (other == view || marks_[other->id].leads_to_parent) continue;
      for (size_t id = other->id, last = last_id_within(*other); id <= last; ++id)
        marks_[id].is_left_out = true;
    }
  }
}

void Shape::unnest(const Item& item) {
  if (!item.has_occurs()) throw unsuitable("unnest", item, "has no OCCURS clause");
  if (is_left_out(item) || parent_level(item)) {
    throw unsuitable("unnest", item, "is not in the table's own layout");
  }
  row_ = {&item, occurs_items_of(item).size()};
}

const StorageRules* Shape::rules_of(const Item& view) const {
  const auto found = rules_->storage_indexes.find(view.storage);
  return found == rules_->storage_indexes.end() ? nullptr : &rules()[found->second];
}

const Item* Shape::unruled_storage(const Item& item) const {
  const Item* storage = nullptr;
  // Where an inner view's rule holds, the views around it are in use too.
  for (const Item* at = item.owner; at != nullptr && !has_rule(*at); at = at->parent) {
    if (at->has_alternatives() && !is_chosen(*at) && !is_redefined_only_as_text(*at))
      storage = at->storage;
  }
  return storage;
}

void Shape::list_parents(const std::string& text) {
  parent_text_ = text;
  const std::vector<copybook::ParentName> names = copybook::parse_parents(text);
  is_tree_ = std::ranges::any_of(names, [](const auto& name) { return name.above.has_value(); });
  for (const copybook::ParentName& name : names) {
    const Item& view = resolve_option(*layout_, name.view, "parent");
    if (!has_rule(view)) {
      throw unsuitable("parent", view, "has no rule")
          .with_hint("Say in the option rules when it is in use.");
    }
    if (view.occurs_item != nullptr) throw unsuitable("parent", view, "is in a table");
    if (is_chosen(view) && !is_tree_ && !reads_parents()) {
      throw unsuitable("parent", view, "is the table's own layout");
    }
    if (listed_around(view)) throw unsuitable("parent", view, "is already among the parents");

    const bool follows = !is_tree_ && !listed_.empty();
    const std::optional<size_t> above = follows ? listed_.size() - 1 : name.above;
    if (above) listed_[*above].is_parent = true;
    marks_[view.id].listed_index = static_cast<int>(listed_.size());
    listed_.push_back({&view, above, !is_tree_});
  }
}

// Says for each listed view whether its fields are columns of the table.
std::vector<bool> Shape::parents_with_columns() const {
  std::vector<bool> has_columns(listed_.size());
  const auto own = std::find_if(listed_.begin(), listed_.end(),
                                [&](const Listed& listed) { return is_chosen(*listed.view); });
  const auto alternatives_listed = [&](const Item* view) {
    return std::ranges::any_of(
        listed_, [&](const Listed& listed) { return listed.view->storage == view->storage; });
  };
  if (own != listed_.end()) {
    for (auto above = own->above; above; above = listed_[*above].above) has_columns[*above] = true;
  } else if (!is_tree_ || std::ranges::none_of(chosen_, alternatives_listed)) {
    for (size_t i = 0; i < listed_.size(); ++i) has_columns[i] = listed_[i].is_parent;
  } else if (!reads_parents()) {
    throw unsuitable("layout", *chosen_.front(), "is not in the tree of the option parent")
        .with_hint("Put it in the parentheses after its parent.");
  }
  return has_columns;
}

void Shape::track_parents() {
  const std::vector<bool> has_columns = parents_with_columns();
  std::vector<bool> is_tracked = has_columns;
  for (const Item* field : rules_->parent_fields) {
    for (auto at = listed_around(*field); at && !is_tracked[*at]; at = listed_[*at].above) {
      is_tracked[*at] = true;
    }
  }
  const auto index_of = [&](size_t listed) {
    return marks_[listed_[listed].view->id].parent_index;
  };
  const bool has_own_chain = !is_tree_ || std::ranges::any_of(listed_, [&](auto& listed) {
    return is_chosen(*listed.view);
  });
  for (size_t i = 0; i < listed_.size(); ++i) {
    const Listed& listed = listed_[i];
    if (is_tracked[i]) {
      marks_[listed.view->id].parent_index = static_cast<int>(parents_.size());
      parents_.push_back({listed.view, std::nullopt, has_columns[i]});
      if (listed.above) parents_.back().above = index_of(*listed.above);
    }
    for (const Item* at = listed.view; has_columns[i] && at != nullptr; at = at->parent) {
      marks_[at->id].leads_to_parent = true;
    }
    for (std::optional<size_t> at = i; !has_own_chain && at; at = listed_[*at].above) {
      if (has_columns[*at]) parents_[index_of(*at)].serves.push_back(listed.view);
    }
  }
}

std::optional<size_t> Shape::listed_around(const Item& item) const {
  for (const Item* at = item.owner; at != nullptr; at = at->parent) {
    if (marks_[at->id].listed_index >= 0) return marks_[at->id].listed_index;
  }
  return std::nullopt;
}

std::optional<size_t> Shape::parent_level(const Item& item) const {
  for (const Item* at = item.owner; at != nullptr; at = at->parent) {
    const int index = marks_[at->id].parent_index;
    if (index >= 0 && parents_[index].has_columns) return index;
  }
  return std::nullopt;
}

std::optional<size_t> Shape::parent_holding(const Item& item) const {
  const std::optional<size_t> listed = listed_around(item);
  const int index = listed ? marks_[listed_[*listed].view->id].parent_index : -1;
  return index >= 0 ? std::optional<size_t>(index) : std::nullopt;
}

std::optional<std::string> Shape::parent_option_for(const Item& view) const {
  if (listed_.empty()) return std::nullopt;
  // Each table has all the rules, and so needs every parent that one of them reads.
  if (reads_parents()) return parent_text_;
  const std::optional<size_t> own = listed_around(view);
  if (!own) return is_tree_ ? std::nullopt : std::optional(parent_text_);

  std::vector<std::string> chain;
  for (auto above = listed_[*own].above; above; above = listed_[*above].above) {
    chain.push_back(layout_->spelling_of(*listed_[*above].view));
  }
  std::reverse(chain.begin(), chain.end());
  return chain.empty() ? std::nullopt : std::optional(join(chain, ", "));
}

void Shape::check_parent_names() const {
  if (listed_.empty()) return;
  // A field that a parent's own rule tests, such as a record type, is one that all views share.
  std::set<const Item*> shared;
  rules_->for_each([&](const Item& view, const Condition& condition) {
    if (marks_[view.id].listed_index < 0) return;
    for_each_field(*layout_, condition, [&](const Item& field, bool is_of_parent) {
      if (!is_of_parent && is_within(*field.owner, view)) shared.insert(field.owner);
    });
  });
  const auto is_shared = [&](const Item* at) {
    while (at != nullptr && !shared.contains(at)) at = at->parent;
    return at != nullptr;
  };

  rules_->for_each([&](const Item& item, const Condition& condition) {
    for_each_field(*layout_, condition, [&](const Item& field, bool is_of_parent) {
      const std::optional<size_t> holder = listed_around(field);
      if (is_of_parent || !holder || !listed_[*holder].is_parent) return;
      const Item& parent = *listed_[*holder].view;
      if (is_within(item, parent) || is_shared(field.owner)) return;
      throw unsuitable("rules", field, concat("is a field of parent ", quote(parent.name())))
          .with_hint(
              concat("To read the latest parent record, write ", field.name(),
                     " OF PARENT. To read the record's own bytes, name a field of its view."));
    });
  });
}

}  // namespace cobol_fdw::table
