#include "cobol_fdw/scan/field_reader.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/layout/types.hpp"
#include "cobol_fdw/scan/extent.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;

const layout::Item* innermost_view(const layout::Item* item) {
  while (item != nullptr && !item->has_rivals()) item = item->parent;
  return item;
}

std::unique_ptr<decode::Decoder> plain_decoder(const Frame& frame, const layout::Field& field,
                                               const layout::ColumnType& type) {
  return decode::make_decoder(field, type, frame.table().value_options(), frame.kernels());
}

}  // namespace

FieldReader::FieldReader(Frame& frame, const Place& place, std::unique_ptr<decode::Decoder> decoder)
    : frame_(frame), place_(place), locator_(frame, place), decoder_(std::move(decoder)) {}

FieldReader::FieldReader(Frame& frame, const layout::Item& item, const layout::ColumnType& type)
    : FieldReader(frame, {{&item}, item.field}, plain_decoder(frame, item.field, type)) {}

void FieldReader::obey_length_prefix() {
  const layout::Item* prefix = place_.address.item->length_prefix;
  if (prefix == nullptr) return;
  length_prefix_ = std::make_unique<FieldReader>(
      frame_, Place{layout::address_of(*prefix, {}, place_.address), prefix->field},
      plain_decoder(frame_, prefix->field, {layout::TypeKind::Bigint}));
}

void FieldReader::check_as_counter() {
  const layout::Item& item = *place_.address.item;
  for (const layout::Item* table : item.counted_tables) {
    // A table in a view of its own is not there in every record that has the counter.
    if (innermost_view(table) == innermost_view(&item)) counted_tables_.push_back(table);
  }
}

decode::Values& FieldReader::read(const Rows& rows, Mask wanted) {
  locator_.locate(rows, wanted, length_prefix_ ? &length_prefix_->read(rows, wanted) : nullptr);
  decoder_->decode(locator_.cells(), values_);
  if (!locator_.is_everywhere()) spreader_.spread(values_, locator_.present(), locator_.status());
  mark_miscounts(rows);
  return values_;
}

void FieldReader::mark_miscounts(const Rows& rows) {
  for (const layout::Item* table : counted_tables_) {
    const Extent& extent = frame_.extent(*table);
    for (size_t row = 0; !extent.is_sound && row < rows.size(); ++row) {
      if (values_.status[row] == Status::Ok && extent.is_miscounted(rows.records[row])) {
        values_.mark(row, Status::BadCounter);
      }
    }
  }
}

BadValue FieldReader::describe(size_t row) const {
  const uint32_t record = locator_.rows().records[row];
  switch (const Status status = values_.status[row]) {
    case Status::BadCounter: {
      for (const layout::Item* table : counted_tables_) {
        const Extent& extent = frame_.extent(*table);
        if (extent.is_miscounted(record)) return extent.describe(record);
      }
      BadValue value = locator_.culprit(row).describe(record);
      value.is_indirect = true;
      return value;
    }
    case Status::BadLength: {
      const decode::Values& lengths = length_prefix_->values();
      BadValue value =
          lengths.status[row] != Status::Ok
              ? length_prefix_->describe(row)
              : length_prefix_->blame(
                    row, {ErrorKind::InvalidValue, "invalid VARCHAR length",
                          concat("It is ", lengths.integers[row], ", and field ",
                                 quote(place_.address.item->name()), " has ",
                                 count_of(locator_.bytes(row).size(), "byte"), " in this record."),
                          ""});
      value.is_indirect = true;
      return value;
    }
    case Status::CutShort:
      return blame(row, {ErrorKind::InvalidValue, "record ends",
                         concat("A number cannot be read from ", locator_.bytes(row).size(),
                                " of its ", place_.field.size, " bytes."),
                         "Check that the copybook is this file's."});
    default:
      return blame(row, decoder_->explain(locator_.bytes(row), status));
  }
}

BadValue FieldReader::blame(size_t row, decode::Explanation why) const {
  const Rows& rows = locator_.rows();
  const layout::Address& address = place_.address;
  const auto of_row = rows.subscripts_of(row).first(address.row_levels);
  std::vector<uint32_t> subscripts(of_row.begin(), of_row.end());
  subscripts.insert(subscripts.end(), address.fixed.begin(), address.fixed.end());

  BadValue value = frame_.bad_record(rows.records[row], std::move(why));
  value.field =
      frame_.table().layout().spelling_of(*address.item) + layout::subscript_suffix(subscripts);
  value.converter = layout::kind_name(place_.field);
  value.position = locator_.position(row);
  value.bytes = locator_.bytes(row);
  return value;
}

}  // namespace cobol_fdw::scan
