#include "planner/shard/paths.hpp"

#include <algorithm>

#include "am/pg/node_search.hpp"
#include "planner/aggregate/partitions.hpp"
#include "planner/aggregate/request.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "catalog/pg_aggregate.h"
#include "foreign/fdwapi.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

bool is_searched(const RelOptInfo* table) {
  ListCell* cell;
  foreach (cell, table->baserestrictinfo) {
    BoundSearch search;
    const auto is_search = [&](Node* node) { return match_bound_search(node, &search); };
    if (any_node(lfirst_node(RestrictInfo, cell)->clause, is_search)) return true;
  }
  return false;
}

bool results_are_states(const List* aggregates) {
  ListCell* cell;
  foreach (cell, aggregates) {
    const Datum aggregate = ObjectIdGetDatum(lfirst_node(Aggref, cell)->aggfnoid);
    if (OidIsValid(GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggfinalfn, aggregate)))
      return false;
  }
  return true;
}

// Null if the shard's wrapper cannot send the conditions and all of the row.
Path* remote_aggregate(PlannerInfo* root, RelOptInfo* shard, PathTarget* row) {
  if (shard->fdwroutine == nullptr || shard->fdwroutine->GetForeignUpperPaths == nullptr) {
    return nullptr;
  }
  RelOptInfo* groups = makeNode(RelOptInfo);
  groups->reloptkind = RELOPT_OTHER_UPPER_REL;
  groups->relids = shard->relids;
  groups->reltarget = row;
  groups->serverid = shard->serverid;
  groups->userid = shard->userid;
  groups->useridiscurrent = shard->useridiscurrent;
  groups->fdwroutine = shard->fdwroutine;
  GroupPathExtraData whole = {.targetList = make_tlist_from_pathtarget(row),
                              .patype = PARTITIONWISE_AGGREGATE_FULL};
  shard->fdwroutine->GetForeignUpperPaths(root, UPPERREL_GROUP_AGG, shard, groups, &whole);
  return groups->pathlist == NIL ? nullptr : static_cast<Path*>(linitial(groups->pathlist));
}

bool has_foreign_table(const PlannerInfo* root) {
  return std::any_of(
      root->simple_rel_array, root->simple_rel_array + root->simple_rel_array_size,
      [](const RelOptInfo* table) { return table != nullptr && table->fdwroutine != nullptr; });
}

}  // namespace

void use_shard_order(PlannerInfo* root, RelOptInfo* shard) {
  if (root->query_pathkeys == NIL || bms_membership(root->all_baserels) != BMS_SINGLETON ||
      !expects_few_rows(root) || !is_searched(shard)) {
    return;
  }
  Path* ordered = get_cheapest_path_for_pathkeys(shard->pathlist, root->query_pathkeys, nullptr,
                                                 STARTUP_COST, false);
  if (ordered != nullptr) shard->pathlist = list_make1(ordered);
}

// postgres_fdw sends only finished aggregates, so unless a query groups by the partition key,
// PostgreSQL fetches every match. But a finished count, min, max or small sum is its own partial
// state. So each shard is asked for the finished ones, and they are combined as if partial.
void use_shard_aggregates(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                          const GroupPathExtraData& extra) {
  if (input->reloptkind != RELOPT_BASEREL || input->part_scheme == nullptr ||
      (extra.flags & GROUPING_CAN_PARTIAL_AGG) == 0 || output->pathlist == NIL ||
      !has_foreign_table(root) || !is_searched(input)) {
    return;
  }
  AggregateRequest request{};
  if (!read_grouping(root, root->parse->groupClause, output->reltarget,
                     reinterpret_cast<List*>(extra.havingQual), &request) ||
      !results_are_states(request.aggregates)) {
    return;
  }
  // GROUPING() adds keys that only the aggregate scan can supply.
  if (list_length(request.group_clause) != request.key_count) return;

  PathTarget* row = copy_pathtarget(request.partial_target);
  row->exprs = list_concat(list_truncate(row->exprs, request.key_count), request.aggregates);
  List* shards = NIL;
  const auto add_shard = [&](RelOptInfo* shard, PathTarget* its_row) {
    shards = lappend(shards, remote_aggregate(root, shard, its_row));
    return llast(shards) != nullptr;
  };
  if (!all_partitions(root, input, row, add_shard) || shards == NIL) return;

  AppendPath* append = create_append_path(root, output, shards, NIL, NIL, nullptr, 0, false, -1);
  append->path.pathtarget = request.partial_target;
  AggClauseCosts costs{};
  get_agg_clause_costs(root, AGGSPLIT_FINAL_DESERIAL, &costs);
  const double groups = static_cast<Path*>(linitial(output->pathlist))->rows;
  AggPath* combined = create_agg_path(
      root, output, &append->path, request.target, request.key_count == 0 ? AGG_PLAIN : AGG_HASHED,
      AGGSPLIT_FINAL_DESERIAL, request.group_clause, request.having, &costs, groups);
  output->pathlist = list_make1(combined);
}

}  // namespace winnow
