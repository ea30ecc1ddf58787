// Values that only the server can make of a field's text: by a type's input function, or by a date
// pattern with more than digits in it.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/date_format.hpp"
#include "cobol_fdw/pg/server/integers.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/recovery.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/host.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"
#include "cobol_fdw/pg/values/exact_values.hpp"

namespace cobol_fdw::pg {
namespace {

using decode::Form;
using decode::Status;
using layout::TypeKind;

// Not every type refuses a value with class 22: for tsvector, a syntax error is one.
bool blames_value(int sqlstate) {
  switch (ERRCODE_TO_CATEGORY(sqlstate)) {
    case ERRCODE_DATA_EXCEPTION:
    case ERRCODE_FEATURE_NOT_SUPPORTED:
    case ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION:
    case ERRCODE_INVALID_SCHEMA_NAME:
    case ERRCODE_PROGRAM_LIMIT_EXCEEDED:
      return true;
    case ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION:
      return sqlstate != ERRCODE_DATATYPE_MISMATCH;  // of the column and its format
    default:
      return false;
  }
}

ErrorKind kind_of(int sqlstate) {
  switch (sqlstate) {
    case ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE:
      return ErrorKind::OutOfRange;
    case ERRCODE_STRING_DATA_RIGHT_TRUNCATION:
      return ErrorKind::TextTooLong;
    case ERRCODE_INVALID_DATETIME_FORMAT:
    case ERRCODE_DATETIME_FIELD_OVERFLOW:
      return ErrorKind::InvalidDate;
    default:
      return ErrorKind::InvalidValue;
  }
}

class InputFunction final : public decode::Decoder {
 public:
  InputFunction(DecoderPtr texts, const table::Column& column, const ValueType& type,
                MemoryContext parent)
      : texts_(std::move(texts)), column_(column), type_(type), parent_memory_(parent) {}

  void decode(const decode::Cells& cells, decode::Values& out) override {
    if (batch_memory_ == nullptr) prepare();
    MemoryContextReset(batch_memory_);
    texts_->decode(cells, decoded_);
    out.reset(form(), decoded_.count);
    for (size_t row = 0; !decoded_.all_ok && row < out.count; ++row) {
      if (decoded_.status[row] != Status::Ok) out.mark(row, decoded_.status[row]);
    }
    parse([&](size_t row, Datum value) { store(value, out, row); },
          [&](size_t row, const ErrorData&) { out.mark(row, Status::Rejected); });
  }

  decode::Explanation explain(Bytes bytes, Status fault) override {
    if (fault != Status::Rejected) return texts_->explain(bytes, fault);
    const uint32_t offset = 0;
    const auto size = static_cast<uint32_t>(bytes.size());
    texts_->decode({bytes.data(), {&offset, 1}, {&size, size != column_.field.size ? 1U : 0U}},
                   decoded_);
    const ErrorData* error = nullptr;
    parse([](size_t, Datum) {}, [&](size_t, const ErrorData& refusal) { error = &refusal; });
    // Since the batch was read, an enum may have got a label, or a setting another value.
    if (error == nullptr) {
      return {ErrorKind::InvalidValue, problem(), "The type refused it, but now takes it.",
              "Run the query again."};
    }
    return {kind_of(error->sqlerrcode), problem(), reason(*error), hint(*error)};
  }

  // What filters and aggregates understand keeps its usual form.
  Form form() const override {
    switch (column_.type.kind) {
      case TypeKind::Real:
      case TypeKind::Double:
        return Form::Float;
      case TypeKind::Numeric:
      case TypeKind::Jsonb:
      case TypeKind::Other:
        return Form::Opaque;
      default:
        return Form::Integer;
    }
  }

 private:
  void prepare() {
    const MemoryScope scope(parent_memory_);
    const std::optional<std::string> format =
        decode::date_format_of(column_.field, column_.type, column_.options.values);
    pattern_.lacks_century = format && decode::DateFormat::has_keyword(*format, "YY") &&
                             !decode::DateFormat::has_keyword(*format, "CC");
    pattern_.first_year = column_.options.values.first_year;
    call_server([&] {
      Oid function = InvalidOid;
      getTypeInputInfo(type_.base, &function, &input_parameter_);
      fmgr_info(function, &input_function_);
      if (format) pattern_.text = to_database(*format);
    });
    batch_memory_ = make_child_context(parent_memory_);
  }

  std::string problem() const {
    const MemoryScope scope(batch_memory_);
    const char* type =
        call_server([&] { return format_type_with_typemod(type_.base, type_.modifier); });
    return concat("invalid value for type ", to_utf8(type));
  }

  std::string reason(const ErrorData& error) const {
    const MemoryScope scope(batch_memory_);
    return concat("The type refuses it: ", to_utf8(error.message), ".");
  }

  // A type's own hint could quote the value, which only the reason may.
  std::string hint(const ErrorData& error) const {
    if (decoded_.text(0).empty()) return "To read blanks as NULL, set null_if to 'spaces'.";
    const bool asks_for_year =
        error.hint != nullptr && std::string_view(error.hint) == decode::kFirstYearHint;
    return asks_for_year ? decode::kFirstYearHint : "";
  }

  // Of the texts last decoded. A parallel query can have no subtransaction, and without one it is
  // not safe to go on after the constraint of a domain has failed.
  template <typename Take, typename Refuse>
  void parse(Take take, Refuse refuse) {
    const MemoryScope scope(batch_memory_);
    const bool runs_users_code = type_.may_contain_domain || type_.base >= FirstGenbkiObjectId;
    const Rollback rollback =
        runs_users_code && !IsInParallelMode() ? Rollback::Subtransaction : Rollback::Resources;
    const auto attempt = [&](size_t row) {
      if (decoded_.status[row] != Status::Ok) return;
      const std::string_view text = decoded_.text(row);
      take(row, make_value(pnstrdup(text.data(), text.size())));
    };
    attempt_each(decoded_.count, rollback, attempt, [&](size_t row, ErrorData* error) {
      if (!blames_value(error->sqlerrcode)) throw TypeError{{error}, column_.index, ""};
      if (type_.may_contain_domain && rollback == Rollback::Resources) throw cannot_go_on(*error);
      refuse(row, *error);
    });
  }

  Error cannot_go_on(const ErrorData& error) const {
    Error refusal =
        Error(kind_of(error.sqlerrcode), problem())
            .with_detail("A parallel query cannot go on after this type has refused a value.")
            .with_evidence(reason(error))
            .with_hint("Set max_parallel_workers_per_gather to 0.");
    refusal.context = concat("column ", quote(column_.name));
    return refusal;
  }

  Datum make_value(char* text) {
    if (column_.type.kind <= TypeKind::Numeric) return parse_exact_number(text, type_);
    if (pattern_.text != nullptr) return parse_by_format(text, pattern_, type_);
    // The input function of money would look for the locale's decimal point.
    const bool is_amount = type_.base == MONEYOID && column_.field.is_decimal();
    const Datum value =
        is_amount ? DirectFunctionCall1(numeric_cash, parse_numeric(text))
                  : InputFunctionCall(&input_function_, text, input_parameter_, type_.modifier);
    check_nothing_lost(text, value, type_, input_function_.fn_oid);
    if (type_.base == TIMESTAMPTZOID) check_century(text, pattern_.first_year);
    return value;
  }

  void store(Datum value, decode::Values& out, size_t row) const {
    switch (column_.type.kind) {
      case TypeKind::Real:
        out.floats[row] = DatumGetFloat4(value);
        break;
      case TypeKind::Double:
        out.floats[row] = DatumGetFloat8(value);
        break;
      default:
        out.integers[row] = integer_in(value, type_.base);
    }
  }

  DecoderPtr texts_;
  const table::Column& column_;
  ValueType type_;
  MemoryContext parent_memory_;
  MemoryContext batch_memory_ = nullptr;
  FmgrInfo input_function_{};
  Oid input_parameter_ = InvalidOid;
  DatePattern pattern_;
  decode::Values decoded_;
};

}  // namespace

DecoderPtr with_parsing(DecoderPtr decoder, const table::Column& column, const ValueType& type,
                        MemoryContext memory) {
  return std::make_unique<InputFunction>(std::move(decoder), column, type, memory);
}

}  // namespace cobol_fdw::pg
