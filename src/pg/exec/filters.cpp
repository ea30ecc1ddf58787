#include "cobol_fdw/pg/exec/filters.hpp"

#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/integers.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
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
        return scan::threshold_of(std::to_string(integer_in(value, type)), scale_);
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

// Whether an operand's value is at hand, so that taking it can neither fail nor cost anything.
bool is_at_hand(const Expr* operand, const ExprContext* context) {
  if (const auto* cast = AS_NODE(RelabelType, operand)) return is_at_hand(cast->arg, context);
  if (const auto* parameter = AS_NODE(Param, operand)) {
    return parameter->paramkind == PARAM_EXTERN ||
           context->ecxt_param_exec_vals[parameter->paramid].execPlan == nullptr;
  }
  if (const auto* array = AS_NODE(ArrayExpr, operand)) {
    for (const Expr* element : Each<Expr>(array->elements)) {
      if (!is_at_hand(element, context)) return false;
    }
    return true;
  }
  return IsA(operand, Const);
}

// A comparison whose operand has yet to be evaluated, until which it is NULL.
class DeferredLeaf final : public scan::Filter {
 public:
  explicit DeferredLeaf(std::function<scan::FilterPtr()> build) : build_(std::move(build)) {}

  bool is_built() const { return build_ == nullptr; }
  void build() { filter_ = std::exchange(build_, nullptr)(); }
  void test(bool outcome, std::span<uint8_t> rows) override { filter_->test(outcome, rows); }

 private:
  std::function<scan::FilterPtr()> build_;
  scan::FilterPtr filter_ = scan::unknown_filter();
};

// A whole condition. Like the executor, it evaluates an operand only once a row gets to it.
class ConditionFilter final : public scan::Filter {
 public:
  ConditionFilter(const FilterShape& shape, const BoundTable& table, const scan::Scan& scan,
                  ExprContext* context)
      : table_(table), scan_(scan), context_(context), filter_(make(shape, root_)) {}

  // A pattern that ends in its escape character is an error, but only for some values.
  bool may_fail() const { return has_pattern_ || root_.has_deferred(); }

  void test(bool outcome, std::span<uint8_t> rows) override {
    if (root_.has_deferred()) reach(root_, std::vector<uint8_t>(rows.size(), 1));
    filter_->test(outcome, rows);
  }

 private:
  // Mirrors the tree of filters, which owns them.
  struct Part {
    Kind kind = Kind::Compare;
    scan::Filter* filter = nullptr;
    DeferredLeaf* deferred = nullptr;
    std::vector<Part> parts;

    bool has_deferred() const {
      return (deferred != nullptr && !deferred->is_built()) ||
             std::any_of(parts.begin(), parts.end(), std::mem_fn(&Part::has_deferred));
    }
  };

  static void reach(const Part& part, std::vector<uint8_t> rows) {
    if (!part.has_deferred() || std::count(rows.begin(), rows.end(), 1) == 0) return;
    if (part.deferred != nullptr) return part.deferred->build();
    std::vector<uint8_t> is_decided(rows.size());
    for (const Part& operand : part.parts) {
      reach(operand, rows);
      operand.filter->test(part.kind == Kind::Or, is_decided);
      for (size_t i = 0; i < rows.size(); ++i) rows[i] &= is_decided[i] ^ 1;
    }
  }

  scan::FilterPtr make(const FilterShape& shape, Part& part) {
    part.kind = shape.kind;
    part.parts.resize(shape.parts.size());
    std::vector<scan::FilterPtr> operands(shape.parts.size());
    for (size_t i = 0; i < operands.size(); ++i) operands[i] = make(shape.parts[i], part.parts[i]);
    scan::FilterPtr filter = shape.operand != nullptr ? make_comparison(shape, part)
                                                      : combine(shape, std::move(operands));
    part.filter = filter.get();
    return filter;
  }

  scan::FilterPtr make_comparison(const FilterShape& shape, Part& part) {
    has_pattern_ = has_pattern_ || shape.kind == Kind::Like;
    const auto build = [this, &shape, memory = CurrentMemoryContext] {
      const MemoryScope scope(memory);
      return LeafBuilder(shape, table_, scan_, context_).build();
    };
    if (is_at_hand(shape.operand, context_)) return build();
    auto leaf = std::make_unique<DeferredLeaf>(build);
    part.deferred = leaf.get();
    return leaf;
  }

  scan::FilterPtr combine(const FilterShape& shape, std::vector<scan::FilterPtr> operands) const {
    switch (shape.kind) {
      case Kind::Not:
        return scan::not_filter(std::move(operands.front()));
      case Kind::And:
        return scan::and_filter(std::move(operands));
      case Kind::Or:
        return scan::or_filter(std::move(operands));
      case Kind::IsNull:
        return scan::is_null_filter(scan_.column(shape.column));
      default:
        return scan::compare_filter(scan_.column(shape.column), copybook::Relation::Equal,
                                    Threshold{1}, {});
    }
  }

  const BoundTable& table_;
  const scan::Scan& scan_;
  ExprContext* context_;
  bool has_pattern_ = false;
  Part root_;
  scan::FilterPtr filter_;
};

}  // namespace

void add_filter(const Condition& condition, const BoundTable& table, scan::Scan& scan,
                ExprContext* context) {
  auto filter = std::make_unique<ConditionFilter>(condition.filter.value(), table, scan, context);
  const bool may_fail = filter->may_fail();
  scan.add_filter(condition.columns, std::move(filter), may_fail);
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
