#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/scan/fields/code_memo.hpp"
#include "cobol_fdw/scan/rules/cobol_condition.hpp"

namespace cobol_fdw::scan {

// Finds the first rule of one storage that holds.
class RuleChooser {
 public:
  RuleChooser(RecordBatch& batch, const table::StorageRules& rules, const layout::Address& context);

  // For each row, the index of the first rule that holds, or the number of rules if none does.
  std::span<const uint32_t> choose(const Rows& rows);

  // The end of the last field that the rules read in a row's own record, with nothing shrunk.
  uint32_t reach() const { return reach_; }

 private:
  bool recall(const Rows& rows, ShortCode short_code);
  void evaluate(const Rows& rows);

  const RecordBatch& batch_;
  std::vector<std::unique_ptr<CobolCondition>> conditions_;  // OTHER, which is last, has none
  uint32_t reach_ = 0;
  // Rules nearly always read only a short code, so the choice for each code is remembered.
  std::optional<ShortCode> code_;
  std::unique_ptr<CodeMemo<uint32_t, 10>> memo_;
  std::vector<uint32_t> choices_;
};

// Chooses a storage's rule for rows. Outside any OCCURS the choice is by record, and is shared
// through the batch.
class StorageChoice {
 public:
  StorageChoice(RecordBatch& batch, const table::StorageRules& rules,
                const layout::Address& context);

  std::span<const uint32_t> choose(const Rows& rows);
  const table::StorageRules& rules() const { return *rules_; }

 private:
  RecordBatch* batch_;
  const table::StorageRules* rules_;
  std::unique_ptr<RuleChooser> in_table_;
  std::vector<uint32_t> choices_;
};

// How many subscripts it takes to tell whether a view is in use.
size_t levels_above(const layout::Item& view);

}  // namespace cobol_fdw::scan
