#include "cobol_fdw/scan/fields/field_reader.hpp"

#include <algorithm>
#include <cassert>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/layout/types.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;

const layout::Item* innermost_view(const layout::Item* item) {
  while (item != nullptr && !item->has_alternatives()) item = item->parent;
  return item;
}

}  // namespace

FieldReader::FieldReader(RecordBatch& batch, const FieldRef& ref,
                         std::unique_ptr<decode::Decoder> decoder)
    : batch_(batch), ref_(ref), locator_(batch, ref), decoder_(std::move(decoder)) {}

FieldReader::FieldReader(RecordBatch& batch, const FieldRef& ref, layout::TypeKind type)
    : FieldReader(
          batch, ref,
          decode::make_decoder(ref.field, {type}, batch.table().value_options(), batch.kernels())) {
}

void FieldReader::obey_length_prefix() {
  const layout::Item& item = *ref_.address.item;
  const layout::Item* prefix = item.length_prefix;
  // An unpadded VARCHAR has no bytes beyond its length.
  if (prefix == nullptr || item.occurrence_shrinks()) return;
  length_prefix_ = std::make_unique<FieldReader>(
      batch_, FieldRef{layout::address_of(*prefix, {}, ref_.address), prefix->field},
      layout::TypeKind::Bigint);
}

void FieldReader::check_as_counter() {
  const layout::Item& item = *ref_.address.item;
  for (const layout::Item* occurs_item : item.counted_items) {
    // An OCCURS item in another view or element than its counter may be absent where the counter is
    // present, and then says nothing about it.
    if (innermost_view(occurs_item) == innermost_view(&item) &&
        occurs_item->parent->uneven_item == item.uneven_item &&
        !batch_.table().shape().is_optional(*occurs_item)) {
      counted_items_.push_back(occurs_item);
    }
  }
}

decode::Values& FieldReader::read(const Rows& rows, Mask wanted) {
  locator_.locate(rows, wanted, length_prefix_ ? &length_prefix_->read(rows, wanted) : nullptr);
  assert(locator_.cells_lie_in_records());
  decoder_->decode(locator_.cells(), values_);
  if (!locator_.is_everywhere()) spreader_.spread(values_, locator_.present(), locator_.status());
  mark_miscounts();
  return values_;
}

void FieldReader::mark_miscounts() {
  const auto is_sound = [&](const layout::Item* occurs_item) {
    return batch_.counts(*occurs_item).is_sound();
  };
  if (std::ranges::all_of(counted_items_, is_sound)) return;
  for (size_t row = 0; row < values_.count; ++row) {
    if (values_.status[row] == Status::Ok && miscounted(row) != nullptr) {
      values_.mark(row, Status::BadCounter);
    }
  }
}

const OccursCounts* FieldReader::miscounted(size_t row) const {
  for (const layout::Item* occurs_item : counted_items_) {
    const OccursCounts& counts = batch_.counts(*occurs_item);
    if (counts.is_miscounted(locator_.slot(row))) return &counts;
  }
  return nullptr;
}

BadValue FieldReader::describe(size_t row) const {
  switch (const Status status = values_.status[row]) {
    case Status::BadCounter:
      return locator_.status_of(row) == status ? locator_.bad_counter(row).describe()
                                               : miscounted(row)->describe(locator_.slot(row));
    case Status::BadLength: {
      const decode::Values& lengths = length_prefix_->values();
      BadValue value =
          lengths.status[row] != Status::Ok
              ? length_prefix_->describe(row)
              : length_prefix_->blame(
                    row, {ErrorKind::InvalidValue, "invalid VARCHAR length",
                          concat("It is ", lengths.integers[row], ", and field ",
                                 quote(ref_.address.item->name()), " has ",
                                 count_of(locator_.bytes(row).size(), "byte"), " in this record."),
                          ""});
      value.is_indirect = true;
      return value;
    }
    case Status::CutShort:
      if (may_be_short(ref_.field) || locator_.bytes(row).size() == ref_.field.size) {
        return blame(
            row,
            {ErrorKind::InvalidValue, "null indicator is missing", "The record ends before it.",
             "Check that the copybook is this file's, and the option null_indicators."});
      }
      return blame(row, {ErrorKind::InvalidValue, "record ends",
                         concat("A number cannot be read from ", locator_.bytes(row).size(),
                                " of its ", ref_.field.size, " bytes."),
                         "Check that the copybook is this file's."});
    default:
      return blame(row, decoder_->explain(locator_.bytes(row), status));
  }
}

BadValue FieldReader::blame(size_t row, decode::Explanation why) const {
  const Rows& rows = locator_.rows();
  const layout::Address& address = ref_.address;
  const auto of_row = rows.subscripts_of(row).first(address.row_levels);
  std::vector<uint32_t> subscripts(of_row.begin(), of_row.end());
  subscripts.insert(subscripts.end(), address.fixed.begin(), address.fixed.end());

  BadValue value = batch_.bad_record(rows.records[row], std::move(why));
  value.field =
      batch_.table().layout().spelling_of(*address.item) + layout::subscript_suffix(subscripts);
  value.converter = layout::kind_name(ref_.field);
  value.bytes = locator_.bytes(row);
  value.position = batch_.counts_characters() ? value.bytes.data() - value.record.data()
                                              : locator_.position(row);
  return value;
}

}  // namespace cobol_fdw::scan
