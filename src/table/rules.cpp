#include "cobol_fdw/table/rules.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::table {
namespace {

using copybook::Condition;
using copybook::Reference;
using layout::Item;
using layout::Layout;
using layout::Role;

bool is_view(const Item& item) {
  return item.has_alternatives() || item.parent->parent == nullptr;
}

template <typename Visit>
void for_each_test(const Condition& condition, const Visit& visit) {
  if (condition.operands.empty()) visit(condition);
  for (const Condition& operand : condition.operands) for_each_test(operand, visit);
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

void check_is_view(const Item& item, std::string_view option) {
  if (is_view(item)) return;
  throw unsuitable(option, item, "is not a view")
      .with_hint("A view is an 01, or an item that redefines another or is redefined.");
}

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

void for_each_field(const Layout& layout, const Condition& condition,
                    const std::function<void(const Item&, bool)>& visit) {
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

Rules::Rules(const Layout& layout, const std::optional<std::string>& text)
    : has_rule(layout.items().size()), optional_indexes(layout.items().size(), -1) {
  if (text) add_rules(layout, *text);
  for (const Item* item : layout.variable_items()) {
    if (item->may_be_optional() && item->has_depending_on() && optional_indexes[item->id] < 0) {
      layout.check_counter(*item);
    }
  }
  note_special_names(layout);
}

void Rules::add_rules(const Layout& layout, const std::string& text) {
  std::vector<ViewRule> parsed;
  const Item* storage = nullptr;  // a SKIP goes with the view before it, or else with the first
  for (copybook::Rule& rule : copybook::parse_rules(text)) {
    const Item* view = rule.view ? &resolve_option(layout, *rule.view, "rules") : nullptr;
    if (view != nullptr && !is_view(*view) && view->may_be_optional()) {
      add_optional_group(*view, std::move(rule.condition));
      continue;
    }
    if (view != nullptr) {
      check_is_view(*view, "rules");
      has_rule[view->id] = true;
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
      skips_others = true;
      continue;
    }
    if (rule.view != nullptr) storage = rule.view->storage;
    const auto [place, is_new] = storage_indexes.emplace(storage, storages.size());
    if (is_new) storages.push_back({storage, {}, {}});
    storages[place->second].rules.push_back(std::move(rule));
  }
  for (StorageRules& entry : storages) {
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
void Rules::add_optional_group(const Item& item, std::optional<copybook::Condition> condition) {
  if (!condition) {
    throw unsuitable("rules", item, "is no view and cannot be used for OTHER")
        .with_hint("Give the condition under which it is present.");
  }
  int& index = optional_indexes[item.id];
  if (index < 0) {
    index = static_cast<int>(optional_groups.size());
    optional_groups.push_back({&item, {}});
    optional_groups.back().condition.kind = copybook::Condition::Kind::Or;
  }
  optional_groups[index].condition.operands.push_back(std::move(*condition));
}

void Rules::for_each(
    const std::function<void(const Item&, const copybook::Condition&)>& visit) const {
  for (const StorageRules& entry : storages) {
    for (const ViewRule& rule : entry.rules) {
      // A SKIP has no view, and is about what holds the storage.
      if (rule.condition) visit(rule.view ? *rule.view : *entry.storage->parent, *rule.condition);
    }
  }
  for (const OptionalGroup& group : optional_groups) visit(*group.item, group.condition);
}

void Rules::note_special_names(const Layout& layout) {
  for_each([&](const Item& /*item*/, const Condition& condition) {
    for_each_test(condition, [&](const Condition& test) {
      const std::optional<FilePlace> place = file_place(layout, test);
      uses_first = uses_first || place == FilePlace::First;
      uses_last = uses_last || place == FilePlace::Last;
      if (!says_of_parent(layout, test)) return;
      reads_parents = true;
      for_each_field(layout, test, [&](const Item& field, bool is_of_parent) {
        if (is_of_parent) parent_fields.push_back(&field);
      });
    });
  });
}

}  // namespace cobol_fdw::table
