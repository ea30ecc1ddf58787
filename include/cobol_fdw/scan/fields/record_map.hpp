#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

#include "cobol_fdw/scan/fields/expansion.hpp"
#include "cobol_fdw/scan/fields/locator.hpp"

namespace cobol_fdw::scan {

// Where the items of one record lie, exactly as a scan would find them. It is for callers that go
// through a record item by item, whichever views are in use. Subscripts count from 0.
class RecordMap {
 public:
  explicit RecordMap(const table::Table& table)
      : batch_(own_batch_.emplace(table, decode::Kernels::Scalar)) {}
  // For a batch into which the caller loads one record at a time.
  explicit RecordMap(RecordBatch& batch) : batch_(batch) {}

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

  // The record, or one of its elements, as a row. The subscripts must outlive the result.
  Rows row_at(std::span<const uint32_t> subscripts) const;

 private:
  const Locator& locate(const layout::Item& item, std::span<const uint32_t> subscripts);

  std::optional<RecordBatch> own_batch_;
  RecordBatch& batch_;
  std::unordered_map<const layout::Item*, Locator> locators_;
  std::unordered_map<const layout::Item*, Expansion> expansions_;
};

}  // namespace cobol_fdw::scan
