#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cobol_fdw/scan/rules/views.hpp"

namespace cobol_fdw::scan {

// Decides by `rules` and `layout` which records, or which elements of an unnested table, are rows.
class LayoutFilter {
 public:
  enum class Verdict : uint8_t { PassedOver, Row, Unknown };

  // The context is the root, for records, or the unnested table.
  LayoutFilter(RecordBatch& frame, const layout::Address& context);

  bool keeps_all() const { return steps_.empty() && lacks_view_.empty(); }

  std::span<const Verdict> judge(const Rows& rows);

  BadValue describe_unknown(size_t record) const;

 private:
  struct Step {
    StorageChoice choice;
    RedefinesGuard applies;         // the views around the storage
    std::vector<Verdict> verdicts;  // by rule, with a last entry for none
  };

  void add_step(const table::StorageRules& rules, const layout::Address& context);
  void add_view_test(const table::StorageRules& rules, const layout::Address& context);
  void pass_over_ruleless(const Rows& rows);

  RecordBatch& frame_;
  std::vector<Step> steps_;
  // For each storage whose views all have rules: whether it is there, and meets none of them.
  std::vector<std::unique_ptr<CobolCondition>> lacks_view_;
  bool needs_any_rule_ = false;  // SKIP WHEN OTHER without a layout
  std::vector<Verdict> verdicts_;
  std::vector<uint8_t> has_rule_;
};

}  // namespace cobol_fdw::scan
