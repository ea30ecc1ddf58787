#include "cobol_fdw/scan/fields/column_reader.hpp"

#include <algorithm>
#include <cassert>
#include <limits>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/scan/errors/invalid_views.hpp"
#include "cobol_fdw/scan/fields/json_reader.hpp"
#include "cobol_fdw/scan/fields/metadata_reader.hpp"
#include "cobol_fdw/scan/rules/comparisons.hpp"
#include "cobol_fdw/scan/unusable_options.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;
using layout::Item;
using layout::TypeKind;

bool is_condition(const table::Column& column) {
  return !column.is_metadata() && column.origin.address.item->role == layout::Role::Condition;
}

// The views whose rules decide whether an item is there, less those that every row is known to use.
std::vector<const Item*> doubtful_views(const table::Shape& shape, const Item& item, size_t levels,
                                        bool has_only_own_rows) {
  std::vector<const Item*> views = ruled_views_around(shape, item, levels);
  std::erase_if(views, [&](const Item* view) {
    return has_only_own_rows && shape.is_chosen(*view) && levels_above(*view) == 0;
  });
  return views;
}

std::unique_ptr<CobolCondition> make_null_test(RecordBatch& batch, const table::Column& column,
                                               const layout::Address& address) {
  const table::Shape& shape = batch.table().shape();
  std::vector<FieldRef> refs;
  const ConditionScope scope{batch, address, batch.table().value_options(),
                             concat("option \"null_when\" of column ", quote(column.name)), &refs};
  auto test = make_condition(
      copybook::parse_condition(column.options.null_when.value(), "null_when"), scope);

  // The test reads the column's own record, which also has the fields that are in no view.
  for (const FieldRef& ref : refs) {
    const Item& item = *ref.address.item;
    if (shape.parent_level(item) != shape.parent_level(*address.item) &&
        !ruled_views_around(shape, item, 0).empty()) {
      throw Error(ErrorKind::OptionValue, concat(scope.asker, " names ", quote(item.name()),
                                                 ", which is in another record"))
          .with_hint("Test the parent's column in the query instead.");
    }
  }
  return test;
}

std::unique_ptr<ValueReader> make_field_reader(RecordBatch& batch, Host& host,
                                               const table::Column& column,
                                               const layout::Address& address) {
  auto reader = std::make_unique<FieldReader>(batch, FieldRef{address, column.field},
                                              column_decoder(column, host, batch.kernels()));
  const bool shows_bytes =
      column.type.kind == TypeKind::Bytea || column.options.values.as_hex || column.options.picture;
  // The value of a VARBINARY or a BLOB is its bytes.
  const bool holds_bytes = column.field.kind == layout::FieldKind::Raw && !column.options.picture;
  if (!shows_bytes || holds_bytes) reader->obey_length_prefix();
  if (!shows_bytes) reader->check_as_counter();
  return reader;
}

// Text is compared by its bytes, so it need only be there; a number must also be valid.
FieldReader subject_reader(RecordBatch& batch, const table::Column& column,
                           const layout::Address& name) {
  const layout::Field& field = name.item->field;
  const FieldRef ref{layout::address_of(*name.item->parent, {}, name), field};
  const ValueOptions& options = column.options.values;
  if (field.is_number()) return number_reader(batch, ref, options);
  return {batch, ref, decode::make_decoder(field, {TypeKind::Bytea}, options, batch.kernels())};
}

// Reads a level 88 name as a boolean column.
class ConditionReader final : public ValueReader {
 public:
  ConditionReader(RecordBatch& batch, const table::Column& column, const layout::Address& name)
      : condition_(make_condition(
            name, {batch, name, column.options.values, concat("column ", quote(column.name))})),
        subject_(subject_reader(batch, column, name)) {}

  decode::Values& read(const Rows& rows, Mask wanted) override {
    const decode::Values& subject = subject_.read(rows, wanted);
    const Mask holds = condition_->test(rows);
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
  std::unique_ptr<CobolCondition> condition_;
  FieldReader subject_;
  decode::Values values_;
};

}  // namespace

std::unique_ptr<decode::Decoder> column_decoder(const table::Column& column, Host& host,
                                                decode::Kernels kernels) {
  ValueOptions options = column.options.values;
  if (column.is_metadata()) {
    // Metadata is not read from the file, so options about the file's bytes do not apply.
    options.byte_order = ByteOrder::Big;
    options.trim = Trim::None;
    options.null_if.reset();
  }
  try {
    auto decoder = decode::make_decoder(column.field, column.type, options, kernels);
    // A float in JSON is wanted as its digits.
    if (column.is_internal && decoder->needs_server()) return decoder;
    return host.complete(column, std::move(decoder));
  } catch (Error& error) {
    error.context = concat("column ", quote(column.name));
    throw;
  }
}

ValueForm form_of(const table::Column& column, Host& host) {
  if (column.is_array || column.is_json) return {decode::Form::Opaque};
  if (is_condition(column)) return {decode::Form::Integer};
  const auto decoder = column_decoder(column, host, decode::Kernels::Scalar);
  return {decoder->form(), decoder->scale()};
}

ColumnReader::ColumnReader(ScanContext& context, const table::Column& column, Views views)
    : column_(column), own_batch_(context.batch), batch_(&context.batch) {
  refuse_unusable_options(column);
  if (!column.is_metadata()) {
    if (const auto level = context.table.shape().parent_level(*column.origin.address.item)) {
      parent_ = &context.parents[*level];
      batch_ = &parent_->batch();
    }
    bind_item(context.host, column.origin.address, parent_ == nullptr, views);
  } else if (column.is_json) {
    bind_json(context.host, {&context.table.layout().root()});
  } else {
    reader_ = make_metadata_reader(context, column);
  }
}

ColumnReader::ColumnReader(RecordBatch& batch, Host& host, const table::Column& column)
    : column_(column), own_batch_(batch), batch_(&batch) {
  bind_item(host, column.origin.address, false, Views::InUse);
}

void ColumnReader::bind_item(Host& host, layout::Address address, bool has_only_own_rows,
                             Views views) {
  const table::Shape& shape = batch_->table().shape();
  const Item& item = *address.item;
  unruled_storage_ = shape.unruled_storage(item);
  const auto guard = [&](const layout::Address& at) {
    if (views == Views::All) return RedefinesGuard(*batch_, {}, at);
    return RedefinesGuard(*batch_,
                          doubtful_views(shape, item, at.bound_levels(), has_only_own_rows), at);
  };

  if (column_.is_array) {
    array_guard_.emplace(guard(address));
    array_.emplace(*batch_, address);
    address = layout::address_in_rows(item);
  }
  guard_.emplace(guard(address));
  if (column_.options.null_when) null_when_ = make_null_test(*batch_, column_, address);
  if (column_.is_json) {
    bind_json(host, address);
  } else if (!is_condition(column_)) {
    reader_ = make_field_reader(*batch_, host, column_, address);
  } else if (column_.type.kind == TypeKind::Boolean) {
    reader_ = std::make_unique<ConditionReader>(*batch_, column_, address);
  } else {
    throw Error(ErrorKind::TypeMismatch,
                concat("column ", quote(column_.name), " must be boolean, since ",
                       quote(item.name()), " is a level 88 name"));
  }
}

// The fields of a JSON column excuse their own faults.
void ColumnReader::bind_json(Host& host, const layout::Address& address) {
  auto reader = std::make_unique<JsonReader>(*batch_, host, column_, address);
  json_ = reader.get();
  reader_ = std::move(reader);
}

void ColumnReader::want_only_faults() {
  if (json_ != nullptr) json_->write_nothing();
}

std::optional<FixedBytes> ColumnReader::fixed_bytes() const {
  if (!guard_ || !guard_->is_always_in_use() || parent_ != nullptr || null_when_ != nullptr ||
      is_condition(column_) || json_ != nullptr) {
    return std::nullopt;
  }
  const Item& item = *column_.origin.address.item;
  if (!has_fixed_place(item) || item.length_prefix != nullptr || !item.counted_items.empty()) {
    return std::nullopt;
  }
  return FixedBytes{item.offset, column_.field.size};
}

void ColumnReader::read(const Rows& own_rows) {
  assert(own_batch_.holds(own_rows));
  generation_ = own_batch_.generation();
  const Rows rows = parent_ != nullptr ? parent_->parents_of(own_rows, parent_rows_) : own_rows;
  faults_.clear();
  if (array_) return read_array(rows);

  values_ = &reader_->read(rows, wanted_values(rows));
  if (json_ != nullptr) return add_json_faults();
  if (values_->all_ok) return;
  const Status* status = values_->status.data();
  Status worst = Status::Ok;
  for (size_t row = 0; row < rows.size(); ++row) worst = std::max(worst, status[row]);
  for (uint32_t row = 0; is_fault(worst) && row < rows.size(); ++row) {
    if (is_fault(status[row])) faults_.push_back({row, row});
  }
  excuse_faults(rows, rows);
}

Mask ColumnReader::wanted_values(const Rows& rows) {
  const Mask in_use = guard_ ? guard_->in_use(rows) : Mask();
  if (null_when_ == nullptr) return in_use;
  const Mask is_null = null_when_->test(rows);
  wanted_.resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i)
    wanted_[i] = !is_null[i] && (in_use.empty() || in_use[i]);
  return wanted_;
}

void ColumnReader::read_array(const Rows& rows) {
  Mask in_use = array_guard_->in_use(rows);
  if (parent_ != nullptr) {
    wanted_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      wanted_[i] = rows.records[i] != TrackedParent::kNone && (in_use.empty() || in_use[i]);
    }
    in_use = wanted_;
  }
  array_->start(rows, in_use);
  const Rows elements = array_->next(std::numeric_limits<size_t>::max());
  values_ = &reader_->read(elements, wanted_values(elements));

  uint32_t element = 0;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    if (is_fault(array_->status(row))) faults_.push_back({row, Fault::kWholeArray});
    for (const size_t end = element + array_->element_count(row); element < end; ++element) {
      if (is_fault(values_->status[element])) faults_.push_back({row, element});
    }
  }
  excuse_faults(rows, elements);
  if (json_ != nullptr) add_json_faults();
}

void ColumnReader::add_json_faults() {
  uint32_t row = 0;
  size_t end = 0;  // of the elements before that row
  for (Fault fault : json_->faults()) {
    while (array_ && end + array_->element_count(row) <= fault.row)
      end += array_->element_count(row++);
    if (array_) fault.row = row;
    faults_.push_back(fault);
  }
  if (array_) std::ranges::stable_sort(faults_, {}, &Fault::row);
}

bool ColumnReader::may_be_at_fault() const {
  return unruled_storage_ == nullptr || json_ != nullptr ||
         batch_->invalid_views(*unruled_storage_).are_possible();
}

// Excuses the faults in a view that may not be in use. `elements` are the rows of the values, which
// differ from `rows` in an array column.
void ColumnReader::excuse_faults(const Rows& rows, const Rows& elements) {
  if (unruled_storage_ == nullptr || faults_.empty()) return;
  for (Fault& fault : faults_) fault.is_excused = true;
  if (!may_be_at_fault()) return;

  const layout::Address& address = column_.origin.address;
  const size_t levels = levels_above(*unruled_storage_);
  // An array whose counter is bad has no elements to say which occurrence of a storage is meant.
  const auto is_judged = [&](const Fault& fault) {
    return fault.value != Fault::kWholeArray || levels <= address.bound_levels();
  };
  faulty_rows_.reserve(faults_.size(), levels);
  size_t count = 0;
  for (const Fault& fault : faults_) {
    if (!is_judged(fault)) continue;
    faulty_rows_.records[count] = rows.records[fault.row];
    faulty_rows_.starts[count] = rows.starts[fault.row];
    for (size_t level = 0; level < levels; ++level) {
      faulty_rows_.subscripts[count * levels + level] =
          level < address.row_levels       ? rows.subscripts_of(fault.row)[level]
          : level < address.bound_levels() ? address.fixed[level - address.row_levels]
                                           : elements.subscripts_of(fault.value)[level];
    }
    ++count;
  }
  const Mask are_invalid =
      batch_->invalid_views(*unruled_storage_).test(faulty_rows_.view(count, levels));
  count = 0;
  for (Fault& fault : faults_) fault.is_excused = !is_judged(fault) || are_invalid[count++] == 0;
}

std::span<const Fault> ColumnReader::faults_of(size_t row) const {
  return {std::ranges::lower_bound(faults_, row, {}, &Fault::row),
          std::ranges::upper_bound(faults_, row, {}, &Fault::row)};
}

BadValue ColumnReader::describe(const Fault& fault) const {
  assert(generation_ == own_batch_.generation());
  BadValue value = fault.value == Fault::kWholeArray ? array_->bad_counter(fault.row).describe()
                                                     : reader_->describe(fault.value);
  if (!value.is_indirect && !column_.is_metadata() && json_ == nullptr) {
    value.encoding =
        decode::CodePage::of(column_.field, column_.options.values.encoding.value()).name;
  }
  return value;
}

BadValue ColumnReader::blame(const Rows& rows, size_t row, decode::Explanation why) const {
  const FieldReader* field = array_ ? nullptr : reader_->field();
  if (field != nullptr && field->is_present(row)) return field->blame(row, std::move(why));

  BadValue value = own_batch_.bad_record(rows.records[row], std::move(why));
  value.bytes = {};
  if (column_.is_metadata()) return value;
  const layout::Address& address = column_.origin.address;
  value.field = own_batch_.table().layout().spelling_of(*address.item) +
                layout::subscript_suffix(address.fixed);
  value.position = layout::offset_of(address);
  return value;
}

decode::Explanation null_violation(const table::Column& column) {
  return {ErrorKind::NullNotAllowed,
          concat("null value in column ", quote(column.name), " violates not-null constraint"), "",
          ""};
}

}  // namespace cobol_fdw::scan
