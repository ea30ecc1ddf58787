#include "cobol_fdw/pg/exec/aggregate_pass.hpp"

#include <set>

#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"

namespace cobol_fdw::pg {
namespace {

using Kind = GroupColumn::Kind;

bool is_count(Kind kind) {
  return kind == Kind::Count || kind == Kind::CountDistinct;
}

bool is_extreme(Kind kind) {
  return kind == Kind::Min || kind == Kind::Max;
}

query::Aggregate::Kind accumulated_as(Kind kind) {
  using Accumulated = query::Aggregate::Kind;
  if (is_extreme(kind)) return kind == Kind::Min ? Accumulated::Min : Accumulated::Max;
  if (kind == Kind::CountDistinct) return Accumulated::CountDistinct;
  return kind == Kind::Count ? Accumulated::Count : Accumulated::Sum;
}

}  // namespace

uint64_t AggregatePass::TemporaryFile::append(std::span<const char> bytes) {
  const MemoryScope scope(memory_);
  call_server([&] {
    if (file_ == nullptr) file_ = BufFileCreateTemp(false);
    seek(size_);
    BufFileWrite(file_, const_cast<char*>(bytes.data()), bytes.size());
  });
  return std::exchange(size_, size_ + bytes.size());
}

void AggregatePass::TemporaryFile::read(uint64_t offset, std::span<char> bytes) {
  call_server([&] {
    seek(offset);
    if (BufFileRead(file_, bytes.data(), bytes.size()) != bytes.size()) {
      ereport(ERROR, errcode_for_file_access(), errmsg("could not read from temporary file"));
    }
  });
}

// Server-style.
void AggregatePass::TemporaryFile::seek(uint64_t offset) {
  if (BufFileSeek(file_, 0, static_cast<off_t>(offset), SEEK_SET) != 0) {
    ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in temporary file"));
  }
}

void AggregatePass::TemporaryFile::close() {
  if (file_ != nullptr) call_server([&] { BufFileClose(std::exchange(file_, nullptr)); });
}

AggregatePass::AggregatePass(ForeignScanState* node, scan::Scan& scan,
                             query::Evaluation& evaluation, PlanExpressions& expressions,
                             const Pushdown& pushdown, size_t memory_limit)
    : descriptor_(node->ss.ss_ScanTupleSlot->tts_tupleDescriptor),
      expressions_(expressions),
      outputs_([&] {
        const List* targets = castNode(ForeignScan, node->ss.ps.plan)->fdw_scan_tlist;
        std::vector<Output> outputs;
        for (const GroupColumn& column : pushdown.group_columns) {
          const int position = static_cast<int>(outputs.size());
          outputs.push_back({column, list_nth_node(TargetEntry, targets, position)->expr, 0});
        }
        return outputs;
      }()),
      makes_whole_groups_(pushdown.makes_whole_groups),
      memory_limit_(memory_limit),
      aggregator_(make_aggregator(scan, evaluation)),
      single_rows_memory_(make_child_context(CurrentMemoryContext)) {
  for (Output& output : outputs_) {
    const Kind kind = output.column.kind;
    if (kind == Kind::Key || is_count(kind) || is_extreme(kind)) continue;
    call_server([&] { output.state.emplace(castNode(Aggref, output.expression), kind); });
    // A sum needs to know only that there was a value, unless an average shares its state.
    output.needs_count =
        kind != Kind::Sum || std::ranges::any_of(pushdown.group_columns, [&](const auto& other) {
          return other.kind == Kind::Average && other.expressions == output.column.expressions;
        });
  }
}

query::Aggregator AggregatePass::make_aggregator(scan::Scan& scan, query::Evaluation& evaluation) {
  std::vector<const query::Expression*> keys;
  std::vector<query::Aggregate> aggregates;
  for (Output& output : outputs_) {
    const GroupColumn& column = output.column;
    output.index = column.kind == Kind::Key ? keys.size() : aggregates.size();
    if (column.kind == Kind::Key) {
      keys.push_back(&column.expressions.front());
      continue;
    }
    const Oid collation =
        is_extreme(column.kind) ? castNode(Aggref, output.expression)->inputcollid : InvalidOid;
    if (column.expressions.empty()) aggregates.emplace_back();
    for (const query::Expression& argument : column.expressions) {
      aggregates.push_back({accumulated_as(column.kind), &argument, collation});
    }
  }
  using Groups = query::Aggregator::Groups;
  return query::Aggregator(scan, evaluation, keys, aggregates,
                           makes_whole_groups_ ? Groups::Whole : Groups::Partial, memory_limit_,
                           file_, [this](auto rows) { return take_undecided(rows); });
}

bool AggregatePass::next(TupleTableSlot* slot) {
  while (group_ == aggregator_.size() && single_rows_.empty()) {
    if (!has_more_rows_) return false;
    fill();
  }
  if (!single_rows_.empty()) {
    heap_deform_tuple(single_rows_.front(), descriptor_, slot->tts_values, slot->tts_isnull);
    single_rows_.pop_front();
  } else {
    call_server([&] {
      for (size_t i = 0; i < outputs_.size(); ++i) {
        const NullableDatum datum = value_of(outputs_[i]);
        slot->tts_values[i] = datum.value;
        slot->tts_isnull[i] = datum.isnull;
      }
    });
    ++group_;
  }
  ExecStoreVirtualTuple(slot);
  return true;
}

void AggregatePass::fill() {
  MemoryContextReset(single_rows_memory_);
  has_more_rows_ = aggregator_.fill();
  group_ = 0;
  for (Output& output : outputs_) {
    const Kind kind = output.column.kind;
    if (is_extreme(kind)) aggregator_.result(output.index).extremes(output.extremes);
    if (kind != Kind::Key && !is_extreme(kind)) continue;
    const query::ExpressionType& type = output.column.expressions.front().type;
    output.datums =
        output.maker.make(kind == Kind::Key ? aggregator_.key(output.index) : output.extremes,
                          type.kind, type.display_scale);
  }
}

// Server-style, as is value_of_row().
NullableDatum AggregatePass::value_of(Output& output) {
  const Kind kind = output.column.kind;
  if (kind == Kind::Key || is_extreme(kind)) return output.datums[group_];
  const uint64_t count = aggregator_.count(output.index, group_);
  if (is_count(kind)) return {Int64GetDatum(static_cast<int64>(count)), false};
  if (count == 0) return {0, true};

  const query::Accumulator* squares =
      kind == Kind::Variance ? &aggregator_.result(output.index + 1) : nullptr;
  return {output.state->of_group(aggregator_.result(output.index), squares, group_,
                                 output.needs_count ? count : 1),
          false};
}

bool AggregatePass::take_undecided(std::span<const uint32_t> rows) {
  std::set<size_t> columns;
  for (Output& output : outputs_) {
    for (const query::Expression& expression : output.column.expressions) {
      for (const size_t column : expression.columns()) columns.insert(column);
    }
    if (output.value != nullptr || output.filter != nullptr) continue;
    const auto* aggregate = AS_NODE(Aggref, output.expression);
    if (aggregate == nullptr) output.value = expressions_.prepare(output.expression);
    if (aggregate != nullptr && aggregate->args != NIL) {
      output.value = expressions_.prepare(linitial_node(TargetEntry, aggregate->args)->expr);
    }
    if (aggregate != nullptr && aggregate->aggfilter != nullptr) {
      output.filter = expressions_.prepare(aggregate->aggfilter);
    }
  }

  std::vector<Datum> values(descriptor_->natts);
  const auto nulls = std::make_unique<bool[]>(descriptor_->natts);
  std::fill_n(nulls.get(), descriptor_->natts, true);
  expressions_.for_each_row({columns.begin(), columns.end()}, rows, [&](uint32_t) {
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const NullableDatum datum = value_of_row(outputs_[i]);
      values[i] = datum.value;
      nulls[i] = datum.isnull;
    }
    // With whole groups, stays_in_range() has made sure that evaluating the row raised an error.
    if (makes_whole_groups_) elog(ERROR, "cobol_fdw could not add a row to its group");
    MemoryContext previous = MemoryContextSwitchTo(single_rows_memory_);
    single_rows_.push_back(heap_form_tuple(descriptor_, values.data(), nulls.get()));
    MemoryContextSwitchTo(previous);
  });
  return MemoryContextMemAllocated(single_rows_memory_, false) < memory_limit_ / 4;
}

NullableDatum AggregatePass::value_of_row(Output& output) {
  NullableDatum value{0, output.filter != nullptr && !expressions_.holds(output.filter)};
  if (!value.isnull && output.value != nullptr) value = expressions_.evaluate(output.value);
  // The aggregator has counted a distinct value already.
  if (output.column.kind == Kind::CountDistinct) return {Int64GetDatum(0), false};
  if (output.column.kind == Kind::Count) return {Int64GetDatum(value.isnull ? 0 : 1), false};
  if (!value.isnull && output.state) value.value = output.state->of_value(value.value);
  return value;
}

}  // namespace cobol_fdw::pg
