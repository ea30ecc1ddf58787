// Between the names that users and copybooks write, and items.

#include <algorithm>
#include <charconv>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::layout {
namespace {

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

}  // namespace

std::vector<const Item*> Layout::matches(const copybook::Reference& reference) const {
  const size_t hash = reference.name.rfind('#');
  size_t ordinal = 0;
  std::string name = reference.name;
  if (hash != std::string::npos && !by_name_.contains(name)) {
    std::from_chars(name.data() + hash + 1, name.data() + name.size(), ordinal);
    if (ordinal == 0) return {};
    name.resize(hash);
  }

  auto found = by_name_.find(name);
  if (found == by_name_.end()) found = by_name_.find(hyphenated(name));
  if (found == by_name_.end() || ordinal > found->second.size()) return {};
  std::vector<const Item*> items =
      ordinal > 0 ? std::vector{found->second[ordinal - 1]} : found->second;
  check_interrupts();
  std::erase_if(items,
                [&](const Item* item) { return !is_qualified_by(*item, reference.qualifiers); });
  return items;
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
        .with_hint(concat("The nearest name is ", quote(nearest), "."));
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
  constexpr size_t kMostToQualify = 500;
  if (namesakes.size() <= kMostToQualify && !item.is_filler()) {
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
