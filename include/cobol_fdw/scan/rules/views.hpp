#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cobol_fdw/scan/rules/cobol_condition.hpp"
#include "cobol_fdw/table/shape.hpp"

// Which views are in use, by the option `rules`.
namespace cobol_fdw::scan {

// Finds the first rule of one storage that holds.
class RuleChooser {
 public:
  RuleChooser(RecordBatch& frame, const table::StorageRules& rules, const layout::Address& context);

  // For each row, that rule's index, or the number of rules if none holds.
  std::span<const uint32_t> choose(const Rows& rows);

  // The end of the last field that the rules read in a row's own record, with nothing shrunk.
  uint32_t reach() const { return reach_; }

 private:
  // Rules nearly always look only at a short code, so each code's rule is remembered.
  struct Memo {
    struct Entry {
      uint64_t code = 0;
      uint32_t choice = UINT32_MAX;
    };

    uint32_t offset = 0;
    uint32_t end = 0;
    uint64_t mask = 0;           // of the bytes read, in the word at the offset
    std::vector<Entry> entries;  // by hash; none if the rules read more than such a word
  };

  void make_memo(const std::vector<Place>& places);
  bool recall(const Rows& rows);
  void evaluate(const Rows& rows);
  void remember(const Rows& rows);

  const RecordBatch& frame_;
  std::vector<std::unique_ptr<CobolCondition>> conditions_;  // OTHER, which is last, has none
  uint32_t reach_ = 0;
  Memo memo_;
  std::vector<uint32_t> choices_;
};

// The same, through the frame's record of it where the storage is in no table.
class StorageChoice {
 public:
  StorageChoice(RecordBatch& frame, const table::StorageRules& rules,
                const layout::Address& context);

  std::span<const uint32_t> choose(const Rows& rows);
  const table::StorageRules& rules() const { return *rules_; }

 private:
  RecordBatch* frame_;
  const table::StorageRules* rules_;
  std::unique_ptr<RuleChooser> in_table_;
  std::vector<uint32_t> choices_;
};

// Tells in which rows all of some views with rules are in use.
class RedefinesGuard {
 public:
  RedefinesGuard(RecordBatch& frame, const std::vector<const layout::Item*>& views,
                 const layout::Address& context);

  // For all the views with rules that an item in no table is, or is in.
  static RedefinesGuard for_records(RecordBatch& frame, const layout::Item& item);

  // Empty if there are no views.
  Mask in_use(const Rows& rows);
  bool is_always_in_use() const { return steps_.empty(); }

 private:
  struct Step {
    StorageChoice choice;
    const layout::Item* view;
  };

  std::vector<Step> steps_;
  std::vector<uint8_t> mask_;
};

// How many subscripts it takes to tell whether a view is in use.
size_t levels_above(const layout::Item& view);

// The views with rules that an item is, or is in, as far as that many subscripts tell.
std::vector<const layout::Item*> ruled_views_around(const table::Shape& shape,
                                                    const layout::Item& item, size_t levels);

}  // namespace cobol_fdw::scan
