// A plan node that passes its input's rows on as they are, under other expressions.

#include "cobol_fdw/pg/plan/regrouping.hpp"

namespace cobol_fdw::pg {
namespace {

constexpr const char* kName = "cobol_fdw totals";

PlanState* input_of(const ScanState* node) {
  return outerPlanState(node);
}

void begin(CustomScanState* node, EState* statement, int flags) {
  outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), statement, flags);
}

TupleTableSlot* fetch(ScanState* node) {
  TupleTableSlot* slot = ExecClearTuple(node->ss_ScanTupleSlot);
  TupleTableSlot* row = ExecProcNode(input_of(node));
  if (TupIsNull(row)) return slot;
  slot_getallattrs(row);
  std::copy_n(row->tts_values, slot->tts_tupleDescriptor->natts, slot->tts_values);
  std::copy_n(row->tts_isnull, slot->tts_tupleDescriptor->natts, slot->tts_isnull);
  return ExecStoreVirtualTuple(slot);
}

TupleTableSlot* next(CustomScanState* node) {
  return ExecScan(&node->ss, fetch, [](ScanState*, TupleTableSlot*) { return true; });
}

void end(CustomScanState* node) {
  ExecEndNode(input_of(&node->ss));
}

void rescan(CustomScanState* node) {
  ExecScanReScan(&node->ss);
  // An input whose parameters have changed starts again when it is next called.
  if (input_of(&node->ss)->chgParam == nullptr) ExecReScan(input_of(&node->ss));
}

const CustomExecMethods kExecMethods = [] {
  CustomExecMethods methods{};
  methods.CustomName = kName;
  methods.BeginCustomScan = begin;
  methods.ExecCustomScan = next;
  methods.EndCustomScan = end;
  methods.ReScanCustomScan = rescan;
  return methods;
}();

Node* make_state(CustomScan* /*plan*/) {
  CustomScanState* node = makeNode(CustomScanState);
  node->methods = &kExecMethods;
  return reinterpret_cast<Node*>(node);
}

const CustomScanMethods kScanMethods = {kName, make_state};

Plan* make_plan(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, CustomPath* path, List* targets,
                List* /*clauses*/, List* inputs) {
  CustomScan* plan = makeNode(CustomScan);
  plan->scan.plan.targetlist = targets;
  plan->scan.plan.lefttree = static_cast<Plan*>(linitial(inputs));
  plan->custom_scan_tlist = make_tlist_from_pathtarget(path->path.pathtarget);
  plan->methods = &kScanMethods;
  return &plan->scan.plan;
}

const CustomPathMethods kPathMethods = {kName, make_plan, nullptr};

}  // namespace

Path* make_renaming_path(RelOptInfo* rel, Path* input) {
  CustomPath* custom = makeNode(CustomPath);
  custom->custom_paths = lappend(NIL, input);
  custom->methods = &kPathMethods;
  custom->path = *input;
  custom->path.type = T_CustomPath;
  custom->path.pathtype = T_CustomScan;
  custom->path.parent = rel;
  custom->path.pathtarget = rel->reltarget;
  return &custom->path;
}

void register_renaming_scan() {
  RegisterCustomScanMethods(&kScanMethods);
}

}  // namespace cobol_fdw::pg
