#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::table {

struct ViewRule {
  const layout::Item* view = nullptr;            // null for SKIP
  std::optional<copybook::Condition> condition;  // none for OTHER
};

// The rules among the views of one storage, in the order in which they are tried.
struct StorageRules {
  const layout::Item* storage = nullptr;
  std::vector<ViewRule> rules;
  std::vector<const layout::Item*>
      views;  // that of each rule, and then a null for the records that meet none
};

// An OCCURS 0 TO 1 item that a rule names, and when it is present.
struct OptionalGroup {
  const layout::Item* item = nullptr;
  copybook::Condition condition;
};

// A name in a condition, without any OF PARENT that does not qualify it in the ordinary way.
struct RuleName {
  copybook::Reference reference;
  bool is_of_parent = false;
};
RuleName rule_name(const layout::Layout& layout, const copybook::Reference& reference);
bool says_of_parent(const layout::Layout& layout, const copybook::Condition& test);

// FIRST and LAST, which are conditions unless the copybook has level 88 items of those names.
enum class FilePlace { First, Last };
std::optional<FilePlace> file_place(const layout::Layout& layout,
                                    const copybook::Condition& condition);

// Whether any part of a condition says FIRST, LAST or OF PARENT.
bool looks_beyond_record(const layout::Layout& layout, const copybook::Condition& condition);

// Visits each field that a condition reads, and says whether it is read OF PARENT. A name that
// means no field is passed over, since binding the condition refuses it.
void for_each_field(const layout::Layout& layout, const copybook::Condition& condition,
                    const std::function<void(const layout::Item&, bool)>& visit);

// The option `rules`, with its names resolved. Tables that differ in other options can share it.
struct Rules {
  Rules(const layout::Layout& layout, const std::optional<std::string>& text);

  // Visits each rule's condition, with the item that the rule is about.
  void for_each(
      const std::function<void(const layout::Item&, const copybook::Condition&)>& visit) const;

  std::vector<StorageRules> storages;
  std::unordered_map<const layout::Item*, size_t> storage_indexes;
  std::vector<bool> has_rule;  // by item
  std::vector<OptionalGroup> optional_groups;
  std::vector<int> optional_indexes;               // by item; -1 for other items
  std::vector<const layout::Item*> parent_fields;  // those that are read OF PARENT
  bool skips_others = false;                       // SKIP WHEN OTHER
  bool reads_parents = false;
  bool uses_first = false;
  bool uses_last = false;

 private:
  void add_rules(const layout::Layout& layout, const std::string& text);
  void add_optional_group(const layout::Item& item, std::optional<copybook::Condition> condition);
  void note_special_names(const layout::Layout& layout);
};

// The item that an option's value names.
const layout::Item& resolve_option(const layout::Layout& layout, const std::string& value,
                                   std::string_view option);
const layout::Item& resolve_option(const layout::Layout& layout,
                                   const copybook::Reference& reference, std::string_view option);

// For an option that names an item which does not suit it.
Error unsuitable(std::string_view option, const layout::Item& item, std::string_view what);
void check_is_view(const layout::Item& item, std::string_view option);

}  // namespace cobol_fdw::table
