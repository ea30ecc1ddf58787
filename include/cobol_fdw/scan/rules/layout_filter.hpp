#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cobol_fdw/scan/rules/redefines_guard.hpp"

namespace cobol_fdw::scan {

// Decides by `rules` and `layout` which records, or which unnested elements, are rows.
class LayoutFilter {
 public:
  enum class Selection : uint8_t { PassedOver, Row, Unknown };

  // The context is the root, for records, or else the unnested item.
  LayoutFilter(RecordBatch& batch, const layout::Address& context);

  bool keeps_all() const { return steps_.empty() && lacks_view_.empty(); }

  std::span<const Selection> judge(const Rows& rows);

  BadValue describe_unknown(size_t record) const;

 private:
  struct Step {
    StorageChoice choice;
    RedefinesGuard applies;             // the views around the storage
    std::vector<Selection> selections;  // by rule, with a last entry for none
  };

  void add_step(const table::StorageRules& rules, const layout::Address& context);
  void add_view_test(const table::StorageRules& rules, const layout::Address& context);
  void pass_over_ruleless(const Rows& rows);

  RecordBatch& batch_;
  std::vector<Step> steps_;
  // Each of these holds where a storage whose views all have rules is there, but meets none.
  std::vector<std::unique_ptr<CobolCondition>> lacks_view_;
  bool needs_any_rule_ = false;  // SKIP WHEN OTHER without a layout
  std::vector<Selection> selections_;
  std::vector<uint8_t> has_rule_;
};

}  // namespace cobol_fdw::scan
