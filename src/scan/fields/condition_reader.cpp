// A level 88 name as a boolean column.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;
using layout::TypeKind;

// Text is compared by its bytes, so it need only be there; a number must also be valid.
FieldReader subject_reader(RecordBatch& frame, const table::Column& column,
                           const layout::Address& name) {
  const layout::Field& field = name.item->field;
  const Place place{layout::address_of(*name.item->parent, {}, name), field};
  const ValueOptions& options = column.options.values;
  if (field.is_decimal() || field.is_float()) return number_reader(frame, place, options);
  return {frame, place, decode::make_decoder(field, {TypeKind::Bytea}, options, frame.kernels())};
}

class ConditionReader final : public ValueReader {
 public:
  ConditionReader(RecordBatch& frame, const table::Column& column, const layout::Address& name)
      : predicate_(make_predicate(
            name, {frame, name, column.options.values, concat("column ", quote(column.name))})),
        subject_(subject_reader(frame, column, name)) {}

  decode::Values& read(const Rows& rows, Mask wanted) override {
    const decode::Values& subject = subject_.read(rows, wanted);
    const Mask holds = predicate_->test(rows);
    values_.reset(decode::Form::Integer, rows.size());
    std::copy(holds.begin(), holds.end(), values_.integers.begin());
    for (size_t row = 0; !subject.all_ok && row < rows.size(); ++row) {
      // A name for SPACES holds although the number beneath it is NULL or invalid.
      const bool is_true = holds[row] != 0 && (wanted.empty() || wanted[row] != 0);
      if (subject.status[row] != Status::Ok && !is_true) values_.mark(row, subject.status[row]);
    }
    return values_;
  }

  BadValue describe(size_t row) const override {
    BadValue value = subject_.describe(row);
    value.is_indirect = true;
    return value;
  }

 private:
  std::unique_ptr<CobolCondition> predicate_;
  FieldReader subject_;
  decode::Values values_;
};

}  // namespace

std::unique_ptr<ValueReader> make_condition_reader(RecordBatch& frame, const table::Column& column,
                                                   const layout::Address& address) {
  if (column.type.kind != TypeKind::Boolean) {
    throw Error(ErrorKind::TypeMismatch,
                concat("column ", quote(column.name), " must be boolean, since ",
                       quote(address.item->name()), " is a level 88 name"));
  }
  return std::make_unique<ConditionReader>(frame, column, address);
}

}  // namespace cobol_fdw::scan
