#include "planner/join/key_joins.hpp"

#include <algorithm>

#include <cmath>

#include "am/pg/context_local.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "am/pg/versions.hpp"

extern "C" {
#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// What a key set takes for each string besides its bytes.
constexpr double kBytesPerTerm = 16;

// Each row of `table` joins to at most one row of `others`.
struct Lookup {
  int table;
  Relids others;
};

struct AllNotes {
  List* levels = NIL;
};

List*& all_notes(PlannerInfo* root) {
  return *pg_entry([&] { return &context_local<AllNotes>(root->planner_cxt).levels; });
}

JoinNotes* notes_of(PlannerInfo* root) {
  for (JoinNotes* notes : items_of<JoinNotes>(all_notes(root))) {
    if (notes->root == root) return notes;
  }
  return nullptr;
}

RelOptInfo* top_table(PlannerInfo* root, RelOptInfo* table) {
  if (!IS_OTHER_REL(table)) return table;
  return find_base_rel(root, bms_singleton_member(table->top_parent_relids));
}

// A table with rows of its own that has an index of an extension's.
bool may_be_searched(const RelOptInfo* table) {
  return table != nullptr && std::ranges::any_of(items_of<IndexOptInfo>(table->indexlist),
                                                 [](const IndexOptInfo* index) {
                                                   return index->relam >= FirstNormalObjectId;
                                                 });
}

// For a partitioned table, this asks one partition.
bool index_can_test(PlannerInfo* root, const RelOptInfo* searched, RestrictInfo* condition) {
  for (int relid = 1; relid < root->simple_rel_array_size; ++relid) {
    RelOptInfo* table = root->simple_rel_array[relid];
    if (!may_be_searched(table) || planner_rt_fetch(relid, root)->inh || IS_DUMMY_REL(table) ||
        top_table(root, table) != searched) {
      continue;
    }
    List* conditions = key_conditions_for(root, table, list_make1(condition));
    return pg_entry([&] {
      return std::ranges::any_of(usable_indexes(table), [&](const UsableIndex& index) {
        return enforces(push_down_clauses(root, index, conditions), conditions);
      });
    });
  }
  return false;
}

// The searched rows must not decide how often a volatile function is called, as they would once
// each partition or worker reads the keys for itself.
bool has_repeatable_rows(PlannerInfo* root, const RelOptInfo* other) {
  List* inputs = NIL;
  for (int relid = -1; (relid = bms_next_member(other->relids, relid)) >= 0;) {
    const RelOptInfo* table = root->simple_rel_array[relid];
    if (table == nullptr) continue;  // an outer join
    const RangeTblEntry* entry = planner_rt_fetch(relid, root);
    if (entry->tablesample != nullptr) return false;
    inputs = list_concat(inputs, list_make4(entry->subquery, entry->functions, entry->values_lists,
                                            table->reltarget->exprs));
    inputs = lappend(inputs, entry->tablefunc);
    for (const List* clauses : {table->baserestrictinfo, table->joininfo}) {
      for (RestrictInfo* clause : items_of<RestrictInfo>(clauses)) {
        if (bms_is_subset(clause->required_relids, other->relids)) {
          inputs = lappend(inputs, clause->clause);
        }
      }
    }
  }
  return is_repeatable(root, as_node(inputs));
}

// PostgreSQL makes only one plan of a subquery's paths.
bool has_only_tables(PlannerInfo* root, const RelOptInfo* other) {
  for (int relid = -1; (relid = bms_next_member(other->relids, relid)) >= 0;) {
    const RelOptInfo* table = root->simple_rel_array[relid];
    if (table != nullptr && (table->rtekind != RTE_RELATION || table->fdwroutine != nullptr)) {
      return false;
    }
  }
  return true;
}

// If two scans test a hashed subquery, only the first notices that its parameters have changed.
bool may_hash_again(PlannerInfo* root) {
  return root->parent_root != nullptr && any_node_in_query(root->parse, [&](Node* node) {
           if (!IsA(node, SubPlan) || !castNode(SubPlan, node)->useHashTable) return false;
           const int position = castNode(SubPlan, node)->plan_id - 1;
           return !bms_is_empty(
               list_nth_node(PlannerInfo, root->glob->subroots, position)->outer_params);
         });
}

// PostgreSQL proves uniqueness only of single tables, so follow those proofs along the chain.
bool is_chain_of_lookups(PlannerInfo* root, const List* lookups, const KeyJoin& join) {
  Relids reached = bms_copy(join.searched->relids);
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Lookup* lookup : items_of<Lookup>(lookups)) {
      if (bms_is_member(lookup->table, reached) && !bms_overlap(lookup->others, reached) &&
          bms_is_subset(lookup->others, join.other->relids)) {
        reached = bms_add_members(reached, lookup->others);
        grew = true;
      }
    }
  }
  return bms_is_subset(bms_intersect(join.other->relids, root->all_baserels), reached);
}

bool needs_only_searched_columns(const KeyJoin& join) {
  return list_difference(join.joined->reltarget->exprs, join.searched->reltarget->exprs) == NIL;
}

// A set that does not fit in memory is compared with the index once for each of its batches.
Cost cost_of_keys(const KeyJoin& join) {
  const Path* path = join.source->path;
  const Oid type = exprType(as_node(join.other_key));
  const bool is_number = get_typbyval(type);
  const double bytes =
      path->rows * (is_number ? sizeof(int64_t) : get_typavgwidth(type, -1) + kBytesPerTerm);
  const double batches = std::floor(bytes / static_cast<double>(get_hash_memory_limit()));
  const double operators = path->rows + batches * join.searched->tuples;
  return path->total_cost + operators * cpu_operator_cost * (is_number ? 0.5 : 3);
}

// Takes the clause as the join's equality, if it is one.
bool use_clause(KeyJoin* join, RestrictInfo* clause) {
  if (!clause->can_join || !OidIsValid(clause->hashjoinoperator) ||
      (IS_OUTER_JOIN(join->type) && RINFO_IS_PUSHED_DOWN(clause, join->joined->relids))) {
    return false;
  }
  const OpExpr* equality = castNode(OpExpr, clause->clause);
  const bool key_is_left = bms_equal(clause->left_relids, join->searched->relids);
  if (!bms_equal(key_is_left ? clause->left_relids : clause->right_relids,
                 join->searched->relids) ||
      !bms_is_subset(key_is_left ? clause->right_relids : clause->left_relids,
                     join->other->relids)) {
    return false;
  }
  join->clause = clause;
  join->key = as_expr(list_nth(equality->args, key_is_left ? 0 : 1));
  join->other_key = as_expr(list_nth(equality->args, key_is_left ? 1 : 0));
  join->op = key_is_left ? equality->opno : get_commutator(equality->opno);
  join->collation = equality->inputcollid;
  return OidIsValid(join->op);
}

void add_condition(PlannerInfo* root, KeyJoin* join) {
  Path* path = join->other->cheapest_total_path;
  if (join->type == JOIN_LEFT || path == nullptr || path->param_info != nullptr) {
    return;
  }
  join->source = new (palloc(sizeof(KeySource))) KeySource{root, path, join->other_key};
  join->cost = cost_of_keys(*join);
  join->share = std::min(join->joined->rows / std::max(join->searched->rows, 1.0), 1.0);
  RestrictInfo* condition =
      make_key_condition(root, *join, {.is_from_join = true}, join->cost, join->share);
  if (index_can_test(root, join->searched, condition) && has_repeatable_rows(root, join->other) &&
      is_repeatable(root, as_node(join->other_key))) {
    join->condition = condition;
  }
}

// Of several equalities, as on a tenant and an id, the narrowest that the index can test.
std::optional<KeyJoin> with_best_clause(PlannerInfo* root, const KeyJoin& pair, List* clauses) {
  std::optional<KeyJoin> best;
  for (RestrictInfo* clause : items_of<RestrictInfo>(clauses)) {
    KeyJoin join = pair;
    if (!use_clause(&join, clause)) continue;
    // A row passes an anti join if it fails any of the join's own clauses.
    const auto is_another = [&](const RestrictInfo* other) {
      return other != clause && !RINFO_IS_PUSHED_DOWN(other, join.joined->relids);
    };
    if (join.type != JOIN_ANTI ||
        std::ranges::none_of(items_of<RestrictInfo>(clauses), is_another)) {
      add_condition(root, &join);
    }
    if (!best || (join.condition != nullptr &&
                  (best->condition == nullptr || clause->norm_selec < best->clause->norm_selec))) {
      best = join;
    }
  }
  return best;
}

RelOptInfo* find_rel(PlannerInfo* root, Relids relids) {
  int relid = 0;
  return bms_get_singleton_member(relids, &relid) ? root->simple_rel_array[relid]
                                                  : find_join_rel(root, relids);
}

// How the table may be joined to all the others at once. Null where that is not plain.
SpecialJoinInfo* join_to_rest(PlannerInfo* root, const RelOptInfo* table, const RelOptInfo* rest,
                              SpecialJoinInfo* inner_join) {
  SpecialJoinInfo* kind = inner_join;
  for (SpecialJoinInfo* special : items_of<SpecialJoinInfo>(root->join_info_list)) {
    if (bms_is_subset(bms_union(special->min_lefthand, special->min_righthand), rest->relids)) {
      continue;
    }
    if (kind != inner_join || !bms_equal(special->min_lefthand, table->relids) ||
        !bms_equal(special->min_righthand, rest->relids)) {
      return nullptr;
    }
    kind = special;
  }
  return kind;
}

bool add_exact_joins(const List* all, Relids others, List** chosen) {
  const int first = bms_next_member(others, -1);
  if (first < 0) return true;
  for (KeyJoin* join : items_of<KeyJoin>(all)) {
    if (!join->is_exact || !bms_is_member(first, join->other->relids)) continue;
    Relids tables = bms_intersect(join->other->relids, join->source->root->all_baserels);
    if (bms_is_subset(tables, others) &&
        add_exact_joins(all, bms_difference(others, tables), chosen)) {
      *chosen = lcons(join, *chosen);
      return true;
    }
  }
  return false;
}

}  // namespace

// A row that is locked or changed may be checked again by itself, with only the plan's quals.
JoinNotes* JoinNotes::start(PlannerInfo* root) {
  if (root->rowMarks != NIL || root->parse->rowMarks != NIL) return nullptr;
  List* tables = NIL;
  for (int relid = 1; relid < root->simple_rel_array_size; ++relid) {
    if (!may_be_searched(root->simple_rel_array[relid])) continue;
    RelOptInfo* table = top_table(root, root->simple_rel_array[relid]);
    if (table->reloptkind == RELOPT_BASEREL && table->rtekind == RTE_RELATION &&
        bms_is_empty(table->lateral_relids)) {
      tables = list_append_unique_ptr(tables, table);
    }
  }
  if (tables == NIL) return nullptr;
  if (notes_of(root) == nullptr) {
    all_notes(root) = append_copy(all_notes(root), JoinNotes{.root = root, .tables = tables});
  }
  return notes_of(root);
}

void JoinNotes::note(RelOptInfo* joined, RelOptInfo* outer, RelOptInfo* inner, JoinType type,
                     const JoinPathExtraData& extra) {
  const bool only_filters = type == JOIN_SEMI || type == JOIN_ANTI;
  if (outer->reloptkind != RELOPT_BASEREL ||
      !(only_filters || type == JOIN_INNER || type == JOIN_LEFT)) {
    return;
  }
  const bool is_lookup = only_filters || extra.inner_unique;
  if (is_lookup)
    lookups = append_copy(lookups, Lookup{static_cast<int>(outer->relid), inner->relids});
  if (!list_member_ptr(tables, outer) || !bms_is_empty(inner->lateral_relids)) return;

  const KeyJoin pair{.searched = outer,
                     .other = inner,
                     .joined = joined,
                     .type = type,
                     .is_only_clause = list_length(extra.restrictlist) == 1};
  std::optional<KeyJoin> join = with_best_clause(root, pair, extra.restrictlist);
  if (!join) return;
  join->is_unique = is_lookup || is_chain_of_lookups(root, lookups, *join);
  join->is_exact = join->condition != nullptr && join->is_only_clause && join->is_unique &&
                   needs_only_searched_columns(*join);
  join->may_stay = has_only_tables(root, inner) && !may_hash_again(root);
  joins = append_copy(joins, *join);
}

void JoinNotes::note_last_joins(RelOptInfo* top) {
  for (RelOptInfo* table : items_of<RelOptInfo>(tables)) {
    const auto is_last = [&](const KeyJoin* join) {
      return join->searched == table && join->joined == top;
    };
    if (std::ranges::any_of(items_of<KeyJoin>(joins), is_last)) continue;
    RelOptInfo* rest = find_rel(root, bms_difference(top->relids, table->relids));
    SpecialJoinInfo inner_join{.type = T_SpecialJoinInfo, .jointype = JOIN_INNER};
    SpecialJoinInfo* kind =
        rest != nullptr ? join_to_rest(root, table, rest, &inner_join) : nullptr;
    if (kind == nullptr || IS_DUMMY_REL(rest)) continue;
    JoinPathExtraData extra{};
    WINNOW_JOIN_CLAUSES(root, top, table, rest, kind, &extra.restrictlist);
    note(top, table, rest, kind->jointype, extra);
  }
}

List* key_joins_of(PlannerInfo* root, const RelOptInfo* searched) {
  const JoinNotes* notes = notes_of(root);
  List* joins = NIL;
  for (KeyJoin* join : items_of<KeyJoin>(notes != nullptr ? notes->joins : NIL)) {
    if (join->searched == searched) joins = lappend(joins, join);
  }
  return joins;
}

List* exact_key_joins(PlannerInfo* root, const RelOptInfo* searched, Relids others) {
  Relids tables = bms_difference(bms_intersect(others, root->all_baserels), searched->relids);
  List* chosen = NIL;
  if (!add_exact_joins(key_joins_of(root, searched), tables, &chosen)) return NIL;

  // A clause that reads none of the other tables may still have to wait for them all.
  tables = bms_add_members(tables, searched->relids);
  List* clauses = NIL;
  for (const KeyJoin* join : items_of<KeyJoin>(chosen)) clauses = lappend(clauses, join->clause);
  for (const KeyJoin* join : items_of<KeyJoin>(chosen)) {
    for (RestrictInfo* later : items_of<RestrictInfo>(join->joined->joininfo)) {
      if (bms_is_subset(bms_intersect(later->required_relids, root->all_baserels), tables) &&
          !list_member_ptr(clauses, later)) {
        return NIL;
      }
    }
  }
  return chosen;
}

List* exact_key_conditions(PlannerInfo* root, const RelOptInfo* searched, Relids others) {
  List* conditions = NIL;
  for (const KeyJoin* join : items_of<KeyJoin>(exact_key_joins(root, searched, others))) {
    conditions = lappend(conditions, join->condition);
  }
  return conditions;
}

RestrictInfo* make_key_condition(PlannerInfo* root, const KeyJoin& join, const KeyReading& reading,
                                 Cost cost, Selectivity share) {
  Expr* test = make_key_test(join.source, join.key, join.op, join.collation, cost, reading);
  if (join.type == JOIN_ANTI) test = make_notclause(test);
  RestrictInfo* condition = make_simple_restrictinfo(root, test);
  condition->norm_selec = share;
  return condition;
}

List* key_conditions_for(PlannerInfo* root, RelOptInfo* table, List* conditions) {
  if (!IS_OTHER_REL(table)) return conditions;
  List* translated = NIL;
  for (RestrictInfo* condition : items_of<RestrictInfo>(conditions)) {
    Node* test =
        WINNOW_FOR_PARTITION(root, as_node(condition->clause), table, top_table(root, table));
    RestrictInfo* own = make_simple_restrictinfo(root, as_expr(test));
    own->norm_selec = condition->norm_selec;
    translated = lappend(translated, own);
  }
  return translated;
}

bool enforces(const Pushdown& pushdown, const List* conditions) {
  return std::ranges::all_of(items_of<RestrictInfo>(conditions), [&](RestrictInfo* condition) {
    return list_member_ptr(pushdown.pushed, condition);
  });
}

}  // namespace winnow
