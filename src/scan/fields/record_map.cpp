#include "cobol_fdw/scan/fields/record_map.hpp"

#include "cobol_fdw/scan/fields/occurs_counts.hpp"

namespace cobol_fdw::scan {
namespace {

const layout::Item* counter_of(BadCounter bad_counter) {
  return bad_counter ? bad_counter.counts->item().counter : nullptr;
}

}  // namespace

Rows RecordMap::row_at(std::span<const uint32_t> subscripts) const {
  const Rows record = batch_.rows();
  return {record.records, record.starts, subscripts, subscripts.size()};
}

const Locator& RecordMap::locate(const layout::Item& item, std::span<const uint32_t> subscripts) {
  auto found = locators_.find(&item);
  if (found == locators_.end()) {
    FieldRef ref{layout::address_in_rows(item), item.field};
    ref.obeys_null_indicator = false;
    found = locators_.try_emplace(&item, batch_, ref).first;
  }
  found->second.locate(row_at(subscripts), {});
  return found->second;
}

RecordMap::Span RecordMap::find(const layout::Item& item, std::span<const uint32_t> subscripts) {
  const Locator& locator = locate(item, subscripts);
  const bool is_lost = locator.status_of(0) == decode::Status::BadCounter;
  return {locator.position(0), locator.size(0),
          is_lost ? counter_of(locator.bad_counter(0)) : nullptr};
}

RecordMap::Count RecordMap::count(const layout::Item& occurs_item,
                                  std::span<const uint32_t> subscripts) {
  if (!occurs_item.size_varies()) return {occurs_item.occurs};
  Expansion& expansion =
      expansions_
          .try_emplace(&occurs_item, batch_, layout::Address{&occurs_item, subscripts.size()})
          .first->second;
  expansion.start(row_at(subscripts), {});
  return {static_cast<uint32_t>(expansion.element_count(0)), counter_of(expansion.bad_counter(0))};
}

bool RecordMap::is_null(const layout::Item& item, std::span<const uint32_t> subscripts) {
  if (item.null_indicator == nullptr) return false;
  const size_t levels = layout::occurs_items_of(*item.null_indicator).size();
  const Locator& indicator = locate(*item.null_indicator, subscripts.first(levels));
  return indicator.status_of(0) == decode::Status::Ok && indicator.bytes(0)[0] != 0;
}

}  // namespace cobol_fdw::scan
