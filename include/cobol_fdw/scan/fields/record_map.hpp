#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

#include "cobol_fdw/scan/fields/expansion.hpp"
#include "cobol_fdw/scan/fields/locator.hpp"

namespace cobol_fdw::scan {

// Where the items of one record lie, exactly as a scan would find them. It is for callers that go
// through a record item by item, whichever views are in use. Subscripts count from 0.
class RecordMap {
 public:
  explicit RecordMap(const table::Table& table) : batch_(table, decode::Kernels::Scalar) {}

  // The record needs kBufferMargin readable bytes around it.
  void load(Bytes record) { batch_.load(record); }
  RecordBatch& batch() { return batch_; }

  // In these two results, the other members mean nothing if `bad_counter` is set.
  struct Span {
    uint32_t offset = 0;
    uint32_t size = 0;  // less what the item leaves unused, but not cut at the record's end
    const layout::Item* bad_counter = nullptr;
  };
  struct Count {
    uint32_t count = 0;
    const layout::Item* bad_counter = nullptr;
  };

  // Finds an occurrence in use, given a subscript for each OCCURS at or around the item.
  Span find(const layout::Item& item, std::span<const uint32_t> subscripts);

  // Counts the elements in use, given a subscript for each OCCURS around this one.
  Count count(const layout::Item& table, std::span<const uint32_t> subscripts);

  // Whether an item's null indicator is set.
  bool is_null(const layout::Item& item, std::span<const uint32_t> subscripts);

 private:
  Rows row_at(std::span<const uint32_t> subscripts) const;
  const Locator& locate(const layout::Item& item, std::span<const uint32_t> subscripts);

  RecordBatch batch_;
  std::unordered_map<const layout::Item*, Locator> locators_;
  std::unordered_map<const layout::Item*, Expansion> expansions_;
};

}  // namespace cobol_fdw::scan
