#include "planner/table/paths.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/table/group_store.hpp"
#include "am/table/routine.hpp"
#include "executor/table/columnar_scan.hpp"
#include "executor/table/zone_filter.hpp"
#include "planner/hooks.hpp"

extern "C" {
#include "access/table.h"
#include "catalog/pg_am_d.h"
#include "catalog/pg_class_d.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// Reading and decompressing this many bytes takes about as long as calling an operator.
constexpr double kBytesPerOperator = 16;
constexpr double kOperatorsPerInteger = 0.25;

set_rel_pathlist_hook_type next_hook = nullptr;

constexpr int member_of(int attribute) { return attribute - FirstLowInvalidHeapAttributeNumber; }

Bitmapset* attributes_in(List* expressions, const RelOptInfo* rel) {
  Bitmapset* attributes = nullptr;
  pull_varattnos(as_node(expressions), rel->relid, &attributes);
  return attributes;
}

bool needs_tuple_header(const Bitmapset* used) {
  for (int attribute = MaxCommandIdAttributeNumber; attribute <= MinTransactionIdAttributeNumber;
       ++attribute) {
    if (bms_is_member(member_of(attribute), used)) return true;
  }
  return false;
}

bool is_of(const Var* column, Index table) {
  return column != nullptr && static_cast<Index>(column->varno) == table;
}

// What a column is compared with must stay the same during a scan.
bool is_zone_condition(Expr* clause, Index table) {
  if (IsA(clause, NullTest)) {
    const auto* test = castNode(NullTest, clause);
    return !test->argisrow && is_of(column_of(test->arg), table);
  }
  ZoneComparison match;
  if (!match_zone_comparison(clause, &match) || !is_of(match.column, table)) return false;
  Node* other = as_node(match.other);
  return !contain_var_clause(other) && !contain_volatile_functions(other) &&
         !contain_subplans(other);
}

// A restriction of a LATERAL subquery's table may name only columns of the outer query.
List* zone_conditions(RelOptInfo* rel) {
  List* conditions = NIL;
  for (int i = 0; i < list_length(rel->baserestrictinfo); ++i) {
    auto* restriction = list_nth_node(RestrictInfo, rel->baserestrictinfo, i);
    if (!restriction->pseudoconstant && restriction_is_securely_promotable(restriction, rel) &&
        is_zone_condition(restriction->clause, rel->relid)) {
      conditions = lappend(conditions, restriction->clause);
    }
  }
  return conditions;
}

// Kept in the path, since the planner may later replace the relation's target with expressions.
struct UsedColumns {
  void fields(auto& visit) { visit(columns); }

  ColumnList columns;
};

ColumnList difference(ColumnList all, ColumnList some) {
  int16* rest = palloc_array(int16, all.size());
  return {rest, std::set_difference(all.begin(), all.end(), some.begin(), some.end(), rest)};
}

Plan* plan_scan(PlannerInfo*, RelOptInfo* rel, CustomPath* path, List* target, List* clauses,
                List*) {
  CustomScan* scan = makeNode(CustomScan);
  scan->scan.plan.targetlist = target;
  scan->scan.plan.qual = extract_actual_clauses(clauses, false);
  scan->scan.scanrelid = rel->relid;
  scan->flags = path->flags;
  scan->methods = &kColumnarScan;
  const ColumnList used = from_list<UsedColumns>(path->custom_private).columns;
  const ColumnList filtered =
      listed_columns(attributes_in(scan->scan.plan.qual, rel), rel->max_attr);
  store_plan(ColumnarPlan{filtered, difference(used, filtered),
                          static_cast<List*>(copyObjectImpl(zone_conditions(rel)))},
             scan);
  return &scan->scan.plan;
}

const CustomPathMethods kPath{.CustomName = "Winnow Columnar", .PlanCustomPath = plan_scan};

// The paths of one table. It has no destructor, so its methods may raise.
class TablePaths {
 public:
  TablePaths(PlannerInfo* root, RelOptInfo* rel, Relation table)
      : root_(root), rel_(rel), table_(table) {
    Bitmapset* filtered = attributes_in(extract_actual_clauses(rel->baserestrictinfo, false), rel);
    Bitmapset* used = bms_union(filtered, attributes_in(rel->reltarget->exprs, rel));
    filter_columns_ = listed_columns(filtered, rel->max_attr);
    used_columns_ = listed_columns(used, rel->max_attr);
    scans_columns_ = pushdown_enabled() && !may_recheck_rows() && !needs_tuple_header(used);
  }

  // Adding the paths anew sorts them again, and drops those that have fallen behind.
  void revise() {
    List* paths = std::exchange(rel_->pathlist, NIL);
    List* partial_paths = std::exchange(rel_->partial_pathlist, NIL);
    for (int i = 0; i < list_length(paths); ++i) {
      add_path(rel_, revised(static_cast<Path*>(list_nth(paths, i))));
    }
    bool has_partial_scan = false;
    for (int i = 0; i < list_length(partial_paths); ++i) {
      auto* path = static_cast<Path*>(list_nth(partial_paths, i));
      has_partial_scan |= path->pathtype == T_SeqScan;
      add_partial_path(rel_, revised(path));
    }
    if (!has_partial_scan) add_partial_scan();
  }

 private:
  // EvalPlanQual would hand the scan a slot of the wrong kind.
  bool may_recheck_rows() const {
    const CmdType command = root_->parse->commandType;
    return root_->rowMarks != NIL || (command != CMD_SELECT && command != CMD_INSERT);
  }

  double width_of(int column) const {
    const Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(table_), column);
    if (attribute->attisdropped || attribute->attbyval) return 0;
    const int32 measured = get_attavgwidth(RelationGetRelid(table_), attribute->attnum);
    return measured > 0 ? measured : get_typavgwidth(attribute->atttypid, attribute->atttypmod);
  }

  Cost cost_of(ColumnList columns) const {
    double operators = 0;
    for (const int16 column : columns) {
      operators += kOperatorsPerInteger + width_of(column) / kBytesPerOperator;
    }
    return operators * cpu_operator_cost;
  }

  // A slot is asked for all the columns up to the last that is wanted.
  static ColumnList through_last(ColumnList columns) {
    return columns.empty() ? columns : first_columns(columns.back() + 1);
  }

  // A partial path's rows are one process's share.
  void charge(Path* path, ColumnList filter_columns, ColumnList used_columns) const {
    path->total_cost += path->rows * cost_of(used_columns);
    if (path->pathtype != T_SeqScan) return;
    const double rejected = Max(rel_->tuples - rel_->rows, 0) * path->rows / Max(rel_->rows, 1);
    path->total_cost += rejected * cost_of(filter_columns);
  }

  Path* revised(Path* path) const {
    if (path->pathtype == T_IndexOnlyScan) return path;
    if (path->pathtype != T_SeqScan || !scans_columns_) {
      charge(path, through_last(filter_columns_), through_last(used_columns_));
      return path;
    }
    charge(path, filter_columns_, used_columns_);
    CustomPath* scan = makeNode(CustomPath);
    scan->path = *path;
    scan->path.type = T_CustomPath;
    scan->path.pathtype = T_CustomScan;
    scan->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
    scan->custom_private = to_list(UsedColumns{used_columns_});
    scan->methods = &kPath;
    return &scan->path;
  }

  // PostgreSQL judges by the pages of stubs alone whether a table is worth workers.
  void add_partial_scan() const {
    if (!rel_->consider_parallel || rel_->lateral_relids != nullptr) return;
    if (root_->simple_rte_array[rel_->relid]->tablesample != nullptr) return;
    double bytes = 0;
    for (const int16 column : used_columns_) bytes += rel_->tuples * width_of(column);
    const int workers = compute_parallel_worker(rel_, rel_->pages + bytes / BLCKSZ, -1,
                                                max_parallel_workers_per_gather);
    if (workers <= 0) return;
    add_partial_path(rel_, revised(create_seqscan_path(root_, rel_, nullptr, workers)));
  }

  PlannerInfo* root_;
  RelOptInfo* rel_;
  Relation table_;
  ColumnList filter_columns_;
  ColumnList used_columns_;
  bool scans_columns_;
};

// An index that keeps only bounds, as of circles, may give distances that have to be checked.
bool may_reorder_rows(const IndexPath* path) {
  const IndexOptInfo* index = path->indexinfo;
  if (index->relam != GIST_AM_OID && index->relam != SPGIST_AM_OID) return false;
  for (int i = 0; i < list_length(path->indexorderbycols); ++i) {
    if (!index->canreturn[list_nth_int(path->indexorderbycols, i)]) return true;
  }
  return false;
}

// A row that an index scan has queued comes back without its header, unless its slot is a heap's.
// So if the header is wanted, the scan is left unordered, and a sort follows it.
void keep_tuple_headers(RelOptInfo* rel) {
  for (int i = 0; i < list_length(rel->pathlist); ++i) {
    auto* path = static_cast<IndexPath*>(list_nth(rel->pathlist, i));
    if (!IsA(path, IndexPath) || !may_reorder_rows(path)) continue;
    if (!needs_tuple_header(attributes_in(rel->reltarget->exprs, rel)) &&
        !needs_tuple_header(
            attributes_in(extract_actual_clauses(rel->baserestrictinfo, false), rel))) {
      return;
    }
    path->indexorderbys = path->indexorderbycols = path->path.pathkeys = NIL;
  }
}

bool has_groups(Relation table) {
  const Oid toast = table->rd_rel->reltoastrelid;
  return OidIsValid(toast) && pg_entry([&] { return GroupStore(toast).has_groups(); });
}

void revise_paths(PlannerInfo* root, RelOptInfo* rel, Index varno, RangeTblEntry* entry) {
  if (entry->rtekind == RTE_RELATION && !entry->inh && RELKIND_HAS_TABLE_AM(entry->relkind) &&
      !IS_DUMMY_REL(rel)) {
    Relation table = table_open(entry->relid, NoLock);
    if (is_columnar(table)) keep_tuple_headers(rel);
    if (is_columnar(table) && has_groups(table)) TablePaths(root, rel, table).revise();
    table_close(table, NoLock);
  }
  if (next_hook != nullptr) next_hook(root, rel, varno, entry);
}

}  // namespace

void register_columnar_paths() {
  RegisterCustomScanMethods(&kColumnarScan);
  next_hook = std::exchange(set_rel_pathlist_hook, revise_paths);
}

}  // namespace winnow
