#include "cobol_fdw/encode/placement.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/scan/fields/occurs_counts.hpp"

namespace cobol_fdw::encode {
namespace {

using layout::Item;

uint32_t index_among_views(const Item& view) {
  const std::vector<const Item*>& views = view.storage->views;
  // Views are in copybook order.
  return std::ranges::lower_bound(views, view.id, {}, &Item::id) - views.begin();
}

scan::FieldRef whether_or_not_null(scan::FieldRef ref) {
  ref.obeys_null_indicator = false;
  return ref;
}

}  // namespace

BatchPlan::BatchPlan(const table::Table& table) : table_(table) {
  const table::Shape& shape = table.shape();
  for (const Item& item : table.layout().items()) {
    if (!item.in_record || item.parent == nullptr || is_alias(*item.entry)) continue;
    if (item.storage == &item && item.has_alternatives()) {
      ViewChoice& choice = choices.emplace_back(
          ViewChoice{&item, {}, PerOccurrence<ViewChoice::Chosen>(*item.parent)});
      choices_by_storage_[&item] = &choice;
    }
    if (item.has_alternatives() && shape.is_chosen(item)) {
      choices_by_storage_.at(item.storage)->forced = index_among_views(item);
    }
    if (shape.is_left_out(item)) continue;
    if (item.length_prefix != nullptr) {
      add_counter(item, item.length_prefix);
    } else if (shape.is_optional(item)) {
      add_counter(item, nullptr);
    } else if (item.has_depending_on()) {
      add_counter(item, item.counter);
    }
  }
}

void BatchPlan::add_counter(const Item& item, const Item* field) {
  Counter*& counter = counters_by_item_[field != nullptr ? field : &item];
  if (counter == nullptr) {
    counter = &counters.emplace_back(
        Counter{field, &item, table_.shape().is_optional(item),
                PerOccurrence<Counter::Count>(field != nullptr ? *field : *item.parent)});
  }
  counter->most =
      std::max(counter->most,
               item.has_occurs() ? item.occurs : item.field.size / character_size(item.field));
  counters_by_item_[&item] = counter;
}

Counter* BatchPlan::counter_of(const Item& item) const {
  const auto found = counters_by_item_.find(&item);
  return found != counters_by_item_.end() ? found->second : nullptr;
}

ItemPath BatchPlan::path_to(const Item& item) const {
  ItemPath path;
  for (const Item* at = item.owner; at->parent != nullptr; at = at->parent) {
    if (at->has_alternatives()) {
      path.views.push_back({choices_by_storage_.at(at->storage), index_among_views(*at)});
    }
    if (Counter* counter = at->has_occurs() ? counter_of(*at) : nullptr) {
      path.tables.push_back({counter, occurs_items_of(*at->parent).size(), at->entry->occurs->min});
    }
  }
  return path;
}

void BatchPlan::reset(size_t rows) {
  for (Counter& counter : counters) counter.counts.reset(rows);
  for (ViewChoice& choice : choices) choice.views.reset(rows);
}

void BatchPlan::demand(const ItemPath& path, size_t row, Subscripts subscripts, bool is_changed) {
  for (const auto& [counter, level, least] : path.tables) {
    if (level >= subscripts.size()) continue;
    Counter::Count& count = counter->counts.at(row, subscripts);
    uint32_t& extent = is_changed ? count.needed : count.held;
    extent = std::max({extent, subscripts[level] + 1, least});
  }
  for (const auto& [choice, index] : path.views) {
    if (!is_changed || choice->views.levels() > subscripts.size()) continue;
    ViewChoice::Chosen& chosen = choice->views.at(row, subscripts);
    chosen.view = chosen.has_value ? std::min(chosen.view, index) : index;
    chosen.has_value = true;
  }
}

void BatchPlan::demand_all(const ItemPath& path, Subscripts subscripts,
                           const decode::Values& values) {
  for (const ItemPath::Table& table : path.tables) {
    const uint32_t extent = std::max(subscripts[table.level] + 1, table.least);
    const size_t step = table.counter->counts.per_row();
    Counter::Count* const counts = &table.counter->counts.at(0, subscripts);
    const decode::Status* const status = values.status.data();
    for (size_t row = 0, rows = values.count; row < rows; ++row) {
      uint32_t& needed = counts[row * step].needed;
      needed = std::max(needed, extent * static_cast<uint32_t>(status[row] == decode::Status::Ok));
    }
  }
}

void BatchPlan::settle(const GivenRows& given) {
  for (Counter& counter : counters) {
    for (size_t row = 0; row < given.size(); ++row) {
      for (Counter::Count& count : counter.counts.of_row(row)) {
        const uint32_t worked_out =
            std::max(count.needed, count.is_recounted ? count.held : count.before);
        count.now = std::min(count.stated.value_or(worked_out), counter.most);
      }
    }
  }
  for (ViewChoice& choice : choices) {
    for (size_t row = 0; choice.forced && row < given.size(); ++row) {
      std::ranges::fill(choice.views.of_row(row), ViewChoice::Chosen{*choice.forced, true, true});
    }
  }
}

// As under record_format 'computed', a storage has its full size unless an option names the view.
const Item& BatchPlan::final_item(size_t row) const {
  const table::Shape& shape = table_.shape();
  const Item* at = &table_.layout().root();
  while (scan::ends_with_last_item(*at)) {
    const Item* last = at->children.back()->storage;
    if (last->has_alternatives()) {
      last = last->views[choices_by_storage_.at(last)->views.at(row, {}).view];
      if (at->parent != nullptr && !shape.has_rule(*last) && !shape.is_chosen(*last)) break;
    }
    at = last;
  }
  return *at;
}

Placement::Placement(const table::Table& table, BatchPlan& plan, uint32_t Counter::Count::*count)
    : batch(table, decode::Kernels::Scalar) {
  for (const Item* item : table.layout().variable_items()) {
    Counter* counter = plan.counter_of(*item);
    if (counter == nullptr) continue;
    batch.unmeasured_counts(*item).take_counts_from(
        [counter, count](uint32_t row, Subscripts subscripts) {
          return counter->counts.at(row, subscripts).*count;
        });
  }
}

void Placement::load_blank(size_t rows) {
  const uint32_t length = batch.table().layout().length();
  blank_.resize(length + 2 * kBufferMargin);
  starts_.resize(rows);
  lengths_.resize(rows, length);
  records::Batch raw;
  raw.base = &blank_[kBufferMargin];
  raw.starts = starts_;
  raw.lengths = lengths_;
  raw.shortest = raw.longest = length;
  batch.load(raw, std::string_view());
}

Occurrences::Occurrences(scan::RecordBatch& batch, const layout::Address& address)
    : batch_(&batch), address_(address) {
  if (address.free_levels() == 0) return;
  expansion_.emplace(batch, address, scan::Expansion::Filling::None);
  address_ = layout::address_in_rows(*address.item);
}

const scan::Rows& Occurrences::find() {
  rows_ = batch_->rows();
  if (expansion_) {
    expansion_->start(rows_, {});
    rows_ = expansion_->next(SIZE_MAX);
  }
  return rows_;
}

Site::Site(scan::RecordBatch& batch, const layout::Address& address, const layout::Field& field)
    : batch_(&batch),
      occurrences_(batch, address),
      size_(field.size),
      has_fixed_place_(scan::has_fixed_place(*address.item)),
      locator_(batch, whether_or_not_null({occurrences_.address(), field})) {}

Site::Site(scan::RecordBatch& batch, Occurrences occurrences, scan::FieldRef ref)
    : batch_(&batch),
      occurrences_(std::move(occurrences)),
      size_(ref.field.size),
      has_fixed_place_(scan::has_fixed_place(*ref.address.item)),
      locator_(batch, whether_or_not_null(std::move(ref))) {}

std::span<const Spot> Site::spots() {
  if (std::exchange(generation_, batch_->generation()) == batch_->generation()) return spots_;
  const scan::Rows rows = occurrences_.find();
  if (rows.empty()) spots_.clear();
  if (rows.empty() || (has_fixed_place_ && spots_.size() == rows.size())) return spots_;
  locator_.locate(rows, {});

  const decode::Cells found = locator_.cells();
  const auto offset = static_cast<uint32_t>(found.base - batch_->raw().base);
  const uint32_t* const present = locator_.is_everywhere() ? nullptr : locator_.present().data();
  const size_t count = found.count();
  const uint32_t size = size_;
  spots_.resize(count);
  Spot* const spots = spots_.data();
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t occurrence = present != nullptr ? present[i] : i;
    // Every record of a blank batch starts at 0.
    spots[i] = {rows.records[occurrence], occurrence, offset + found.offsets[i],
                found.sizes.empty() ? size : found.sizes[i]};
  }
  return spots_;
}

}  // namespace cobol_fdw::encode
