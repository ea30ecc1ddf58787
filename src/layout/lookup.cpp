// Finds the items that a name means, and spells a name that means only one item.

#include "cobol_fdw/layout/lookup.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <span>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"

namespace cobol_fdw::layout {
namespace {

using Items = std::span<const Item* const>;

// In SQL, names are often typed as their columns are.
std::string hyphenated(std::string name) {
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

bool is_qualified_by(const Item& item, const std::vector<std::string>& qualifiers) {
  auto next = qualifiers.begin();
  for (const Item* above = item.parent; above != nullptr && next != qualifiers.end();
       above = above->parent) {
    if (above->entry->name == *next || above->entry->name == hyphenated(*next)) ++next;
  }
  return next == qualifiers.end();
}

// In copybook order, the items within another follow it in one run.
Items only_within(Items items, const Item& outer) {
  const auto first = std::partition_point(items.begin(), items.end(),
                                          [&](const Item* item) { return item->id < outer.id; });
  return {first, std::partition_point(first, items.end(),
                                      [&](const Item* item) { return is_within(*item, outer); })};
}

// The items of a name, or the one that NAME#n counts to.
Items namesakes_of(const NameIndex& index, std::string name) {
  const size_t hash = name.rfind('#');
  size_t ordinal = 0;
  if (hash != std::string::npos && !index.contains(name)) {
    const char* end = name.data() + name.size();
    if (std::from_chars(name.data() + hash + 1, end, ordinal).ptr != end || ordinal == 0) return {};
    name.resize(hash);
  }
  auto found = index.find(name);
  if (found == index.end()) found = index.find(hyphenated(name));
  if (found == index.end() || ordinal > found->second.size()) return {};
  return ordinal > 0 ? Items(found->second).subspan(ordinal - 1, 1) : found->second;
}

}  // namespace

std::vector<const Item*> find_items(const NameIndex& index, const copybook::Reference& reference,
                                    const Item* scope) {
  check_interrupts();
  Items candidates = namesakes_of(index, reference.name);
  if (scope != nullptr) candidates = only_within(candidates, *scope);
  // A qualifier that can mean only one item is a scope too.
  for (const std::string& qualifier : reference.qualifiers) {
    const auto found = index.find(qualifier);
    if (found != index.end() && found->second.size() == 1 && qualifier == hyphenated(qualifier)) {
      candidates = only_within(candidates, *found->second.front());
    }
  }
  std::vector<const Item*> items;
  std::copy_if(candidates.begin(), candidates.end(), std::back_inserter(items),
               [&](const Item* item) { return is_qualified_by(*item, reference.qualifiers); });
  return items;
}

std::vector<const Item*> Layout::matches(const copybook::Reference& reference) const {
  return find_items(by_name_, reference, nullptr);
}

const Item& Layout::resolve(const copybook::Reference& reference, std::string_view asker) const {
  const std::vector<const Item*> items = matches(reference);
  const auto problem = [&](std::string_view what) {
    return Error(ErrorKind::UndefinedField,
                 concat(asker, " names ", quote(to_string(reference)), ", which ", what));
  };
  if (items.empty()) {
    std::vector<std::string> names;
    for (const Item& item : items_) {
      if (item.is_written()) names.emplace_back(item.name());
    }
    std::string nearest(nearest_name(reference.name, names));
    // The name may be right, and only its qualifiers wrong.
    if (const auto named = by_name_.find(nearest); named != by_name_.end()) {
      nearest = spelling_of(*named->second.front());
    }
    throw problem("is not in the copybook")
        .with_hint(nearest.empty() ? "" : concat("The nearest name is ", quote(nearest), "."));
  }
  if (items.size() > 1) {
    throw problem("is ambiguous")
        .with_hint(concat("Say which is meant, such as ", quote(spelling_of(*items[0])), " or ",
                          quote(spelling_of(*items[1])), "."));
  }
  if (!items.front()->in_record) throw problem("is at level 77, outside the record");
  return *items.front();
}

std::string Layout::spelling_of(const Item& item) const {
  const std::vector<const Item*>& namesakes = by_name_.at(item.name());
  copybook::Reference reference;
  reference.name = item.name();
  std::string spelling = reference.name;
  if (namesakes.size() == 1) return spelling;

  // Each try looks at every namesake, so a great many of them are simply numbered.
  constexpr size_t kMaxToQualify = 500;
  if (namesakes.size() <= kMaxToQualify && !item.is_filler()) {
    for (const Item* above = item.parent; above != nullptr; above = above->parent) {
      if (above->is_filler()) continue;
      reference.qualifiers.push_back(above->entry->name);
      spelling += concat(" OF ", above->entry->name);
      if (matches(reference).size() == 1) return spelling;
    }
  }
  const auto place = std::lower_bound(namesakes.begin(), namesakes.end(), &item,
                                      [](const Item* a, const Item* b) { return a->id < b->id; });
  return concat(item.name(), '#', place - namesakes.begin() + 1);
}

}  // namespace cobol_fdw::layout
