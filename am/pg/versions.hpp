// Every difference between the supported PostgreSQL versions, 15 to 18.
#pragma once

#include "am/pg/boundary.hpp"

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "pg_winnow supports PostgreSQL 15 to 18"
#endif

static_assert(BLCKSZ == 8192, "the on-disk format assumes PostgreSQL's default page size");

#if PG_VERSION_NUM >= 160000
extern "C" {
#include "varatt.h"
}
#endif

// The planner. These are macros so that this header needs none of the planner's.
#if PG_VERSION_NUM >= 160000
#define WINNOW_TREE_WALKER(function) (function)
#define WINNOW_TREE_MUTATOR(function) (function)
#define WINNOW_FLATTEN_JOIN_ALIASES(root, node) flatten_join_alias_vars(root, (root)->parse, node)
// The tables of a join tree and, where the planner numbers them, its outer joins.
#define WINNOW_JOINTREE_RELIDS(tree) get_relids_in_jointree(tree, true, false)
// From 16 a Var or a placeholder lists the outer joins that may have made it NULL.
#define WINNOW_ADD_NULLING_JOINS(node, tables, joins) add_nulling_relids(node, tables, joins)
#define WINNOW_REMOVE_NULLING_JOINS(node, joins, except) remove_nulling_relids(node, joins, except)
#define WINNOW_NULLING_JOINS(node)                      \
  (IsA(node, Var) ? castNode(Var, node)->varnullingrels \
                  : castNode(PlaceHolderVar, node)->phnullingrels)
#define WINNOW_SET_NULLING_JOINS(column, joins) ((column)->varnullingrels = bms_copy(joins))
// The expression, marked with the joins that may have made `alias` NULL. It needs rewriteManip.h.
#define WINNOW_NULLED_LIKE(expression, alias) \
  add_nulling_relids(expression, nullptr, WINNOW_NULLING_JOINS(alias))
#else
#define WINNOW_TREE_WALKER(function) \
  reinterpret_cast<bool (*)()>(reinterpret_cast<void (*)()>(function))
#define WINNOW_TREE_MUTATOR(function) \
  reinterpret_cast<Node* (*)()>(reinterpret_cast<void (*)()>(function))
#define WINNOW_FLATTEN_JOIN_ALIASES(root, node) flatten_join_alias_vars((root)->parse, node)
#define WINNOW_JOINTREE_RELIDS(tree) get_relids_in_jointree(tree, false)
#define WINNOW_ADD_NULLING_JOINS(node, tables, joins) ((void)(tables), (void)(joins), (node))
#define WINNOW_REMOVE_NULLING_JOINS(node, joins, except) ((void)(joins), (void)(except), (node))
#define WINNOW_NULLING_JOINS(node) ((void)(node), static_cast<Bitmapset*>(nullptr))
#define WINNOW_SET_NULLING_JOINS(column, joins) ((void)(column), (void)(joins))
#define WINNOW_NULLED_LIKE(expression, alias) (expression)
#endif

// Before 17 the ON of a MERGE is in its join tree.
#if PG_VERSION_NUM >= 170000
#define WINNOW_MERGE_CONDITION(query) (&(query)->mergeJoinCondition)
#else
#define WINNOW_MERGE_CONDITION(query) static_cast<Node**>(nullptr)
#endif

#if PG_VERSION_NUM >= 180000
#define WINNOW_IS_VIRTUAL(column) ((column)->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL)
#define WINNOW_GROUPING_EXPRESSIONS(entry) (&(entry)->groupexprs)
#define WINNOW_DERIVED_CLAUSES(equivalence) ((equivalence)->ec_derives_list)
// Whether a Var in RETURNING is of the old row or of the new one.
#define WINNOW_COPY_ROW_VERSION(to, from) ((to)->varreturningtype = (from)->varreturningtype)
#define WINNOW_EXPAND_COLUMNS(entry, names, columns) \
  expandRTE(entry, 1, 0, VAR_RETURNING_DEFAULT, -1, true, names, columns)
#define WINNOW_PATHKEY_DESCENDS(key) ((key)->pk_cmptype == COMPARE_GT)
#else
#define WINNOW_IS_VIRTUAL(column) false
#define WINNOW_GROUPING_EXPRESSIONS(entry) static_cast<List**>(nullptr)
#define WINNOW_DERIVED_CLAUSES(equivalence) ((equivalence)->ec_derives)
#define WINNOW_COPY_ROW_VERSION(to, from) ((void)(to), (void)(from))
#define WINNOW_EXPAND_COLUMNS(entry, names, columns) \
  expandRTE(entry, 1, 0, -1, true, names, columns)
#define WINNOW_PATHKEY_DESCENDS(key) ((key)->pk_strategy == BTGreaterStrategyNumber)
#endif

// These need utils/pg_locale.h, and access/relscan.h with pgstat.h.
#if PG_VERSION_NUM >= 180000
#define WINNOW_COLLATION_IS_C(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#define WINNOW_COUNT_INDEX_SEARCH(scan)                                 \
  do {                                                                  \
    pgstat_count_index_scan((scan)->indexRelation);                     \
    if ((scan)->instrument != nullptr) ++(scan)->instrument->nsearches; \
  } while (false)
#else
#define WINNOW_COLLATION_IS_C(collation) lc_collate_is_c(collation)
#define WINNOW_COUNT_INDEX_SEARCH(scan) pgstat_count_index_scan((scan)->indexRelation)
#endif

// The role whose privileges apply to a table, if it is not the current one. From 16 it needs
// parser/parse_relation.h, and a table that is only there for another's sake has none.
#if PG_VERSION_NUM >= 160000
#define WINNOW_CHECK_AS_USER(query, entry)                                              \
  ((entry)->perminfoindex == 0                                                          \
       ? InvalidOid                                                                     \
       : getRTEPermissionInfo((query)->rteperminfos, const_cast<RangeTblEntry*>(entry)) \
             ->checkAsUser)
// For a query of one table, which `parser` has added to its range table.
#define WINNOW_TAKE_PRIVILEGES(query, parser, role)  \
  ((query)->rteperminfos = (parser)->p_rteperminfos, \
   linitial_node(RTEPermissionInfo, (query)->rteperminfos)->checkAsUser = (role))
#else
#define WINNOW_TAKE_PRIVILEGES(query, parser, role) \
  (linitial_node(RangeTblEntry, (query)->rtable)->checkAsUser = (role))
#define WINNOW_CHECK_AS_USER(query, entry) ((void)(query), (entry)->checkAsUser)
#endif

// For a query that has a copy of one of another's tables.
#if PG_VERSION_NUM >= 160000
#define WINNOW_SHARE_PRIVILEGES(to, from) ((to)->rteperminfos = (from)->rteperminfos)
#else
#define WINNOW_SHARE_PRIVILEGES(to, from) ((void)0)
#endif

// From 16 a view's subquery is also what its privileges are checked by.
#if PG_VERSION_NUM >= 160000
#define WINNOW_TAKE_PRIVILEGE_CHECK(entry) (std::exchange((entry)->perminfoindex, 0) != 0)
#else
#define WINNOW_TAKE_PRIVILEGE_CHECK(entry) false
#endif

#if PG_VERSION_NUM >= 180000
#define WINNOW_ERASE_BITMAP_PAGES(scan) ((scan)->stats = {}, (scan)->sinstrument = nullptr)
#else
#define WINNOW_ERASE_BITMAP_PAGES(scan) ((scan)->exact_pages = (scan)->lossy_pages = 0)
#endif

// A partition's form of an expression, the clauses between two relations, and subplans.
#if PG_VERSION_NUM >= 160000
#define WINNOW_FOR_PARTITION(root, node, partition, table) \
  adjust_appendrel_attrs_multilevel(root, node, partition, table)
#define WINNOW_JOIN_CLAUSES(root, joined, outer, inner, kind, clauses) \
  build_join_rel(root, (joined)->relids, outer, inner, kind, NIL, clauses)
#else
#define WINNOW_FOR_PARTITION(root, node, partition, table) \
  adjust_appendrel_attrs_multilevel(root, node, (partition)->relids, (table)->relids)
#define WINNOW_JOIN_CLAUSES(root, joined, outer, inner, kind, clauses) \
  build_join_rel(root, (joined)->relids, outer, inner, kind, clauses)
#endif
#if PG_VERSION_NUM >= 170000
#define WINNOW_ADD_SUBPLAN_PATH(glob, path) ((glob)->subpaths = lappend((glob)->subpaths, path))
#else
#define WINNOW_ADD_SUBPLAN_PATH(glob, path) ((void)0)
#endif
#if PG_VERSION_NUM >= 180000
#define WINNOW_FORGET_PRUNING(root) ((root)->partPruneInfos = NIL)
#else
#define WINNOW_FORGET_PRUNING(root) ((void)0)
#endif

// Aggregates and windows.
#if PG_VERSION_NUM >= 170000
#define WINNOW_RUN_CONDITION(window, call) ((call)->runCondition)
#define WINNOW_COLUMN_IS_NOT_NULL(root, rel, number) \
  ((number) > 0 && bms_is_member(number, (rel)->notnullattnums))
#else
#define WINNOW_RUN_CONDITION(window, call) ((window)->runCondition)
#define WINNOW_COLUMN_IS_NOT_NULL(root, rel, number)                        \
  DatumGetBool(GetSysCacheOid2(ATTNUM, Anum_pg_attribute_attnotnull,        \
                               planner_rt_fetch((rel)->relid, root)->relid, \
                               Int16GetDatum(number)))
#endif

// An expression that a plan computes below an outer join, for the join to pass on or make NULL.
// Before 16 it does that only with Vars and placeholders. It needs optimizer/placeholder.h.
#if PG_VERSION_NUM >= 160000
#define WINNOW_BELOW_OUTER_JOIN(root, node) (node)
#else
#define WINNOW_BELOW_OUTER_JOIN(root, node) \
  as_node(make_placeholder_expr(root, as_expr(node), nullptr))
#endif

// An element of that list as an OpExpr. It needs nodes/makefuncs.h.
#if PG_VERSION_NUM >= 170000
#define WINNOW_RUN_CLAUSE(condition, call)                                                     \
  [](const WindowFuncRunCondition* test, Expr* value) {                                        \
    return make_opclause(test->opno, BOOLOID, false, test->wfunc_left ? value : test->arg,     \
                         test->wfunc_left ? test->arg : value, InvalidOid, test->inputcollid); \
  }(castNode(WindowFuncRunCondition, condition), &(call)->xpr)
#else
#define WINNOW_RUN_CLAUSE(condition, call) (condition)
#endif

// A TupleHashTable that is probed with minimal tuples, and an entry's extra bytes, at first zero.
#if PG_VERSION_NUM >= 180000
#define WINNOW_BUILD_TUPLE_HASH_TABLE(node, columns, ...) \
  BuildTupleHashTable(node, columns, &TTSOpsMinimalTuple, __VA_ARGS__)
#define WINNOW_TUPLE_HASH_EXTRA(table, entry, size) TupleHashEntryGetAdditional(table, entry)
#define WINNOW_SET_REVERSE_SORT(clause, reverse) ((clause).reverse_sort = (reverse))
#else
#define WINNOW_BUILD_TUPLE_HASH_TABLE BuildTupleHashTableExt
#define WINNOW_TUPLE_HASH_EXTRA(table, entry, size) \
  ((entry)->additional != nullptr                   \
       ? (entry)->additional                        \
       : (entry)->additional = MemoryContextAllocZero((table)->tablecxt, size))
#define WINNOW_SET_REVERSE_SORT(clause, reverse) ((void)(clause), (void)(reverse))
#endif

// From 18 the keys of grouping sets are marked as nullable by the grouping step.
#if PG_VERSION_NUM >= 180000
#define WINNOW_REMOVE_GROUP_NULLING(root, node)                                          \
  ((root)->group_rtindex > 0                                                             \
       ? remove_nulling_relids(node, bms_make_singleton((root)->group_rtindex), nullptr) \
       : (node))
#else
#define WINNOW_REMOVE_GROUP_NULLING(root, node) (node)
#endif

// For pg_stat_io. It needs pgstat.h.
#if PG_VERSION_NUM >= 180000
#define WINNOW_COUNT_IO_HIT() \
  pgstat_count_io_op(IOOBJECT_RELATION, IOCONTEXT_NORMAL, IOOP_HIT, 1, 0)
#elif PG_VERSION_NUM >= 160000
#define WINNOW_COUNT_IO_HIT() pgstat_count_io_op(IOOBJECT_RELATION, IOCONTEXT_NORMAL, IOOP_HIT)
#else
#define WINNOW_COUNT_IO_HIT() ((void)0)
#endif

// Storage and locks.
#if PG_VERSION_NUM >= 160000
#define WINNOW_RELATION_FILE(rel) std::pair((rel)->rd_locator.spcOid, (rel)->rd_locator.relNumber)
#define WINNOW_HAS_NEW_FILE(rel) \
  ((rel)->rd_createSubid != 0 || (rel)->rd_firstRelfilelocatorSubid != 0)
#define WINNOW_OWNS_RELATION(oid) object_ownercheck(RelationRelationId, oid, GetUserId())
#else
#define WINNOW_RELATION_FILE(rel) std::pair((rel)->rd_node.spcNode, (rel)->rd_node.relNode)
#define WINNOW_HAS_NEW_FILE(rel) \
  ((rel)->rd_createSubid != 0 || (rel)->rd_firstRelfilenodeSubid != 0)
#define WINNOW_OWNS_RELATION(oid) pg_class_ownercheck(oid, GetUserId())
#endif

#if PG_VERSION_NUM >= 170000
#define WINNOW_HOLDS_LOCK(tag, mode) LockHeldByMe(tag, mode, false)
#define WINNOW_RESTRICT_SEARCH_PATH() RestrictSearchPath()
#define WINNOW_DISABLE_TRANSACTION_TIMEOUT() \
  SetConfigOption("transaction_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE)
#else
#define WINNOW_HOLDS_LOCK(tag, mode) LockHeldByMe(tag, mode)
#define WINNOW_RESTRICT_SEARCH_PATH() ((void)0)
#define WINNOW_DISABLE_TRANSACTION_TIMEOUT() ((void)0)
#endif

#if PG_VERSION_NUM >= 180000
#define WINNOW_VACUUM_DELAY_POINT() vacuum_delay_point(false)
#else
#define WINNOW_VACUUM_DELAY_POINT() vacuum_delay_point()
#endif

// The table access method.
#if PG_VERSION_NUM >= 160000
#define WINNOW_UPDATE_INDEXES TU_UpdateIndexes
#define WINNOW_INDEXED_COLUMN_SETS \
  &RelationData::rd_hotblockingattr, &RelationData::rd_summarizedattr
#define WINNOW_HAS_INDEXED_COLUMN_SETS(rel) ((rel)->rd_attrsvalid)
#define WINNOW_DEAD_TUPLES(statistics) ((statistics)->dead_tuples)
#define WINNOW_NEXT_SORTED_DATUM(sort, value, is_null) \
  tuplesort_getdatum(sort, true, false, value, is_null, nullptr)
#define WINNOW_UPDATE_ALL_INDEXES TU_All
#define WINNOW_COUNT_UPDATE(rel, hot, moved) pgstat_count_heap_update(rel, hot, moved)
#define WINNOW_RELATION_LOCATOR(rel) ((rel)->rd_locator)
#define WINNOW_BUFFER_FOR_TUPLE(rel, bytes, other, map, other_map) \
  RelationGetBufferForTuple(rel, bytes, other, 0, nullptr, map, other_map, 0)
#else
#define WINNOW_UPDATE_INDEXES bool
#define WINNOW_INDEXED_COLUMN_SETS &RelationData::rd_indexattr
#define WINNOW_HAS_INDEXED_COLUMN_SETS(rel) ((rel)->rd_indexattr != nullptr)
#define WINNOW_DEAD_TUPLES(statistics) ((statistics)->n_dead_tuples)
#define WINNOW_NEXT_SORTED_DATUM(sort, value, is_null) \
  tuplesort_getdatum(sort, true, value, is_null, nullptr)
#define WINNOW_UPDATE_ALL_INDEXES true
#define WINNOW_COUNT_UPDATE(rel, hot, moved) pgstat_count_heap_update(rel, hot)
#define WINNOW_RELATION_LOCATOR(rel) ((rel)->rd_node)
#define WINNOW_BUFFER_FOR_TUPLE(rel, bytes, other, map, other_map) \
  RelationGetBufferForTuple(rel, bytes, other, 0, nullptr, map, other_map)
#endif

// Before 17 the replay of every prune record takes a cleanup lock.
#if PG_VERSION_NUM >= 170000
#define WINNOW_PRUNE_RECORD XLOG_HEAP2_PRUNE_VACUUM_SCAN
#define WINNOW_PRUNE_TAKES_CLEANUP_LOCK(record) ((record).flags = XLHP_CLEANUP_LOCK)
#else
#define WINNOW_PRUNE_RECORD XLOG_HEAP2_PRUNE
#define WINNOW_PRUNE_TAKES_CLEANUP_LOCK(record) ((void)0)
#endif

#if PG_VERSION_NUM >= 180000
#define WINNOW_BEGIN_INDEX_SCAN(table, index, snapshot, keys) \
  index_beginscan(table, index, snapshot, nullptr, keys, 0)
#else
#define WINNOW_BEGIN_INDEX_SCAN(table, index, snapshot, keys) \
  index_beginscan(table, index, snapshot, keys, 0)
#endif

// It needs utils/acl.h and catalog/pg_namespace.h.
#if PG_VERSION_NUM >= 160000
#define WINNOW_MAY_USE_SCHEMA(schema, role) \
  (object_aclcheck(NamespaceRelationId, schema, role, ACL_USAGE) == ACLCHECK_OK)
#else
#define WINNOW_MAY_USE_SCHEMA(schema, role) \
  (pg_namespace_aclcheck(schema, role, ACL_USAGE) == ACLCHECK_OK)
#endif

// The pages of a TIDBitmap. A lossy one has no offsets. They need nodes/tidbitmap.h.
#if PG_VERSION_NUM >= 180000
#define WINNOW_BITMAP_ITERATOR TBMPrivateIterator
#define WINNOW_BEGIN_BITMAP(bitmap) tbm_begin_private_iterate(bitmap)
#define WINNOW_END_BITMAP(iterator) tbm_end_private_iterate(iterator)
#define WINNOW_NEXT_BITMAP_PAGE(iterator, space) \
  (tbm_private_iterate(iterator, space) ? (space) : nullptr)
#define WINNOW_BITMAP_OFFSETS(page, buffer) \
  std::span((buffer).data(),                \
            (page)->lossy ? 0 : tbm_extract_page_tuple(page, (buffer).data(), (buffer).size()))
#else
#define WINNOW_BITMAP_ITERATOR TBMIterator
#define WINNOW_BEGIN_BITMAP(bitmap) tbm_begin_iterate(bitmap)
#define WINNOW_END_BITMAP(iterator) tbm_end_iterate(iterator)
#define WINNOW_NEXT_BITMAP_PAGE(iterator, space) tbm_iterate(iterator)
#define WINNOW_BITMAP_OFFSETS(page, buffer) \
  std::span(&(page)->offsets[0], std::max((page)->ntuples, 0))
#endif
