#include "cobol_fdw/pg/exec/filters.hpp"

#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {
namespace {

using Kind = FilterShape::Kind;
using scan::Threshold;

// The rest of a pattern whose only wildcards are percent signs at its end.
std::optional<std::string_view> prefix_of(std::string_view pattern) {
  const size_t special = pattern.find_first_of("%_\\");
  if (special == std::string_view::npos ||
      pattern.find_first_not_of('%', special) != std::string_view::npos) {
    return std::nullopt;
  }
  return pattern.substr(0, special);
}

// A filter on one column and an operand.
class LeafBuilder {
 public:
  LeafBuilder(const FilterShape& shape, const BoundTable& table, const scan::Scan& scan,
              ExprContext* context)
      : shape_(shape),
        reader_(scan.column(shape.column)),
        column_type_(table.value_type(shape.column).base),
        scale_(table.form(shape.column).scale) {
    call_server([&] {
      operand_type_ = getBaseType(exprType(reinterpret_cast<Node*>(shape.operand)));
      operand_ = ExecEvalExpr(ExecInitExpr(shape.operand, nullptr), context, &is_null_);
    });
  }

  scan::FilterPtr build() const {
    if (is_null_) return scan::unknown_filter();
    if (shape_.kind == Kind::In) return scan::in_filter(reader_, elements());
    if (shape_.kind == Kind::Like) return like_filter();
    return scan::compare_filter(reader_, shape_.relation, constant(operand_, operand_type_),
                                make_collation(shape_.collation));
  }

 private:
  scan::Constant constant(Datum value, Oid type) const {
    switch (type) {
      case INT2OID:
      case INT4OID:
      case INT8OID:
        return scan::threshold_of(std::to_string(DatumGetInt64(value)), scale_);
      case NUMERICOID:
        return scan::threshold_of(
            call_server([&] { return DatumGetCString(DirectFunctionCall1(numeric_out, value)); }),
            scale_);
      case FLOAT4OID:
        return double{DatumGetFloat4(value)};
      case FLOAT8OID:
        return DatumGetFloat8(value);
      case DATEOID:
        return moment(Int128{DatumGetDateADT(value)} * USECS_PER_DAY);
      case TIMESTAMPOID:
        return moment(DatumGetTimestamp(value));
      case TIMEOID:
        return Threshold{DatumGetTimeADT(value)};
      case BOOLOID:
        return Threshold{DatumGetBool(value)};
      default:
        return std::string(call_server([&] { return varlena_bytes(value); }));
    }
  }

  Threshold moment(Int128 microseconds) const {
    if (column_type_ == TIMESTAMPOID) return {microseconds};
    const Int128 rest = (microseconds % USECS_PER_DAY + USECS_PER_DAY) % USECS_PER_DAY;
    return {(microseconds - rest) / USECS_PER_DAY, rest == 0};
  }

  std::vector<scan::Constant> elements() const {
    Datum* values = nullptr;
    bool* nulls = nullptr;
    int count = 0;
    const Oid type = call_server([&] {
      ArrayType* array = DatumGetArrayTypeP(operand_);
      int16 length = 0;
      bool is_by_value = false;
      char alignment = 0;
      get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &is_by_value, &alignment);
      deconstruct_array(array, ARR_ELEMTYPE(array), length, is_by_value, alignment, &values, &nulls,
                        &count);
      return getBaseType(ARR_ELEMTYPE(array));
    });
    std::vector<scan::Constant> constants(count);
    for (int i = 0; i < count; ++i) {
      if (!nulls[i]) constants[i] = constant(values[i], type);
    }
    return constants;
  }

  scan::FilterPtr like_filter() const {
    const std::string_view pattern = call_server([&] { return varlena_bytes(operand_); });
    if (const auto prefix = prefix_of(pattern)) return scan::prefix_filter(reader_, *prefix);

    const text* copy = call_server(
        [&] { return cstring_to_text_with_len(pattern.data(), static_cast<int>(pattern.size())); });
    return scan::match_filter(
        reader_, [copy, collation = shape_.collation](std::string_view value) {
          return call_server([&] {
            text* subject = cstring_to_text_with_len(value.data(), static_cast<int>(value.size()));
            const Datum result = DirectFunctionCall2Coll(
                textlike, collation, PointerGetDatum(subject), PointerGetDatum(copy));
            pfree(subject);
            return DatumGetBool(result);
          });
        });
  }

  const FilterShape& shape_;
  const scan::ColumnReader& reader_;
  Oid column_type_;
  int scale_;
  Oid operand_type_ = InvalidOid;
  Datum operand_ = 0;
  bool is_null_ = false;
};

}  // namespace

scan::FilterPtr make_filter(const FilterShape& shape, const BoundTable& table,
                            const scan::Scan& scan, ExprContext* context) {
  std::vector<scan::FilterPtr> parts;
  parts.reserve(shape.parts.size());
  for (const FilterShape& part : shape.parts)
    parts.push_back(make_filter(part, table, scan, context));

  switch (shape.kind) {
    case Kind::Not:
      return scan::not_filter(std::move(parts.front()));
    case Kind::And:
      return scan::and_filter(std::move(parts));
    case Kind::Or:
      return scan::or_filter(std::move(parts));
    case Kind::IsNull:
      return scan::is_null_filter(scan.column(shape.column));
    case Kind::IsTrue:
      return scan::compare_filter(scan.column(shape.column), copybook::Relation::Equal,
                                  Threshold{1}, {});
    default:
      return LeafBuilder(shape, table, scan, context).build();
  }
}

scan::Collation make_collation(Oid collation) {
  if (!OidIsValid(collation) || call_server([&] { return orders_by_bytes(collation); })) return {};
  return [collation](std::string_view a, std::string_view b) {
    return call_server([&] {
      return varstr_cmp(a.data(), static_cast<int>(a.size()), b.data(), static_cast<int>(b.size()),
                        collation);
    });
  };
}

}  // namespace cobol_fdw::pg
