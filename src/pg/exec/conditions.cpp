#include "cobol_fdw/pg/exec/conditions.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/table/host.hpp"

namespace cobol_fdw::pg {
namespace {

bool needs_only_filename(Expr* expression, const ColumnFinder& finder) {
  const List* vars =
      call_server([&] { return pull_var_clause(as_node(expression), PVC_RECURSE_PLACEHOLDERS); });
  for (Expr* var : Each<Expr>(vars)) {
    const std::optional<size_t> index = finder.plain_column(var);
    if (!index) return false;
    const scan::Column& column = finder.table().column(*index);
    if (column.origin.source != Source::Filename || column.type.kind != layout::TypeKind::Text) {
      return false;
    }
  }
  return vars != NIL &&
         !call_server([&] { return contain_volatile_functions(as_node(expression)); });
}

// Puts a file's name in a slot as the scan would.
struct NameReader {
  DecoderPtr decoder;
  size_t position;
  decode::Values values = {};

  bool store(const std::string& name, TupleTableSlot* slot) {
    std::vector<uint8_t> padded(name.size() + 2 * kBufferMargin);
    std::ranges::copy(name, &padded[kBufferMargin]);
    const uint32_t offset = kBufferMargin;
    const auto size = static_cast<uint32_t>(name.size());
    decoder->decode({padded.data(), {&offset, 1}, {&size, 1}}, values);
    if (values.status[0] != decode::Status::Ok) return false;

    const std::string_view text = values.text(0);
    slot->tts_values[position] = call_server([&] {
      return PointerGetDatum(cstring_to_text_with_len(text.data(), static_cast<int>(text.size())));
    });
    slot->tts_isnull[position] = false;
    return true;
  }
};

}  // namespace

Conditions::Conditions(ForeignScanState* node, const ScanPlan& plan, const ColumnFinder& finder,
                       bool may_push)
    : node_(node), table_(finder.table()) {
  for (Expr* expression : Each<Expr>(castNode(ForeignScan, node->ss.ps.plan)->fdw_exprs)) {
    const size_t index = conditions_.size();
    Condition& condition = conditions_.emplace_back();
    condition.expression = expression;
    condition.state =
        call_server([&] { return ExecInitQual(lappend(NIL, expression), &node->ss.ps); });
    condition.columns = finder.columns_in(expression);
    condition.level = list_nth_int(plan.levels, static_cast<int>(index));
    condition.picks_files =
        static_cast<int>(index) < plan.early_count && needs_only_filename(expression, finder);
    if (may_push && pushed_count_ == index) condition.filter = match_filter(expression, finder);
    if (condition.filter) ++pushed_count_;
  }
}

void Conditions::skip_files(std::vector<records::DataFile>& files,
                            const std::vector<size_t>& positions) const {
  ExprContext* context = node_->ss.ps.ps_ExprContext;
  ServerHost host(table_, context->ecxt_per_tuple_memory);
  for (const Condition& condition : conditions_) {
    if (!condition.picks_files) continue;
    std::vector<NameReader> names;
    for (const size_t column : condition.columns) {
      names.push_back({scan::column_decoder(table_.column(column), host, decode::Kernels::Scalar),
                       positions[column]});
    }

    const MemoryScope scope(context->ecxt_per_tuple_memory);
    TupleTableSlot* slot = context->ecxt_scantuple = node_->ss.ss_ScanTupleSlot;
    for (records::DataFile& file : files) {
      check_interrupts();
      if (file.skipped) continue;
      call_server([&] { ExecStoreAllNullTuple(slot); });
      // A name that its column cannot hold is a bad value, which is for the scan to meet.
      const auto store = [&](NameReader& reader) { return reader.store(file.name, slot); };
      file.skipped = std::ranges::all_of(names, store) &&
                     !call_server([&] { return ExecQual(condition.state, context); });
      ResetExprContext(context);
    }
  }
}

}  // namespace cobol_fdw::pg
