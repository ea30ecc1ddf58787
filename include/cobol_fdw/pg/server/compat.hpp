#pragma once

// Every difference between PostgreSQL 14 and 18. Only postgres.hpp includes this.

#if PG_VERSION_NUM < 140000
#error "cobol_fdw needs PostgreSQL 14 or later"
#endif

extern "C" {
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
}

namespace cobol_fdw::pg {

#if PG_VERSION_NUM >= 180000
#define COBOL_FDW_DISABLED_NODES 0,
#else
#define COBOL_FDW_DISABLED_NODES
#endif

#if PG_VERSION_NUM >= 170000
#define COBOL_FDW_RESTRICT_INFO NIL,
#else
#define COBOL_FDW_RESTRICT_INFO
#endif

inline Path* make_scan_path(PlannerInfo* root, RelOptInfo* rel, PathTarget* target, double rows,
                            Cost startup, Cost total, List* fdw_private) {
  return &create_foreignscan_path(root, rel, target, rows, COBOL_FDW_DISABLED_NODES startup, total,
                                  NIL, rel->lateral_relids, nullptr,
                                  COBOL_FDW_RESTRICT_INFO fdw_private)
              ->path;
}

inline Path* make_upper_path(PlannerInfo* root, RelOptInfo* rel, PathTarget* target, double rows,
                             Cost startup, Cost total, List* fdw_private) {
  return &create_foreign_upper_path(root, rel, target, rows, COBOL_FDW_DISABLED_NODES startup,
                                    total, NIL, nullptr, COBOL_FDW_RESTRICT_INFO fdw_private)
              ->path;
}

inline List* group_clause(PlannerInfo* root) {
#if PG_VERSION_NUM >= 160000
  return root->processed_groupClause;
#else
  return root->parse->groupClause;
#endif
}

inline List* distinct_clause(PlannerInfo* root) {
#if PG_VERSION_NUM >= 160000
  return root->processed_distinctClause;
#else
  return root->parse->distinctClause;
#endif
}

// From 16 on, a Var above an outer join says so, and no longer equals the table's own.
inline Node* beneath_outer_joins([[maybe_unused]] const PlannerInfo* root, Node* expression) {
#if PG_VERSION_NUM >= 160000
  return remove_nulling_relids(expression, root->outer_join_rels, nullptr);
#else
  return expression;
#endif
}

// Makes a table of one query the only one of another, with the same privileges to check.
inline void add_copy_of_table([[maybe_unused]] const Query* from, RangeTblEntry* entry, Query* to) {
  auto* copy = static_cast<RangeTblEntry*>(copyObjectImpl(entry));
#if PG_VERSION_NUM >= 160000
  to->rteperminfos = lappend(NIL, copyObjectImpl(getRTEPermissionInfo(from->rteperminfos, entry)));
  copy->perminfoindex = 1;
#endif
  to->rtable = lappend(NIL, copy);
}

inline bool has_server_usage(Oid server, Oid role) {
#if PG_VERSION_NUM >= 160000
  return object_aclcheck(ForeignServerRelationId, server, role, ACL_USAGE) == ACLCHECK_OK;
#else
  return pg_foreign_server_aclcheck(server, role, ACL_USAGE) == ACLCHECK_OK;
#endif
}

inline bool owns_relation(Oid relation, Oid role) {
#if PG_VERSION_NUM >= 160000
  return object_ownercheck(RelationRelationId, relation, role);
#else
  return pg_class_ownercheck(relation, role);
#endif
}

inline bool may_execute(Oid function, Oid role) {
#if PG_VERSION_NUM >= 160000
  return object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE) == ACLCHECK_OK;
#else
  return pg_proc_aclcheck(function, role, ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

// Has the executor check that the current user may select from an entry that is new to a query.
inline void require_select([[maybe_unused]] Query* query, RangeTblEntry* entry) {
#if PG_VERSION_NUM >= 160000
  addRTEPermissionInfo(&query->rteperminfos, entry)->requiredPerms = ACL_SELECT;
#else
  entry->requiredPerms = ACL_SELECT;
#endif
}

// What the executor will check of an entry: which privileges, and for whom if not the current user.
inline std::pair<AclMode, Oid> required_privileges([[maybe_unused]] const Query* query,
                                                   RangeTblEntry* entry) {
#if PG_VERSION_NUM >= 160000
  if (entry->perminfoindex == 0) return {0, InvalidOid};
  const RTEPermissionInfo* info = getRTEPermissionInfo(query->rteperminfos, entry);
  return {info->requiredPerms, info->checkAsUser};
#else
  return {entry->rtekind == RTE_RELATION ? entry->requiredPerms : 0, entry->checkAsUser};
#endif
}

inline void run_executor(QueryDesc* query) {
#if PG_VERSION_NUM >= 180000
  ExecutorRun(query, ForwardScanDirection, 0);
#else
  ExecutorRun(query, ForwardScanDirection, 0, true);
#endif
}

// Returns the indexes whose constraints are to be checked again later.
inline List* insert_index_tuples(ResultRelInfo* table, TupleTableSlot* slot, EState* statement) {
#if PG_VERSION_NUM >= 160000
  return ExecInsertIndexTuples(table, slot, statement, false, false, nullptr, NIL, false);
#else
  return ExecInsertIndexTuples(table, slot, statement, false, false, nullptr, NIL);
#endif
}

inline bool orders_by_bytes(Oid collation) {
#if PG_VERSION_NUM >= 180000
  return pg_newlocale_from_collation(collation)->collate_is_c;
#else
  return lc_collate_is_c(collation);
#endif
}

inline void reserve_setting_prefix(const char* prefix) {
#if PG_VERSION_NUM >= 150000
  MarkGUCPrefixReserved(prefix);
#else
  EmitWarningsOnPlaceholders(prefix);
#endif
}

// From 17 on, the planner drops IS NULL and IS NOT NULL for the columns in this set.
inline void forget_not_null_columns([[maybe_unused]] RelOptInfo* rel) {
#if PG_VERSION_NUM >= 170000
  rel->notnullattnums = nullptr;
#endif
}

// The setting came with the minor releases of August 2024.
inline bool foreign_tables_are_restricted() {
#ifdef RESTRICT_RELKIND_FOREIGN_TABLE
  return (restrict_nonsystem_relation_kind & RESTRICT_RELKIND_FOREIGN_TABLE) != 0;
#else
  return false;
#endif
}

// Before 16 the server takes a tree's callbacks as pointers to functions without parameters.
template <typename Context>
Node* mutate_children(Node* node, Node* (*mutator)(Node*, Context*), Context* context) {
#if PG_VERSION_NUM >= 160000
  return expression_tree_mutator(node, mutator, context);
#else
  return expression_tree_mutator(
      node, reinterpret_cast<Node* (*)()>(reinterpret_cast<void (*)()>(mutator)), context);
#endif
}

// Of an expression or a query.
template <typename Context>
bool walk_children(Node* node, bool (*walker)(Node*, Context*), Context* context) {
#if PG_VERSION_NUM >= 160000
  const auto callback = walker;
#else
  const auto callback = reinterpret_cast<bool (*)()>(reinterpret_cast<void (*)()>(walker));
#endif
  return IsA(node, Query) ? query_tree_walker(castNode(Query, node), callback, context, 0)
                          : expression_tree_walker(node, callback, context);
}

}  // namespace cobol_fdw::pg
