#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cobol_fdw/scan/rules/rule_chooser.hpp"

namespace cobol_fdw::scan {

// Tells in which rows the rules say that all of the given views are in use.
class RedefinesGuard {
 public:
  RedefinesGuard(RecordBatch& batch, const std::vector<const layout::Item*>& views,
                 const layout::Address& context);

  // Guards an item outside any OCCURS by all the views with rules that it is, or is in.
  static RedefinesGuard for_records(RecordBatch& batch, const layout::Item& item);

  // The mask is empty if there are no views.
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

// The views with rules that an item is, or is in, less those that need more than `levels`
// subscripts.
std::vector<const layout::Item*> ruled_views_around(const table::Shape& shape,
                                                    const layout::Item& item, size_t levels);

}  // namespace cobol_fdw::scan
