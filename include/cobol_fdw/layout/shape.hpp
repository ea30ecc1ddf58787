#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::layout {

struct ViewRule {
  const Item* view = nullptr;                    // null for SKIP
  std::optional<copybook::Condition> condition;  // none for OTHER
};

// The rules among the views of one storage, in the order in which they are tried.
struct StorageRules {
  const Item* storage = nullptr;
  std::vector<ViewRule> rules;
};

// What the options `rules`, `layout`, `parent` and `unnest` say about a layout's items.
class Shape {
 public:
  Shape(const Layout& layout, const ShapeOptions& options);

  // What a row is: an element of the unnested table, or else the root.
  const Address& row() const { return row_; }

  // The views that `layout` names, and those that they lie in.
  const std::vector<const Item*>& chosen() const { return chosen_; }
  const std::vector<const Item*>& parents() const { return parents_; }

  const std::vector<StorageRules>& rules() const { return rules_; }
  const StorageRules* rules_of(const Item& view) const;  // of its storage
  bool skips_others() const { return skips_others_; }    // SKIP WHEN OTHER

  bool has_rule(const Item& view) const { return marks_[view.id].has_rule; }
  bool is_chosen(const Item& view) const { return marks_[view.id].is_chosen; }

  // Whether an item is, or is in, a view that another has been chosen over.
  bool is_left_out(const Item& item) const { return marks_[item.owner->id].is_left_out; }

  // Whether bad bytes in an item are errors. They are not where nothing says that it is in use.
  bool is_checked(const Item& item) const;

  // Which of the parents an item is in, if any.
  std::optional<size_t> parent_level(const Item& item) const;

 private:
  struct Marks {
    bool has_rule = false;
    bool is_chosen = false;
    bool leads_to_parent = false;
    bool is_left_out = false;
  };

  void add_rules(const Layout& layout, const std::string& text);
  void choose(const Item& view);
  void add_parent(const Item& view);
  void leave_out_rivals(const Layout& layout);
  void unnest(const Item& table);

  Address row_;
  std::vector<const Item*> chosen_;
  std::vector<const Item*> parents_;
  std::vector<StorageRules> rules_;
  std::unordered_map<const Item*, size_t> rules_by_storage_;
  bool skips_others_ = false;
  std::vector<Marks> marks_;  // by item
};

// The item that an option's value names.
const Item& resolve_option(const Layout& layout, const std::string& value, std::string_view option);

}  // namespace cobol_fdw::layout
