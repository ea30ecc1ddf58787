#include "cobol_fdw/scan/frame.hpp"

#include <algorithm>

#include "cobol_fdw/scan/extent.hpp"
#include "cobol_fdw/scan/views.hpp"

namespace cobol_fdw::scan {

Frame::Frame(const Table& table, decode::Kernels kernels)
    : table_(table), kernels_(kernels), choices_(table.shape().rules().size()) {}

Frame::~Frame() = default;

void Frame::load(const records::Batch& batch, std::string_view file) {
  batch_ = batch;
  file_ = file;
  provenances_ = {};
  while (indexes_.size() < batch.size()) indexes_.push_back(indexes_.size());
  forget_findings();

  lengths_ = batch.lengths;
  shortest_ = std::max(batch.shortest, batch.padded_to);
  if (batch.padded_to > batch.shortest) {
    copy_lengths();
    for (uint32_t& length : own_lengths_) length = std::max(length, batch.padded_to);
  }
}

void Frame::load(const records::Batch& batch, std::span<const Provenance> provenances) {
  load(batch, std::string_view());
  provenances_ = provenances;
}

void Frame::forget_findings() {
  extents_measured_ = 0;
  for (Choices& choices : choices_) choices.rules = {};
}

void Frame::copy_lengths() {
  own_lengths_.assign(lengths_.begin(), lengths_.end());
  lengths_ = own_lengths_;
}

void Frame::blank_out(size_t record) {
  if (lengths_.data() != own_lengths_.data()) copy_lengths();
  own_lengths_[record] = 0;
  shortest_ = 0;
  forget_findings();
}

const Extent& Frame::extent(const layout::Item& elastic_table) {
  // Each extent depends only on earlier ones, so taking them in order needs no recursion.
  const auto index = static_cast<size_t>(elastic_table.elastic_index);
  for (; extents_measured_ <= index; ++extents_measured_) {
    if (extents_.size() == extents_measured_) {
      const layout::Item& next = *table_.layout().elastic_tables()[extents_measured_];
      extents_.push_back(std::make_unique<Extent>(*this, next));
    }
    extents_[extents_measured_]->measure();
  }
  return *extents_[index];
}

std::span<const uint32_t> Frame::choices(const layout::StorageRules& rules) {
  Choices& choices = choices_[&rules - table_.shape().rules().data()];
  if (choices.chooser == nullptr) {
    const layout::Address record{&table_.layout().root()};
    choices.chooser = std::make_unique<RuleChooser>(*this, rules, record);
  }
  if (choices.rules.empty()) choices.rules = choices.chooser->choose(rows());
  return choices.rules;
}

BadValue Frame::bad_record(size_t record, decode::Explanation why) const {
  BadValue value;
  value.why = std::move(why);
  value.converter = "record";
  value.bytes = value.record = batch_.record(record);
  value.file = file(record);
  value.record_number = record_number(record).value();
  value.record_offset = batch_.offset(record);
  return value;
}

}  // namespace cobol_fdw::scan
