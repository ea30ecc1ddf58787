#include "cobol_fdw/scan/fields/record_map.hpp"

#include "cobol_fdw/scan/fields/occurs_counts.hpp"

namespace cobol_fdw::scan {
namespace {

const layout::Item* counter_of(BadCounter culprit) {
  return culprit ? culprit.extent->item().counter : nullptr;
}

}  // namespace

Rows RecordMap::row_at(std::span<const uint32_t> subscripts) const {
  const Rows record = frame_.rows();
  return {record.records, record.starts, subscripts, subscripts.size()};
}

const Locator& RecordMap::locate(const layout::Item& item, std::span<const uint32_t> subscripts) {
  auto found = locators_.find(&item);
  if (found == locators_.end()) {
    Place place{layout::address_in_rows(item), item.field};
    place.obeys_null_indicator = false;
    found = locators_.try_emplace(&item, frame_, place).first;
  }
  found->second.locate(row_at(subscripts), {});
  return found->second;
}

RecordMap::Span RecordMap::find(const layout::Item& item, std::span<const uint32_t> subscripts) {
  const Locator& locator = locate(item, subscripts);
  const bool is_lost = locator.status_of(0) == decode::Status::BadCounter;
  return {locator.position(0), locator.size(0), is_lost ? counter_of(locator.culprit(0)) : nullptr};
}

RecordMap::Count RecordMap::count(const layout::Item& table, std::span<const uint32_t> subscripts) {
  if (!table.is_elastic()) return {table.occurs};
  Expansion& expansion =
      expansions_.try_emplace(&table, frame_, layout::Address{&table, subscripts.size()})
          .first->second;
  expansion.start(row_at(subscripts), {});
  return {static_cast<uint32_t>(expansion.element_count(0)), counter_of(expansion.culprit(0))};
}

bool RecordMap::is_null(const layout::Item& item, std::span<const uint32_t> subscripts) {
  if (item.null_indicator == nullptr) return false;
  const size_t levels = layout::tables_of(*item.null_indicator).size();
  const Locator& indicator = locate(*item.null_indicator, subscripts.first(levels));
  return indicator.status_of(0) == decode::Status::Ok && indicator.bytes(0)[0] != 0;
}

}  // namespace cobol_fdw::scan
