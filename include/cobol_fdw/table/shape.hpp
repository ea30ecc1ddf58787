#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/layout/address.hpp"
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

// A view whose latest record a scan must keep, for its columns or for a rule that says OF PARENT.
struct Parent {
  const layout::Item* view = nullptr;
  std::optional<size_t> above;  // the parent whose records make this one's be forgotten
  bool has_columns = false;
  // The views whose rows it is a parent of, itself included. Empty where that is all rows.
  std::vector<const layout::Item*> serves = {};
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

// What the options `rules`, `layout`, `parent` and `unnest` say about a layout's items.
class Shape {
 public:
  Shape(const layout::Layout& layout, const ShapeOptions& options);

  // What a row is: an element of the unnested table, or else the root.
  const layout::Address& row() const { return row_; }

  // The views that `layout` names, and those that they lie in.
  const std::vector<const layout::Item*>& chosen() const { return chosen_; }

  // Each comes after those above it.
  const std::vector<Parent>& parents() const { return parents_; }

  // The option `parent` for a table whose `layout` is this view, if it needs one.
  std::optional<std::string> parent_option_for(const layout::Item& view) const;

  const std::vector<StorageRules>& rules() const { return rules_; }
  const StorageRules* rules_of(const layout::Item& view) const;  // of its storage
  bool skips_others() const { return skips_others_; }            // SKIP WHEN OTHER

  const std::vector<OptionalGroup>& optional_groups() const { return optional_groups_; }
  const copybook::Condition* presence_rule(const layout::Item& item) const;
  bool is_optional(const layout::Item& item) const { return marks_[item.id].optional_index >= 0; }

  bool reads_parents() const { return reads_parents_; }  // some rule says OF PARENT
  bool uses_last() const { return uses_last_; }
  // Whether rules need to know which records begin and end their files.
  bool uses_places() const { return uses_first_ || uses_last_ || reads_parents_; }

  // Refuses a rule that could be taken to read a parent's field where it reads its own record's
  // bytes. This is left until a table is read, so that any table can be defined.
  void check_parent_names() const;

  bool has_rule(const layout::Item& view) const { return marks_[view.id].has_rule; }
  bool is_chosen(const layout::Item& view) const { return marks_[view.id].is_chosen; }

  // Whether an item is, or is in, a view that another has been chosen over.
  bool is_left_out(const layout::Item& item) const { return marks_[item.owner->id].is_left_out; }

  // Whether bad bytes in an item are errors. They are not where nothing says that it is in use.
  bool is_checked(const layout::Item& item) const { return unruled_storage(item) == nullptr; }

  // The outermost storage around an item of which nothing says that the item's view is in use.
  const layout::Item* unruled_storage(const layout::Item& item) const;

  // Which of the parents gives an item's column its values, if any.
  std::optional<size_t> parent_level(const layout::Item& item) const;

  // Which of the parents OF PARENT reads an item from, if any.
  std::optional<size_t> parent_holding(const layout::Item& item) const;

 private:
  struct Marks {
    bool has_rule = false;
    bool is_chosen = false;
    bool leads_to_parent = false;
    bool is_left_out = false;
    int optional_index = -1;  // in optional_groups_
    int listed_index = -1;    // in listed_
    int parent_index = -1;    // in parents_
  };

  // A view in the option `parent`.
  struct Listed {
    const layout::Item* view = nullptr;
    std::optional<size_t> above;
    bool is_parent = false;  // it is no leaf of a tree
  };

  // Calls a function with the item that each rule is about, and the rule's condition.
  void for_each_rule(
      const std::function<void(const layout::Item&, const copybook::Condition&)>& visit) const;

  void add_rules(const std::string& text);
  void add_optional_group(const layout::Item& item, std::optional<copybook::Condition> condition);
  void choose(const layout::Item& view);
  void leave_out_alternatives();
  void unnest(const layout::Item& table);

  // These are in parents.cpp.
  std::vector<const layout::Item*> note_special_names();
  void list_parents(const std::string& text);
  std::vector<bool> parents_with_columns() const;
  void track_parents(const std::vector<const layout::Item*>& fields_read);
  std::optional<size_t> listed_around(const layout::Item& item) const;

  const layout::Layout* layout_;
  layout::Address row_;
  std::vector<const layout::Item*> chosen_;
  std::string parent_text_;
  bool is_tree_ = false;
  std::vector<Listed> listed_;
  std::vector<Parent> parents_;
  std::vector<OptionalGroup> optional_groups_;
  std::vector<StorageRules> rules_;
  std::unordered_map<const layout::Item*, size_t> rules_by_storage_;
  bool skips_others_ = false;
  bool reads_parents_ = false;
  bool uses_first_ = false;
  bool uses_last_ = false;
  std::vector<Marks> marks_;  // by item
};

// The item that an option's value names.
const layout::Item& resolve_option(const layout::Layout& layout, const std::string& value,
                                   std::string_view option);
const layout::Item& resolve_option(const layout::Layout& layout,
                                   const copybook::Reference& reference, std::string_view option);

// For an option that names an item which does not suit it.
Error unsuitable(std::string_view option, const layout::Item& item, std::string_view what);

}  // namespace cobol_fdw::table
