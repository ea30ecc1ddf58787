#include "cobol_fdw/table/names.hpp"

#include <charconv>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::table {
namespace {

using layout::Item;
using layout::Layout;
using layout::Role;

constexpr size_t kLongestName = 63;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kSystemColumns[] = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};

// Cuts between characters.
std::string clip(std::string_view name, size_t most) {
  size_t length = std::min(name.size(), most);
  while (length > 0 && length < name.size() && (name[length] & 0xC0) == 0x80) --length;
  return std::string(name.substr(0, length));
}

std::string with_suffix(std::string_view name, const std::string& suffix, size_t most) {
  return clip(name, most - suffix.size()) + suffix;
}

uint64_t occurrences_of(const Item& item) {
  uint64_t count = 1;
  for (const Item* table : occurs_items_of(item)) count *= table->occurs;
  return count;
}

bool takes_name(const Item& item) {
  return item.in_record && !item.entry->is_implicit &&
         (!item.is_filler() || item.role == Role::Elementary);
}

}  // namespace

std::string sql_name(std::string_view name) {
  std::string result;
  for (const char c : to_lower(name)) {
    if (c != ':' && c != '(' && c != ')') result += c == '-' ? '_' : c;
  }
  return clip(result, kLongestName);
}

Names::Names(const Layout& layout)
    : first_names_(layout.items().size()), stems_(layout.items().size()) {
  for (const std::string_view name : kSystemColumns) taken_.emplace(name, Occurrence{});
  name_items(layout);
  name_occurrences(layout);
}

void Names::name_items(const Layout& layout) {
  // Written names go first, so that no made-up one takes the place of a later item's own.
  std::vector<const Item*> repeats;
  for (const Item& item : layout.items()) {
    check_interrupts();
    if (!takes_name(item)) continue;
    first_names_[item.id] = sql_name(item.name());
    if (!taken_.emplace(first_names_[item.id], Occurrence{&item, 0}).second) {
      repeats.push_back(&item);
    }
  }
  for (const Item* item : repeats) {
    first_names_[item->id] = next_free(first_names_[item->id]);
    taken_.emplace(first_names_[item->id], Occurrence{item, 0});
  }
}

void Names::name_occurrences(const Layout& layout) {
  // No stem ends in a digit and no two are alike, so no two numbered names are.
  for (const Item& item : layout.items()) {
    if (!takes_name(item) || item.occurs_item == nullptr) continue;
    check_interrupts();
    const size_t room = kLongestName - std::to_string(occurrences_of(item) - 1).size();
    const std::string& name = first_names_[item.id];
    std::string stem = clip(name, room);
    if (stem.find_last_not_of(kDigits) + 1 != stem.size()) stem = with_suffix(name, "_", room);
    for (size_t n = item.id; !by_stem_.emplace(stem, &item).second; ++n) {
      stem = with_suffix(name, concat('_', n, '_'), room);
    }
    stems_[item.id] = stem;
  }
  for (const std::string& name : first_names_) {
    if (const auto occurrence = find_numbered(name)) {
      displaced_[*occurrence] = next_free(name);
      taken_.emplace(displaced_[*occurrence], *occurrence);
    }
  }
}

std::string Names::name_of(const Item& item, uint64_t occurrence) const {
  if (occurrence == 0) return first_names_[item.id];
  const auto found = displaced_.find({&item, occurrence});
  return found != displaced_.end() ? found->second : concat(stems_[item.id], occurrence);
}

std::optional<Names::Occurrence> Names::find(const std::string& name) const {
  const auto found = taken_.find(name);
  if (found == taken_.end()) return find_numbered(name);
  if (found->second.first == nullptr) return std::nullopt;
  return found->second;
}

std::string Names::free_name(const std::string& wanted, const std::set<std::string>& others) const {
  std::string name = clip(wanted, kLongestName);
  uint64_t last_suffix = 0;
  while (taken_.contains(name) || find_numbered(name) || others.contains(name)) {
    name = next_free(wanted, last_suffix);
  }
  return name;
}

std::optional<Names::Occurrence> Names::find_numbered(const std::string& name) const {
  const size_t stem_size = name.find_last_not_of(kDigits) + 1;
  const auto found = by_stem_.find(name.substr(0, stem_size));
  if (found == by_stem_.end() || name[stem_size] == '0') return std::nullopt;
  uint64_t number = 0;
  std::from_chars(name.data() + stem_size, name.data() + name.size(), number);
  if (number == 0 || number >= occurrences_of(*found->second)) return std::nullopt;
  return Occurrence{found->second, number};
}

std::string Names::next_free(const std::string& name) {
  // Long names that are cut to the same text for their suffix share one count.
  constexpr size_t kAlwaysKept = kLongestName - 10;
  return next_free(name, last_suffix_[clip(name, kAlwaysKept)]);
}

std::string Names::next_free(const std::string& name, uint64_t& last_suffix) const {
  for (;;) {
    check_interrupts();
    std::string candidate = with_suffix(name, concat('_', ++last_suffix), kLongestName);
    if (const auto numbered = find_numbered(candidate)) {
      last_suffix = occurrences_of(*numbered->first) - 1;
    } else if (!taken_.contains(candidate)) {
      return candidate;
    }
  }
}

}  // namespace cobol_fdw::table
