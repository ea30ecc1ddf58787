#include "cobol_fdw/pg/exec/aggregate_pass.hpp"

#include "cobol_fdw/pg/exec/filters.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

using Kind = scan::Aggregate::Kind;

bool is_extreme(const AggregateShape& shape) {
  return shape.kind == Kind::Min || shape.kind == Kind::Max;
}

scan::Aggregator make_aggregator(scan::Scan& scan, const Aggregation& aggregation) {
  std::vector<size_t> keys;
  keys.reserve(aggregation.keys.size());
  for (const Aggregation::Key& key : aggregation.keys) keys.push_back(key.column);
  std::vector<scan::Aggregate> aggregates;
  for (const auto& [position, shape, call] : aggregation.results) {
    aggregates.push_back({shape.kind, shape.column,
                          make_collation(is_extreme(shape) ? call->inputcollid : InvalidOid)});
  }
  return {scan, keys, aggregates, static_cast<size_t>(work_mem) * 1024};
}

// Server-style, as is the next.
Datum make_array(std::span<Datum> elements, Oid type) {
  return PointerGetDatum(construct_array(elements.data(), static_cast<int>(elements.size()), type,
                                         sizeof(Datum), true, TYPALIGN_DOUBLE));
}

int64 checked_bigint(Int128 sum) {
  if (sum < PG_INT64_MIN || sum > PG_INT64_MAX) {
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE), errmsg("bigint out of range"));
  }
  return static_cast<int64>(sum);
}

}  // namespace

std::optional<Aggregation> Aggregation::match(const List* scan_targets,
                                              const ColumnFinder& finder) {
  Aggregation aggregation;
  for (const TargetEntry* entry : Each<TargetEntry>(scan_targets)) {
    if (entry->resjunk) continue;
    const size_t position = entry->resno - 1;
    if (const auto* call = AS_NODE(Aggref, entry->expr)) {
      const std::optional<AggregateShape> shape = match_aggregate(call, finder);
      if (!shape) return std::nullopt;
      aggregation.results.push_back({position, *shape, call});
    } else {
      const std::optional<size_t> column = match_group_key(entry->expr, finder);
      if (!column) return std::nullopt;
      aggregation.keys.push_back({position, *column});
    }
  }
  return aggregation;
}

std::vector<size_t> Aggregation::columns() const {
  std::vector<size_t> columns;
  columns.reserve(keys.size() + results.size());
  for (const Key& key : keys) columns.push_back(key.column);
  for (const Result& result : results) {
    if (result.shape.column) columns.push_back(*result.shape.column);
  }
  return columns;
}

AggregatePass::AggregatePass(const BoundTable& table, scan::Scan& scan,
                             const Aggregation& aggregation)
    : table_(table),
      aggregation_(aggregation),
      aggregator_(make_aggregator(scan, aggregation)),
      keys_(aggregation.keys.size()),
      outputs_(aggregation.results.size()) {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Aggregation::Result& result = aggregation.results[i];
    if (result.call->aggtranstype != INTERNALOID) continue;
    const bool takes_bigint = table.value_type(result.shape.column.value()).base == INT8OID;
    call_server([&] { outputs_[i].opaque_state.emplace(result.call->aggfnoid, takes_bigint); });
  }
}

bool AggregatePass::next(TupleTableSlot* slot) {
  while (group_ == aggregator_.size()) {
    if (!has_more_rows_) return false;
    fill();
  }
  call_server([&] { store_group(slot); });
  ++group_;
  return true;
}

void AggregatePass::fill() {
  has_more_rows_ = aggregator_.fill();
  group_ = 0;
  for (size_t i = 0; i < keys_.size(); ++i) {
    const layout::ColumnType& type = table_.column(aggregation_.keys[i].column).type;
    keys_[i].datums = keys_[i].maker.make(aggregator_.key(i), type);
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const AggregateShape& shape = aggregation_.results[i].shape;
    if (!is_extreme(shape)) continue;
    Output& output = outputs_[i];
    aggregator_.result(i).extremes(output.extremes);
    output.datums = output.maker.make(output.extremes, table_.column(shape.column.value()).type);
  }
}

// Server-style, as is the next.
void AggregatePass::store_group(TupleTableSlot* slot) {
  const auto put = [&](size_t position, NullableDatum datum) {
    slot->tts_values[position] = datum.value;
    slot->tts_isnull[position] = datum.isnull;
  };
  for (size_t i = 0; i < keys_.size(); ++i) {
    put(aggregation_.keys[i].position, keys_[i].datums[group_]);
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Aggregation::Result& result = aggregation_.results[i];
    if (result.shape.kind == Kind::Count) {
      put(result.position,
          {Int64GetDatum(static_cast<int64>(aggregator_.count(i, group_))), false});
    } else {
      put(result.position, is_extreme(result.shape) ? outputs_[i].datums[group_] : sum_state(i));
    }
  }
  ExecStoreVirtualTuple(slot);
}

NullableDatum AggregatePass::sum_state(size_t index) {
  const Aggregation::Result& result = aggregation_.results[index];
  const scan::Accumulator& sums = aggregator_.result(index);
  const uint64_t count = aggregator_.count(index, group_);
  if (count == 0) return {0, true};

  if (auto& opaque = outputs_[index].opaque_state) {
    const layout::ColumnType& type = table_.column(result.shape.column.value()).type;
    // A sum needs to know only that there was a value, unless an average shares its state.
    const bool needs_count = std::any_of(
        aggregation_.results.begin(), aggregation_.results.end(), [&](const auto& other) {
          return other.shape.is_average && other.shape.column == result.shape.column;
        });
    return {opaque->make(sums.exact_sum(group_), numeric_format(type, sums.scale()),
                         needs_count ? count : 1),
            false};
  }
  const Datum float_sum = Float8GetDatum(sums.float_sum(group_));
  switch (result.call->aggtranstype) {
    case FLOAT4OID:
      return {DirectFunctionCall1(dtof, float_sum), false};
    case FLOAT8OID:
      return {float_sum, false};
    case FLOAT8ARRAYOID: {
      // The third element serves only the variance.
      Datum state[] = {Float8GetDatum(static_cast<double>(count)), float_sum, Float8GetDatum(0)};
      return {make_array(state, FLOAT8OID), false};
    }
    default:
      Datum state[] = {Int64GetDatum(static_cast<int64>(count)),
                       Int64GetDatum(checked_bigint(sums.exact_sum(group_).low))};
      return {result.shape.is_average ? make_array(state, INT8OID) : state[1], false};
  }
}

}  // namespace cobol_fdw::pg
