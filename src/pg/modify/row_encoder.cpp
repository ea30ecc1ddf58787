#include "cobol_fdw/pg/modify/row_encoder.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/digit_reader.hpp"
#include "cobol_fdw/pg/server/integers.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/values/datums.hpp"
#include "cobol_fdw/pg/values/printing.hpp"

namespace cobol_fdw::pg {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;
using layout::TypeKind;

// Throws if any column fails to bind, since its values would otherwise be dropped silently.
const table::Table& whole_table(const BoundTable& table) {
  check_rows_are_records(table.table().options(), table.name());
  table.all_columns();
  return table.table();
}

std::string shortened(std::string text) {
  size_t length = kMaxExcerptBytes;
  if (text.size() <= length) return text;
  while ((text[length] & 0xC0) == 0x80) --length;
  return text.substr(0, length) + "...";
}

}  // namespace

void check_rows_are_records(const TableOptions& options, const std::string& table) {
  if (!options.shape.unnest && options.shape.parents.empty()) return;
  throw Error(ErrorKind::NotSupported,
              concat("cannot write the rows of foreign table ", quote(table)))
      .with_detail(options.shape.unnest
                       ? "It has the option unnest, so a row is only part of a record."
                       : "It has the option parent, so a row comes from several records.")
      .with_hint("Write through a table without that option.");
}

RowEncoder::RowEncoder(std::shared_ptr<const BoundTable> table, TupleDesc descriptor,
                       MemoryContext memory)
    : table_(std::move(table)),
      batch_memory_(make_child_context(memory)),
      host_(*table_, memory),
      encoder_(whole_table(*table_), host_, *this, chosen_kernels()),
      given_(encoder_.given()) {
  for (encode::GivenColumn& field : given_.fields) add_source(field);
  if (given_.records) add_source(*given_.records);
  for (int i = 0; i < descriptor->natts; ++i) {
    const auto* attribute = TupleDescAttr(descriptor, i);
    if (!attribute->attisdropped && !table_->column_of(attribute->attnum))
      unbound_.emplace_back(i, to_utf8(NameStr(attribute->attname)));
  }
}

void RowEncoder::add_source(encode::GivenColumn& given) {
  using Kind = Source::Kind;
  const size_t index = given.column->index;
  const TypeKind type = given.column->type.kind;
  const Form form = given.values.form;
  const Kind kind = form == Form::Text          ? Kind::Text
                    : form != Form::Integer     ? Kind::Other
                    : type == TypeKind::Numeric ? Kind::Numeric
                                                : Kind::Integer;
  sources_.push_back(
      {&given, table_->attribute(index).number - 1, &table_->value_type(index), kind});
}

void RowEncoder::list_only(const Bitmapset* listed, const Bitmapset* settable) {
  for (const Source& source : sources_) {
    const int member = source.attribute + 1 - FirstLowInvalidHeapAttributeNumber;
    source.given->is_listed = bms_is_member(member, listed);
    source.given->may_be_set = bms_is_member(member, settable);
  }
}

bool RowEncoder::lists_record(const Bitmapset* listed) const {
  return std::ranges::any_of(table_->table().columns(), [&](const table::Column& column) {
    const int member = table_->attribute(column.index).number - FirstLowInvalidHeapAttributeNumber;
    return column.origin.metadata == MetadataColumn::Record && bms_is_member(member, listed);
  });
}

bool RowEncoder::is_full() const {
  constexpr size_t kMaxBytes = size_t{1} << 20;
  return size() >= encoder_.most_rows() || bytes_ >= kMaxBytes;
}

void RowEncoder::clear() {
  given_.clear();
  bytes_ = 0;
  MemoryContextReset(batch_memory_);
}

inline std::string_view RowEncoder::bytes_of(Datum value) {
  const auto* stored = reinterpret_cast<const varlena*>(DatumGetPointer(value));
  if (VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored)) [[unlikely]]
    return detoast(value);
  return {VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored)};
}

std::string_view RowEncoder::detoast(Datum value) {
  const MemoryScope scope(batch_memory_);
  const std::string_view bytes = call_server([&] { return varlena_bytes(value); });
  bytes_ += bytes.size();
  return bytes;
}

// This runs for every value, so whatever is rare is left to add_other().
[[gnu::always_inline]] inline void RowEncoder::add_value(const Source& source, Datum value,
                                                         bool is_null) {
  using Kind = Source::Kind;
  Values& values = source.given->values;
  const size_t index = source.given->add();
  if (source.kind <= Kind::Numeric) {
    int64_t& number = values.integers[index];
    if (is_null) {
      values.all_ok = false;
      values.status[index] = Status::Null;
      number = 0;
    } else if (source.kind == Kind::Integer) {
      number = integer_in(value, source.type->base);
    } else if (!decode::read_short_numeric(bytes_of(value), values.scale, number)) {
      add_other(source, value, index);
    }
  } else if (is_null) {
    values.mark(index, Status::Null);
  } else if (source.kind == Kind::Text) {
    const std::string_view text = bytes_of(value);
    std::memcpy(values.begin_text(text.size()), text.data(), text.size());
    values.end_text(index, text.size());
    bytes_ += text.size();
  } else {
    add_other(source, value, index);
  }
}

void RowEncoder::add_other(const Source& source, Datum value, size_t index) {
  Values& values = source.given->values;
  const ValueType& type = *source.type;
  if (values.form == Form::Float) {
    values.floats[index] = type.base == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value);
  } else if (values.form == Form::Opaque) {
    const MemoryScope scope(batch_memory_);
    call_server([&] {
      value = type.length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value))
                                : datumCopy(value, type.is_by_value, type.length);
      bytes_ += datumGetSize(value, type.is_by_value, type.length);
    });
    values.integers[index] = static_cast<int64_t>(value);
  } else {
    const std::string_view bytes = bytes_of(value);
    int64_t word = 0;
    const auto number = decode::read_short_numeric(bytes, values.scale, word)
                            ? decode::NumericValue{word, 0}
                            : decode::read_any_numeric(bytes, values.scale);
    if (!number || (values.form == Form::Integer && !decode::fits_word(number->unscaled)))
      refuse_numeric(source, value);
    decode::ScannedNumber{Status::Ok, number->unscaled}.store(index, values);
  }
}

void RowEncoder::add(const Datum* values, const bool* nulls, uint64_t number) {
  given_.numbers.push_back(number);
  for (const Source& source : sources_) {
    if (source.given->levels > 0) {
      add_array(source, values[source.attribute], nulls[source.attribute]);
    } else {
      add_value(source, values[source.attribute], nulls[source.attribute]);
    }
  }
  for (const auto& [attribute, name] : unbound_) {
    if (nulls[attribute]) continue;
    throw encode::refuse_value({ErrorKind::InvalidValue, "value without a field",
                                "The column matches no field of the copybook.", ""},
                               number, name, "not NULL");
  }
}

void RowEncoder::add_array(const Source& source, Datum value, bool is_null) {
  encode::GivenColumn& given = *source.given;
  given.arrays.push_back({static_cast<uint32_t>(given.values.count), 0, is_null});
  given.dimensions.resize(given.dimensions.size() + given.levels);
  if (is_null) return;

  const ValueType& type = *source.type;
  Datum* elements = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  const MemoryScope scope(batch_memory_);
  ArrayType* const array = call_server([&] {
    ArrayType* plain = DatumGetArrayTypeP(value);
    deconstruct_array(plain, ARR_ELEMTYPE(plain), type.length, type.is_by_value, type.alignment,
                      &elements, &nulls, &count);
    return plain;
  });
  bytes_ += VARSIZE(array) + count * sizeof(Datum);
  if (count == 0) return;
  const std::span<const int> lower_bounds(ARR_LBOUND(array), ARR_NDIM(array));
  if (lower_bounds.size() != given.levels ||
      std::ranges::any_of(lower_bounds, [](int bound) { return bound != 1; })) {
    throw refuse(source,
                 {ErrorKind::InvalidValue, "array of the wrong shape",
                  concat("The field needs ", count_of(given.levels, "dimension"),
                         ", with subscripts from 1."),
                  ""},
                 value, table_->attribute(given.column->index).type.base);
  }
  given.arrays.back().count = count;
  std::copy_n(ARR_DIMS(array), given.levels,
              &given.dimensions[given.dimensions.size() - given.levels]);
  for (int i = 0; i < count; ++i) add_value(source, elements[i], nulls[i]);
}

// For a number with more digits, before or after the point, than the field can hold.
void RowEncoder::refuse_numeric(const Source& source, Datum value) {
  const table::Column& column = *source.given->column;
  const bool is_inexact = call_server([&] {
    const Datum cut =
        DirectFunctionCall2(numeric_trunc, value, Int32GetDatum(source.given->values.scale));
    return !DatumGetBool(DirectFunctionCall2(numeric_eq, value, cut));
  });
  throw refuse(source,
               encode::explain_fault(is_inexact ? Status::Inexact : Status::OutOfRange,
                                     *column.origin.address.item, column.field, ""),
               value, NUMERICOID);
}

Error RowEncoder::refuse(const Source& source, const decode::Explanation& why, Datum value,
                         Oid type) {
  return encode::refuse_value(why, given_.numbers.back(), source.given->column->name,
                              shortened(output_of(value, type)));
}

// The current memory context must be the batch's.
Datum RowEncoder::datum_of(const table::Column& column, const Values& values, size_t index) {
  return call_server([&] {
    if (values.form == Form::Text)
      return PointerGetDatum(cstring_to_text_with_len(values.text(index).data(),
                                                      static_cast<int>(values.text(index).size())));
    if (values.form == Form::Float) {
      const double number = values.floats[index];
      return column.type.kind == TypeKind::Real ? Float4GetDatum(static_cast<float>(number))
                                                : Float8GetDatum(number);
    }
    if (values.form == Form::Opaque || column.type.kind != TypeKind::Numeric)
      return static_cast<Datum>(values.integers[index]);
    auto* const number = static_cast<char*>(palloc(decode::kMaxNumericBytes));
    decode::write_numeric(numeric_format(column.type, values.scale), values.decimal(index).unscaled,
                          number);
    return PointerGetDatum(number);
  });
}

std::string RowEncoder::output_of(Datum value, Oid type) {
  const MemoryScope scope(batch_memory_);
  const Datum shown = printed({value, false}, type).value;
  return to_utf8(call_server([&] { return TextDatumGetCString(shown); }));
}

bool RowEncoder::needs_spelling(const table::Column& column) {
  if (column.type.kind == TypeKind::Text) return !database_takes_utf8();
  return decode::make_decoder(column.field, column.type, column.options.values,
                              decode::Kernels::Scalar)
      ->needs_server();
}

std::string RowEncoder::spell(const table::Column& column, const Values& values, size_t index) {
  const Oid type = table_->value_type(column.index).base;
  const bool is_number = column.field.is_number();
  if (type == BOOLOID)
    return std::string(is_number ? "01" : "NY").substr(values.integers[index], 1);
  if (values.form == Form::Float) {
    return std::string(decode::NumberText().of(
        values.floats[index],
        type == FLOAT4OID ? decode::Precision::Single : decode::Precision::Double));
  }

  const MemoryScope scope(batch_memory_);
  const Datum value = datum_of(column, values, index);
  if (const std::optional<std::string> format =
          decode::date_format_of(column.field, column.type, column.options.values)) {
    return to_utf8(call_server([&] {
      // A time is a timestamp on the day of the epoch. The server has no spelling for infinity.
      const Datum stamp = type == DATEOID ? DirectFunctionCall1(date_timestamp, value) : value;
      if (format->empty() || TIMESTAMP_NOT_FINITE(DatumGetTimestamp(stamp))) return pstrdup("");
      return TextDatumGetCString(DirectFunctionCall2Coll(
          timestamp_to_char, C_COLLATION_OID, stamp, CStringGetTextDatum(to_database(*format))));
    }));
  }
  if (type == MONEYOID && column.field.is_decimal()) {
    return output_of(call_server([&] { return DirectFunctionCall1(cash_numeric, value); }),
                     NUMERICOID);
  }
  std::string text = output_of(value, type);
  if (type == UUIDOID && column.field.size < text.size()) std::erase(text, '-');
  return text;
}

std::string RowEncoder::print(const table::Column& column, const Values& values, size_t index) {
  const MemoryScope scope(batch_memory_);
  const std::string text =
      shortened(output_of(datum_of(column, values, index), table_->value_type(column.index).base));
  return column.type.kind == TypeKind::Text ? quote(text) : text;
}

bool RowEncoder::are_same(const table::Column& column, const Values& a, size_t i, const Values& b,
                          size_t j) {
  const ValueType& type = table_->value_type(column.index);
  // The bits of a Datum beyond its type's length are undefined.
  if (type.is_by_value)
    return static_cast<uint64_t>(a.integers[i] ^ b.integers[j]) << (64 - 8 * type.length) == 0;
  const MemoryScope scope(batch_memory_);
  const Datum x = datum_of(column, a, i);
  const Datum y = datum_of(column, b, j);
  return call_server([&] {
    if (datum_image_eq(x, y, false, type.length)) return true;
    // Trailing zeros and spaces are no part of these types' values.
    const PGFunction equals = type.base == NUMERICOID  ? numeric_eq
                              : type.base == BPCHAROID ? bpchareq
                              : type.base == JSONBOID  ? jsonb_eq
                                                       : nullptr;
    return equals != nullptr &&
           DatumGetBool(DirectFunctionCall2Coll(equals, C_COLLATION_OID, x, y));
  });
}

}  // namespace cobol_fdw::pg
