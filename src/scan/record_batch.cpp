#include "cobol_fdw/scan/record_batch.hpp"

#include <algorithm>
#include <cassert>

#include "cobol_fdw/scan/errors/invalid_views.hpp"
#include "cobol_fdw/scan/errors/record_check.hpp"
#include "cobol_fdw/scan/fields/line_widths.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"
#include "cobol_fdw/scan/rules/rule_chooser.hpp"

namespace cobol_fdw::scan {

RecordBatch::RecordBatch(const table::Table& table, decode::Kernels kernels)
    : table_(table),
      kernels_(kernels),
      widths_(LineWidths::make(table)),
      counts_(table.layout().variable_items().size()),
      choices_(table.shape().rules().size()) {}

RecordBatch::~RecordBatch() = default;

void RecordBatch::load(const records::Batch& raw, std::string_view file) {
  assert(raw.lengths.size() == raw.size());
  assert(std::ranges::all_of(raw.lengths, [&](uint32_t length) {
    return length >= raw.shortest && length <= raw.longest;
  }));
  raw_ = raw;
  file_ = file;
  provenances_ = {};
  while (indexes_.size() < raw.size()) indexes_.push_back(indexes_.size());
  forget_findings();

  if (widths_ != nullptr) widths_->load(raw_);
  counts_characters_ = widths_ != nullptr && widths_->counts_characters();
  lengths_ = unpadded_lengths_ = counts_characters_ ? widths_->lengths() : raw_.lengths;
  // Where positions count characters, a bound of 0 turns off the shortcuts that take them for
  // bytes.
  shortest_ = counts_characters_ ? 0 : std::max(raw.shortest, raw.padded_to);
  if (raw.padded_to > raw.shortest || counts_characters_) {
    copy_lengths();
    for (uint32_t& length : own_lengths_) length = std::max(length, raw.padded_to);
  }
}

void RecordBatch::load(Bytes record, bool is_first, bool is_last) {
  lone_length_ = record.size();
  records::Batch raw;
  raw.base = record.data();
  raw.starts = {&lone_start_, 1};
  raw.lengths = {&lone_length_, 1};
  raw.shortest = raw.longest = lone_length_;
  raw.opens_file = is_first;
  raw.closes_file = is_last;
  load(raw, std::string_view());
}

void RecordBatch::load(const records::Batch& raw, std::span<const Provenance> provenances) {
  load(raw, std::string_view());
  provenances_ = provenances;
}

bool RecordBatch::holds(const Rows& some) const {
  for (size_t i = 0; i < some.size(); ++i) {
    if (some.records[i] >= size() || some.starts[i] != raw_.starts[some.records[i]]) return false;
  }
  return true;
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

OccursCounts& RecordBatch::unmeasured_counts(const layout::Item& variable_item) {
  std::unique_ptr<OccursCounts>& counts = counts_[variable_item.variable_index].counts;
  if (counts == nullptr) counts = std::make_unique<OccursCounts>(*this, variable_item);
  return *counts;
}

// An item's counts depend only on those of earlier items of its 01, so measuring those in order
// needs no recursion. An uneven item is marked as current before it measures its own members.
const OccursCounts& RecordBatch::counts(const layout::Item& variable_item) {
  const layout::Item* outermost = &variable_item;
  while (outermost->parent->uneven_item != nullptr) outermost = outermost->parent->uneven_item;
  const auto last = static_cast<size_t>(outermost->variable_index);
  if (counts_[last].generation == generation_) return *counts_[variable_item.variable_index].counts;

  const std::vector<const layout::Item*>& items = table_.layout().variable_items();
  const size_t record_id = record_of(variable_item).id;
  size_t next = last;
  while (next > 0 && counts_[next - 1].generation != generation_ &&
         items[next - 1]->id >= record_id)
    --next;
  for (; next <= last; ++next) {
    OccursCounts& counts = unmeasured_counts(*items[next]);
    counts_[next].generation = generation_;
    if (items[next]->parent->uneven_item == nullptr) counts.measure();
  }
  return *counts_[variable_item.variable_index].counts;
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
  value.bytes = value.record = raw_.record(record);
  value.encoding = table_.value_options().encoding.value();
  value.file = file(record);
  value.record_number = record_number(record).value();
  value.record_offset = raw_.offset(record);
  return value;
}

}  // namespace cobol_fdw::scan
