#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::table {

// The column name of each occurrence of each item, worked out over the whole copybook so that no
// option changes it. An item may occur millions of times, so those names are computed, not listed.
class Names {
 public:
  // Occurrences count from 0 in storage order, straight through nested OCCURS items.
  using Occurrence = std::pair<const layout::Item*, uint64_t>;

  explicit Names(const layout::Layout& layout);

  std::string name_of(const layout::Item& item, uint64_t occurrence = 0) const;
  std::optional<Occurrence> find(const std::string& name) const;

  // A name for a column that is no item: `wanted` or, if an item or one of `others` has that,
  // `wanted` with the next free _n.
  std::string free_name(const std::string& wanted, const std::set<std::string>& others) const;

  // The first name of every item.
  const std::vector<std::string>& first_names() const { return first_names_; }

 private:
  std::optional<Occurrence> find_numbered(const std::string& name) const;
  std::string next_free(const std::string& name);
  std::string next_free(const std::string& name, uint64_t& last_suffix) const;
  void name_items(const layout::Layout& layout);
  void name_occurrences(const layout::Layout& layout);

  std::vector<std::string> first_names_;  // by item
  std::vector<std::string> stems_;        // by item: what precedes the number of an occurrence
  std::unordered_map<std::string, Occurrence> taken_;
  std::unordered_map<std::string, const layout::Item*> by_stem_;
  std::map<Occurrence, std::string> displaced_;  // occurrences whose usual name was taken
  std::unordered_map<std::string, uint64_t> last_suffix_;
};

// An item's name in lower case with underscores, cut to the length of an SQL identifier.
std::string sql_name(std::string_view name);

}  // namespace cobol_fdw::table
