#include "cobol_fdw/scan/record_batch.hpp"

#include <algorithm>

#include "cobol_fdw/scan/errors/invalid_views.hpp"
#include "cobol_fdw/scan/errors/record_check.hpp"
#include "cobol_fdw/scan/fields/line_widths.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"
#include "cobol_fdw/scan/rules/views.hpp"

namespace cobol_fdw::scan {

RecordBatch::RecordBatch(const table::Table& table, decode::Kernels kernels)
    : table_(table),
      kernels_(kernels),
      widths_(LineWidths::make(table)),
      extents_(table.layout().elastic_tables().size()),
      choices_(table.shape().rules().size()) {}

RecordBatch::~RecordBatch() = default;

void RecordBatch::load(const records::Batch& batch, std::string_view file) {
  batch_ = batch;
  file_ = file;
  provenances_ = {};
  while (indexes_.size() < batch.size()) indexes_.push_back(indexes_.size());
  forget_findings();

  if (widths_ != nullptr) widths_->load(batch_);
  counts_characters_ = widths_ != nullptr && widths_->counts_characters();
  lengths_ = unpadded_lengths_ = counts_characters_ ? widths_->lengths() : batch_.lengths;
  // With no bound, nothing takes a position for an offset in bytes.
  shortest_ = counts_characters_ ? 0 : std::max(batch.shortest, batch.padded_to);
  if (batch.padded_to > batch.shortest || counts_characters_) {
    copy_lengths();
    for (uint32_t& length : own_lengths_) length = std::max(length, batch.padded_to);
  }
}

void RecordBatch::load(Bytes record, bool is_first, bool is_last) {
  lone_length_ = record.size();
  records::Batch batch;
  batch.base = record.data();
  batch.starts = {&lone_start_, 1};
  batch.lengths = {&lone_length_, 1};
  batch.shortest = batch.longest = lone_length_;
  batch.opens_file = is_first;
  batch.closes_file = is_last;
  load(batch, std::string_view());
}

void RecordBatch::load(const records::Batch& batch, std::span<const Provenance> provenances) {
  load(batch, std::string_view());
  provenances_ = provenances;
}

RecordBatch::Provenance RecordBatch::provenance(size_t record) {
  Provenance provenance{file(record), record_number(record), is_first(record), is_last(record)};
  if (!table_.shape().reads_parents()) return provenance;
  for (const table::StorageRules& rules : table_.shape().rules()) {
    provenance.choices.push_back(levels_above(*rules.storage) == 0 ? choices(rules)[record] : 0);
  }
  return provenance;
}

uint32_t RecordBatch::byte_at(size_t record, uint32_t position) const {
  return counts_characters_ ? widths_->byte_at(record, position) : position;
}

bool RecordBatch::has_bad_records() {
  if (record_check_ == nullptr) record_check_ = std::make_unique<RecordCheck>(*this);
  if (!has_bad_records_) has_bad_records_ = record_check_->judge();
  return *has_bad_records_;
}

bool RecordBatch::is_bad_record(size_t record) {
  return has_bad_records() && record_check_->is_bad(record);
}

BadValue RecordBatch::describe_bad_record(size_t record) const {
  return record_check_->describe(record);
}

bool RecordBatch::may_be_misjudged(size_t record) {
  if (!is_bad_record(record)) return false;
  const uint32_t sure_end = record_check_->sure_end(record);
  const std::vector<table::StorageRules>& storages = table_.shape().rules();
  for (size_t i = 0; i < storages.size(); ++i) {
    if (levels_above(*storages[i].storage) == 0 && chooser(i).reach() > sure_end) return true;
  }
  return false;
}

RuleChooser& RecordBatch::chooser(size_t index) {
  std::unique_ptr<RuleChooser>& chooser = choices_[index].chooser;
  if (chooser == nullptr) {
    const layout::Address record{&table_.layout().root()};
    chooser = std::make_unique<RuleChooser>(*this, table_.shape().rules()[index], record);
  }
  return *chooser;
}

void RecordBatch::forget_findings() {
  ++generation_;
  has_bad_records_.reset();
}

void RecordBatch::copy_lengths() {
  own_lengths_.assign(lengths_.begin(), lengths_.end());
  lengths_ = own_lengths_;
}

void RecordBatch::blank_out(size_t record) {
  has_bad_records();
  if (lengths_.data() != own_lengths_.data()) copy_lengths();
  own_lengths_[record] = 0;
  shortest_ = 0;
  ++generation_;
}

OccursCounts& RecordBatch::unmeasured_extent(const layout::Item& elastic_item) {
  std::unique_ptr<OccursCounts>& extent = extents_[elastic_item.elastic_index].extent;
  if (extent == nullptr) extent = std::make_unique<OccursCounts>(*this, elastic_item);
  return *extent;
}

// An extent depends only on earlier ones of its 01, so taking those in order needs no recursion.
// An uneven table measures its own members, which find it marked as current while it does.
const OccursCounts& RecordBatch::extent(const layout::Item& elastic_item) {
  const layout::Item* outermost = &elastic_item;
  while (outermost->parent->uneven_table != nullptr) outermost = outermost->parent->uneven_table;
  const auto last = static_cast<size_t>(outermost->elastic_index);
  if (extents_[last].generation == generation_) return *extents_[elastic_item.elastic_index].extent;

  const std::vector<const layout::Item*>& items = table_.layout().elastic_tables();
  const size_t record_id = record_of(elastic_item).id;
  size_t next = last;
  while (next > 0 && extents_[next - 1].generation != generation_ &&
         items[next - 1]->id >= record_id)
    --next;
  for (; next <= last; ++next) {
    OccursCounts& extent = unmeasured_extent(*items[next]);
    extents_[next].generation = generation_;
    if (items[next]->parent->uneven_table == nullptr) extent.measure();
  }
  return *extents_[elastic_item.elastic_index].extent;
}

InvalidViews& RecordBatch::invalid_views(const layout::Item& storage) {
  std::unique_ptr<InvalidViews>& views = invalid_views_[&storage];
  if (views == nullptr) views = std::make_unique<InvalidViews>(*this, storage);
  return *views;
}

std::span<const uint32_t> RecordBatch::choices(const table::StorageRules& rules) {
  const size_t index = &rules - table_.shape().rules().data();
  Choices& choices = choices_[index];
  if (choices.generation == generation_) return choices.rules;

  if (!provenances_.empty() && table_.shape().reads_parents()) {
    choices.stored.clear();
    for (const Provenance& provenance : provenances_) {
      choices.stored.push_back(provenance.choices.empty() ? rules.rules.size()
                                                          : provenance.choices[index]);
    }
    choices.rules = choices.stored;
  } else {
    choices.rules = chooser(index).choose(rows());
  }
  choices.generation = generation_;
  return choices.rules;
}

BadValue RecordBatch::bad_record(size_t record, decode::Explanation why) const {
  BadValue value;
  value.why = std::move(why);
  value.converter = "record";
  value.bytes = value.record = batch_.record(record);
  value.encoding = table_.value_options().encoding.value();
  value.file = file(record);
  value.record_number = record_number(record).value();
  value.record_offset = batch_.offset(record);
  return value;
}

}  // namespace cobol_fdw::scan
