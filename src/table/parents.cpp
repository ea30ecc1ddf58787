// What a record takes from other records: the option `parent`, and OF PARENT, FIRST and LAST in
// rules.

#include <algorithm>
#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/table/shape.hpp"

namespace cobol_fdw::table {
namespace {

using layout::Item;
using layout::Layout;
using layout::Role;

using copybook::Condition;
using copybook::Reference;

template <typename Visit>
void for_each_test(const Condition& condition, const Visit& visit) {
  if (condition.operands.empty()) visit(condition);
  for (const Condition& operand : condition.operands) for_each_test(operand, visit);
}

// Visits each field that a condition reads, and says whether it is OF PARENT. Names that mean no
// field are left for the binding of the condition to refuse.
template <typename Visit>
void for_each_field(const Layout& layout, const Condition& condition, const Visit& visit) {
  const auto visit_name = [&](const Reference& reference) {
    const RuleName name = rule_name(layout, reference);
    const std::vector<const Item*> items = layout.matches(name.reference);
    if (items.size() == 1) visit(*items.front(), name.is_of_parent);
  };
  for_each_test(condition, [&](const Condition& test) {
    visit_name(test.subject);
    if (const auto* object = std::get_if<Reference>(&test.object)) visit_name(*object);
  });
}

}  // namespace

RuleName rule_name(const Layout& layout, const Reference& reference) {
  RuleName name{reference};
  name.is_of_parent = !reference.qualifiers.empty() && reference.qualifiers.back() == "PARENT" &&
                      layout.matches(reference).empty();
  if (name.is_of_parent) name.reference.qualifiers.pop_back();
  return name;
}

bool says_of_parent(const Layout& layout, const Condition& test) {
  const auto* object = std::get_if<Reference>(&test.object);
  return rule_name(layout, test.subject).is_of_parent ||
         (object != nullptr && rule_name(layout, *object).is_of_parent);
}

std::optional<FilePlace> file_place(const Layout& layout, const Condition& condition) {
  if (condition.kind != Condition::Kind::Name) return std::nullopt;
  const std::string word = to_string(condition.subject);
  if (word != "FIRST" && word != "LAST") return std::nullopt;
  for (const Item* item : layout.matches(condition.subject)) {
    if (item->role == Role::Condition) return std::nullopt;
  }
  return word == "FIRST" ? FilePlace::First : FilePlace::Last;
}

bool looks_beyond_record(const Layout& layout, const Condition& condition) {
  bool looks = false;
  for_each_test(condition, [&](const Condition& test) {
    looks = looks || file_place(layout, test) || says_of_parent(layout, test);
  });
  return looks;
}

// Returns the fields that are read OF PARENT.
std::vector<const Item*> Shape::note_special_names() {
  std::vector<const Item*> fields;
  for_each_rule([&](const Item& /*item*/, const Condition& condition) {
    for_each_test(condition, [&](const Condition& test) {
      const std::optional<FilePlace> place = file_place(*layout_, test);
      uses_first_ = uses_first_ || place == FilePlace::First;
      uses_last_ = uses_last_ || place == FilePlace::Last;
      if (!says_of_parent(*layout_, test)) return;
      reads_parents_ = true;
      for_each_field(*layout_, test, [&](const Item& field, bool is_of_parent) {
        if (is_of_parent) fields.push_back(&field);
      });
    });
  });
  return fields;
}

void Shape::list_parents(const std::string& text) {
  parent_text_ = text;
  const std::vector<copybook::ParentName> names = copybook::parse_parents(text);
  is_tree_ = std::any_of(names.begin(), names.end(), [](const auto& name) { return name.above; });
  for (const copybook::ParentName& name : names) {
    const Item& view = resolve_option(*layout_, name.view, "parent");
    if (!has_rule(view)) {
      throw unsuitable("parent", view, "has no rule")
          .with_hint("Say in the option rules when it is in use.");
    }
    if (view.occurs_item != nullptr) throw unsuitable("parent", view, "is in a table");
    if (is_chosen(view) && !is_tree_ && !reads_parents_) {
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

// One flag for each listed view.
std::vector<bool> Shape::parents_with_columns() const {
  std::vector<bool> has_columns(listed_.size());
  const auto own = std::find_if(listed_.begin(), listed_.end(),
                                [&](const Listed& listed) { return is_chosen(*listed.view); });
  const auto alternatives_listed = [&](const Item* view) {
    return std::any_of(listed_.begin(), listed_.end(),
                       [&](const Listed& listed) { return listed.view->storage == view->storage; });
  };
  if (own != listed_.end()) {
    for (auto above = own->above; above; above = listed_[*above].above) has_columns[*above] = true;
  } else if (!is_tree_ || std::none_of(chosen_.begin(), chosen_.end(), alternatives_listed)) {
    for (size_t i = 0; i < listed_.size(); ++i) has_columns[i] = listed_[i].is_parent;
  } else if (!reads_parents_) {
    throw unsuitable("layout", *chosen_.front(), "is not in the tree of the option parent")
        .with_hint("Put it in the parentheses after its parent.");
  }
  return has_columns;
}

void Shape::track_parents(const std::vector<const Item*>& fields_read) {
  const std::vector<bool> has_columns = parents_with_columns();
  std::vector<bool> is_tracked = has_columns;
  for (const Item* field : fields_read) {
    for (auto at = listed_around(*field); at && !is_tracked[*at]; at = listed_[*at].above) {
      is_tracked[*at] = true;
    }
  }
  const auto index_of = [&](size_t listed) {
    return marks_[listed_[listed].view->id].parent_index;
  };
  const bool has_own_chain =
      !is_tree_ || std::any_of(listed_.begin(), listed_.end(),
                               [&](auto& listed) { return is_chosen(*listed.view); });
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
  if (reads_parents_) return parent_text_;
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
  for_each_rule([&](const Item& view, const Condition& condition) {
    if (marks_[view.id].listed_index < 0) return;
    for_each_field(*layout_, condition, [&](const Item& field, bool is_of_parent) {
      if (!is_of_parent && is_within(*field.owner, view)) shared.insert(field.owner);
    });
  });
  const auto is_shared = [&](const Item* at) {
    while (at != nullptr && !shared.contains(at)) at = at->parent;
    return at != nullptr;
  };

  for_each_rule([&](const Item& item, const Condition& condition) {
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
