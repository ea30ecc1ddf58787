#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/table/rules.hpp"

namespace cobol_fdw::table {

// A view whose latest record a scan must keep, for its columns or for a rule that says OF PARENT.
struct Parent {
  const layout::Item* view = nullptr;
  std::optional<size_t> above;  // the parent whose records make this one's be forgotten
  bool has_columns = false;
  // The views whose rows it is a parent of, itself included. Empty where that is all rows.
  std::vector<const layout::Item*> serves = {};
};

// What the options `rules`, `layout`, `parent` and `unnest` say about a layout's items.
class Shape {
 public:
  // `same_rules`, if given, has the same layout and `rules`, which then need not be parsed again.
  Shape(const layout::Layout& layout, const ShapeOptions& options,
        const Shape* same_rules = nullptr);

  // What a row is: an element of the unnested item, or else the root.
  const layout::Address& row() const { return row_; }

  // The views that `layout` names, and those that they lie in.
  const std::vector<const layout::Item*>& chosen() const { return chosen_; }

  // Each parent comes after those above it.
  const std::vector<Parent>& parents() const { return parents_; }

  // The option `parent` for a table whose `layout` is this view, if it needs one.
  std::optional<std::string> parent_option_for(const layout::Item& view) const;

  const std::vector<StorageRules>& rules() const { return rules_->storages; }
  const StorageRules* rules_of(const layout::Item& view) const;  // of its storage
  bool skips_others() const { return rules_->skips_others; }     // SKIP WHEN OTHER

  const std::vector<OptionalGroup>& optional_groups() const { return rules_->optional_groups; }
  const copybook::Condition* presence_rule(const layout::Item& item) const;
  bool is_optional(const layout::Item& item) const {
    return rules_->optional_indexes[item.id] >= 0;
  }

  bool reads_parents() const { return rules_->reads_parents; }  // some rule says OF PARENT
  bool uses_last() const { return rules_->uses_last; }
  // Whether the rules need to know which records begin and end their files.
  bool uses_places() const { return rules_->uses_first || uses_last() || reads_parents(); }

  // Refuses a rule that could be taken to read a parent's field where it reads its own record's
  // bytes. This is left until a table is read, so that any table can be defined.
  void check_parent_names() const;

  bool has_rule(const layout::Item& view) const { return rules_->has_rule[view.id]; }
  bool is_chosen(const layout::Item& view) const { return marks_[view.id].is_chosen; }

  // Whether an item is, or is in, a view that another has been chosen over.
  bool is_left_out(const layout::Item& item) const { return marks_[item.owner->id].is_left_out; }

  // Whether bad bytes in an item are errors. They are not where nothing says that it is in use.
  bool is_checked(const layout::Item& item) const { return unruled_storage(item) == nullptr; }

  // The outermost storage around an item in which no rule or `layout` says that its view is in use.
  const layout::Item* unruled_storage(const layout::Item& item) const;

  // Which of the parents gives an item's column its values, if any.
  std::optional<size_t> parent_level(const layout::Item& item) const;

  // Which of the parents OF PARENT reads an item from, if any.
  std::optional<size_t> parent_holding(const layout::Item& item) const;

 private:
  struct Marks {
    bool is_chosen = false;
    bool leads_to_parent = false;
    bool is_left_out = false;
    int listed_index = -1;  // in listed_
    int parent_index = -1;  // in parents_
  };

  // A view in the option `parent`.
  struct Listed {
    const layout::Item* view = nullptr;
    std::optional<size_t> above;
    bool is_parent = false;  // it is no leaf of a tree
  };

  void choose(const layout::Item& view);
  void leave_out_alternatives();
  void unnest(const layout::Item& table);

  void list_parents(const std::string& text);
  std::vector<bool> parents_with_columns() const;
  void track_parents();
  std::optional<size_t> listed_around(const layout::Item& item) const;

  const layout::Layout* layout_;
  layout::Address row_;
  std::shared_ptr<const Rules> rules_;
  std::vector<const layout::Item*> chosen_;
  std::string parent_text_;
  bool is_tree_ = false;
  std::vector<Listed> listed_;
  std::vector<Parent> parents_;
  std::vector<Marks> marks_;  // by item
};

}  // namespace cobol_fdw::table
