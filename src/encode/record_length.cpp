#include "cobol_fdw/encode/record_length.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::encode {

using decode::Status;
using layout::Item;

RecordLength::RecordLength(const table::Table& table, const BatchPlan& plan,
                           std::deque<TargetField>& targets, scan::RecordBatch& written,
                           const Conventions& conventions)
    : table_(table), written_(written), expression_(table.options().records.length_field.value()) {
  for (const copybook::Reference& name : expression_.fields()) {
    const Item& item = table::resolve_length_field(table.layout(), name);
    // Like a VARCHAR's, such a length often has more digits than its picture.
    layout::Field field = item.field;
    field.full_range = field.kind == layout::FieldKind::Binary;
    Operand& operand = operands_.emplace_back(
        Operand{&item,
                {written, scan::FieldRef{{&item}, item.field}, layout::TypeKind::Bigint},
                plan.counter_of(item) == nullptr
                    ? make_field_writer(field, table.value_options(), conventions)
                    : nullptr});
    for (TargetField& target : targets) {
      // Other views of the record may describe the same length under other names.
      const layout::Address& address = target.column().origin.address;
      if (target.column().is_array || layout::offset_of(address) != item.offset ||
          address.item->field.size != item.field.size)
        continue;
      target.null_gives_nothing = true;
      operand.columns.push_back(&target.given);
    }
  }
  values_.resize(operands_.size());
}

std::optional<int64_t> RecordLength::evaluate() const {
  return expression_.evaluate(values_, table_.options().records.length_adjustment);
}

// Gives an operand the least value that makes the record long enough, if the expression is linear.
void RecordLength::solve(Operand& unknown, uint32_t length, uint8_t* record, uint64_t row_number) {
  const auto length_with = [&](int64_t value) {
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i].item == unknown.item) values_[i] = value;
    }
    return Int128{evaluate().value_or(0)};
  };
  const Int128 base = length_with(0);
  const Int128 step = length_with(1) - base;
  const Int128 missing = length - base;
  const Int128 value =
      step == 0 ? 0 : (missing + (missing > 0 ? std::max(step, -step) - 1 : 0)) / step;
  length_with(static_cast<int64_t>(value));
  const Item& item = *unknown.item;
  const Status status =
      unknown.writer->put_decimal({value}, {record + item.offset, item.field.size});
  if (status == Status::Ok) return;
  decode::Explanation why = explain_fault(status, item, item.field, table_.options().encoding());
  why.reason = concat("The record has ", count_of(length, "byte"), ". ", why.reason);
  throw refuse_row(why, row_number);
}

void RecordLength::read() {
  for (Operand& operand : operands_) operand.reader.read(written_.rows(), {});
}

void RecordLength::settle(const GivenRows& given, RecordBuffer& records,
                          const RecordBuffer* originals) {
  for (size_t row = 0; row < given.size(); ++row) {
    const auto is_changed = [&](const GivenColumn* column) { return column->is_changed(row, row); };
    const auto states = [&](const GivenColumn* column) {
      return is_changed(column) && !column->is_null(row, row);
    };
    bool is_kept = given.is_copy(row) && records.lengths[row] == originals->lengths[row];
    Operand* unknown = nullptr;
    for (size_t i = 0; i < operands_.size(); ++i) {
      Operand& operand = operands_[i];
      values_[i] = operand.reader.values().integers[row];
      is_kept = is_kept && std::ranges::none_of(operand.columns, is_changed);
      if (unknown == nullptr && operand.writer != nullptr &&
          std::ranges::none_of(operand.columns, states))
        unknown = &operand;
    }
    if (is_kept) continue;
    const bool keeps_bytes = given.is_copy(row) && evaluate() == records.lengths[row];
    if (unknown != nullptr && !keeps_bytes)
      solve(*unknown, records.lengths[row], records.at(row), given.numbers[row]);

    const int64_t length = evaluate().value_or(-1);
    if (length <= 0 || length > records.room(row)) {
      throw refuse_row({ErrorKind::InvalidValue, "invalid record length",
                        concat("The option record_length_field makes it ", length,
                               ", and it must be from 1 to ", table_.record_length(), "."),
                        "Leave the length NULL to have it worked out."},
                       given.numbers[row]);
    }
    records.lengths[row] = length;
  }
}

}  // namespace cobol_fdw::encode
