#include "planner/binding/column_origin.hpp"

#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/table_analyzers.hpp"
#include "planner/shard/citus.hpp"
#include "text/analysis/analyzer_spec.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

constexpr ColumnOrigin kDefault = {.options = ""};
constexpr ColumnOrigin kLost = {.is_lost = true};

// A query whose Vars are being read: one that is being planned, or one inside such a query.
struct Level {
  ::Query* query = nullptr;
  PlannerInfo* root = nullptr;
  const Level* outer = nullptr;  // only without a root

  static Level of(PlannerInfo* root) {
    return root == nullptr ? Level{} : Level{root->parse, root};
  }

  Level up(Index count) const {
    Level level = *this;
    for (; count > 0 && level.query != nullptr; --count) {
      level = level.root != nullptr ? of(level.root->parent_root) : *level.outer;
    }
    return level;
  }
};

RangeTblEntry* entry_of(const Var* var, const Level& level) {
  const ::Query* query = level.up(var->varlevelsup).query;
  const int varno = var->varno;
  if (query == nullptr || varno < 1 || varno > list_length(query->rtable)) return nullptr;
  return rt_fetch(varno, query->rtable);
}

Node* seen_from_below(const void* expression, Index levels) {
  auto* copy = static_cast<Node*>(copyObjectImpl(expression));
  if (levels > 0) IncrementVarSublevelsUp(copy, static_cast<int>(levels), 0);
  return copy;
}

// What an outer query passes down in this parameter.
Node* outer_reference(const Param* parameter, const Level& level) {
  if (parameter->paramkind != PARAM_EXEC || level.root == nullptr) return nullptr;
  Index levels = 1;
  for (PlannerInfo* outer = level.root->parent_root; outer != nullptr; outer = outer->parent_root) {
    ListCell* cell;
    foreach (cell, outer->plan_params) {
      const PlannerParamItem* item = lfirst_node(PlannerParamItem, cell);
      if (item->paramId == parameter->paramid) return seen_from_below(item->item, levels);
    }
    ++levels;
  }
  return nullptr;
}

// Any other parameter of the planner's stood for a column, in a query level that is finished.
bool is_result_of_a_subquery(const Param* parameter, const Level& level) {
  for (const PlannerInfo* root = level.root; root != nullptr; root = root->parent_root) {
    ListCell* cell;
    foreach (cell, root->init_plans) {
      if (list_member_int(lfirst_node(SubPlan, cell)->setParam, parameter->paramid)) return true;
    }
  }
  return false;
}

// A partition is analysed as the table that the query names.
Node* parent_column(const Var* var, const Level& level) {
  const PlannerInfo* root = level.up(var->varlevelsup).root;
  if (root == nullptr || root->append_rel_array == nullptr) return nullptr;
  if (var->varno >= root->simple_rel_array_size) return nullptr;
  const AppendRelInfo* link = root->append_rel_array[var->varno];
  if (link == nullptr || !OidIsValid(link->parent_reloid)) return nullptr;
  if (var->varattno < 1 || var->varattno > link->num_child_cols) return nullptr;
  auto* parent = static_cast<Var*>(copyObjectImpl(var));
  parent->varno = static_cast<int>(link->parent_relid);
  parent->varattno = link->parent_colnos[var->varattno - 1];
  return parent->varattno == 0 ? nullptr : reinterpret_cast<Node*>(parent);
}

// What the node is another name for, or null.
Node* alias_target(Node* node, const Level& level) {
  if (IsA(node, PlaceHolderVar)) {
    return reinterpret_cast<Node*>(castNode(PlaceHolderVar, node)->phexpr);
  }
  if (IsA(node, Param)) return outer_reference(castNode(Param, node), level);
  if (!IsA(node, Var)) return nullptr;
  const Var* var = castNode(Var, node);
  const RangeTblEntry* entry = entry_of(var, level);
  if (entry == nullptr) return nullptr;
  if (entry->rtekind == RTE_RELATION) return parent_column(var, level);
  const List* targets =
      entry->rtekind == RTE_JOIN ? entry->joinaliasvars : WINNOW_GROUPING_EXPRESSIONS(entry);
  if (var->varattno < 1 || var->varattno > list_length(targets)) return nullptr;
  return seen_from_below(list_nth(targets, var->varattno - 1), var->varlevelsup);
}

Node* without_aliases(Node* expression, const Level& level) {
  return rewrite_nodes(expression, [&](Node* node) {
    Node* target = alias_target(node, level);
    return target == nullptr ? nullptr : without_aliases(target, level);
  });
}

ColumnOrigin trace_in_table(PlannerInfo* root, Node* expression, const RangeTblEntry* table) {
  expression = strip_relabeling(rewrite_nodes(expression, [](Node* node) -> Node* {
    if (!IsA(node, Var)) return nullptr;
    const Var* var = castNode(Var, node);
    return reinterpret_cast<Node*>(
        makeVar(1, var->varattno, var->vartype, var->vartypmod, var->varcollid, 0));
  }));
  // An index's expressions are simplified, and one from a subquery is not yet.
  if (!IsA(expression, Var))
    expression = strip_relabeling(eval_const_expressions(nullptr, expression));
  const bool is_foreign = table->relkind == RELKIND_FOREIGN_TABLE;
  return {.options = is_foreign
                         ? nullptr
                         : table_analyzer(table->relid, expression, &root->glob->relationOids),
          .name = IsA(expression, Var)
                      ? get_attname(table->relid, castNode(Var, expression)->varattno, true)
                      : nullptr,
          .table = table->relid,
          .expression = expression};
}

// The query that a function in FROM becomes when its level is planned, or null.
::Query* inlined_function(PlannerInfo* root, const RangeTblEntry* entry) {
  auto* copy = static_cast<RangeTblEntry*>(copyObjectImpl(entry));
  copy->functions =
      castNode(List, eval_const_expressions(nullptr, reinterpret_cast<Node*>(copy->functions)));
  return inline_set_returning_function(root, copy);
}

bool analyze_alike(const char* a, const char* b) {
  return strcmp(a, b) == 0 ||
         pg_entry([&] { return AnalyzerSpec::parse(a).analyzes_like(AnalyzerSpec::parse(b)); });
}

// Gathers the origins of an expression over all the branches that it may come from.
class Tracer {
 public:
  explicit Tracer(PlannerInfo* root) : root_(root) {}

  void trace(Node* expression, const Level& level);
  ColumnOrigin origin() const;

 private:
  void add(ColumnOrigin origin);
  void trace_alternatives(const List* expressions, const Level& level);
  void trace_in_values(Node* expression, const List* rows, const Level& level);
  void trace_in_query(Node* expression, ::Query* query, const Level& outer);
  void trace_in_branches(Node* expression, Node* operation, const Level& level);
  void trace_in_cte(Node* expression, const RangeTblEntry* entry, const Level& level);

  PlannerInfo* root_;
  ColumnOrigin origin_ = {};
  bool has_origin_ = false;
  bool is_past_a_branch_ = false;  // the tracer that made this one has an origin
  bool hides_table_ = false;       // behind a barrier, or by values that were not followed
};

ColumnOrigin Tracer::origin() const {
  ColumnOrigin origin = has_origin_ ? origin_ : kDefault;
  if (hides_table_) origin.table = InvalidOid;
  return origin;
}

void Tracer::add(ColumnOrigin origin) {
  if (!has_origin_) origin_ = origin;
  has_origin_ = true;
  origin_.is_lost |= origin.is_lost;
  if (origin.table != origin_.table || !equal(origin.expression, origin_.expression)) {
    origin_.table = InvalidOid;
  }
  if (origin.options == nullptr ||
      (origin_.options != nullptr && !analyze_alike(origin.options, origin_.options))) {
    origin_.options = nullptr;
  }
}

void Tracer::trace(Node* expression, const Level& level) {
  check_stack_depth();
  CHECK_FOR_INTERRUPTS();
  expression = without_aliases(expression, level);
  const Var* source = nullptr;
  const Param* parameter = nullptr;
  const bool is_mixed = any_node(expression, [&](Node* node) {
    if (IsA(node, SubLink) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
        IsA(node, Aggref) || IsA(node, WindowFunc)) {
      return true;
    }
    if (IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC) {
      parameter = castNode(Param, node);
      return true;
    }
    if (!IsA(node, Var)) return false;
    const Var* var = castNode(Var, node);
    if (source == nullptr) source = var;
    return var->varno != source->varno || var->varlevelsup != source->varlevelsup;
  });
  if (parameter != nullptr && !is_result_of_a_subquery(parameter, level)) return add(kLost);
  if (Node* bare = strip_relabeling(expression); is_mixed && IsA(bare, CoalesceExpr)) {
    return trace_alternatives(castNode(CoalesceExpr, bare)->args, level);
  }
  if (is_mixed || source == nullptr) return add(kDefault);

  const RangeTblEntry* entry = entry_of(source, level);
  if (entry == nullptr) return add(kLost);
  const Level owner = level.up(source->varlevelsup);
  switch (entry->rtekind) {
    case RTE_RELATION:
      return add(trace_in_table(root_, expression, entry));
    case RTE_SUBQUERY:
      hides_table_ |= entry->security_barrier;
      return trace_in_query(expression, entry->subquery, owner);
    case RTE_CTE:
      return trace_in_cte(expression, entry, owner);
    case RTE_VALUES:
      return trace_in_values(expression, entry->values_lists, owner);
    case RTE_FUNCTION:
      if (::Query* query = owner.root == nullptr ? inlined_function(root_, entry) : nullptr) {
        return trace_in_query(expression, query, owner);
      }
      return add(is_citus_result(entry) ? ColumnOrigin{} : kDefault);
    default:
      return add(kDefault);
  }
}

// The rows of a VALUES, or the sides of a coalesce, which is what a FULL JOIN makes of a column in
// USING. If they disagree, it is an expression like any other.
void Tracer::trace_alternatives(const List* expressions, const Level& level) {
  Tracer sides(root_);
  sides.is_past_a_branch_ = has_origin_ || is_past_a_branch_;
  ListCell* cell;
  foreach (cell, expressions) sides.trace(static_cast<Node*>(lfirst(cell)), level);
  const ColumnOrigin origin = sides.origin();
  add(origin.is_lost ? kLost : origin.options != nullptr ? origin : kDefault);
}

// The planner replaces a VALUES of one row by its expressions. A long one is usually of constants,
// and the first of those settles the matter.
void Tracer::trace_in_values(Node* expression, const List* rows, const Level& level) {
  List* alternatives = NIL;
  ListCell* cell;
  foreach (cell, rows) {
    bool is_traceable = true;
    Node* in_row = rewrite_nodes(expression, [&](Node* node) -> Node* {
      if (!IsA(node, Var)) return nullptr;
      const int column = castNode(Var, node)->varattno;
      is_traceable &= column > 0;
      return column > 0 ? static_cast<Node*>(list_nth(lfirst_node(List, cell), column - 1)) : node;
    });
    if (!is_traceable || IsA(in_row, Const)) return add(kDefault);
    alternatives = lappend(alternatives, in_row);
  }
  trace_alternatives(alternatives, level);
}

// The expression's Vars are the query's output columns.
void Tracer::trace_in_query(Node* expression, ::Query* query, const Level& outer) {
  if (query == nullptr) return add(kLost);
  const Level level = {.query = query, .outer = &outer};
  if (query->setOperations != nullptr) {
    return trace_in_branches(expression, query->setOperations, level);
  }
  List* outputs = query->commandType == CMD_SELECT ? query->targetList : query->returningList;
  bool is_traceable = true;
  Node* inside = rewrite_nodes(expression, [&](Node* node) -> Node* {
    if (!IsA(node, Var)) return nullptr;
    const TargetEntry* output = get_tle_by_resno(outputs, castNode(Var, node)->varattno);
    is_traceable &= output != nullptr;
    return output == nullptr ? node : reinterpret_cast<Node*>(output->expr);
  });
  return is_traceable ? trace(inside, level) : add(kDefault);
}

void Tracer::trace_in_branches(Node* expression, Node* operation, const Level& level) {
  check_stack_depth();
  if (IsA(operation, RangeTblRef)) {
    const int branch = castNode(RangeTblRef, operation)->rtindex;
    return trace_in_query(expression, rt_fetch(branch, level.query->rtable)->subquery, level);
  }
  trace_in_branches(expression, castNode(SetOperationStmt, operation)->larg, level);
  trace_in_branches(expression, castNode(SetOperationStmt, operation)->rarg, level);
}

// A recursive query's first branch does not refer to the query, and once that has given an origin,
// following such a reference could only go round again. It may make any text of the column, though.
void Tracer::trace_in_cte(Node* expression, const RangeTblEntry* entry, const Level& level) {
  const Level owner = level.up(entry->ctelevelsup);
  hides_table_ |= entry->self_reference;
  if (entry->self_reference && (has_origin_ || is_past_a_branch_)) return;
  ListCell* cell;
  foreach (cell, owner.query == nullptr ? NIL : owner.query->cteList) {
    const CommonTableExpr* cte = lfirst_node(CommonTableExpr, cell);
    if (strcmp(cte->ctename, entry->ctename) != 0) continue;
    return trace_in_query(expression, castNode(Query, cte->ctequery), owner);
  }
  add(kLost);
}

}  // namespace

ColumnOrigin trace_column(PlannerInfo* root, Node* expression) {
  Tracer tracer(root);
  tracer.trace(expression, Level::of(root));
  return tracer.origin();
}

}  // namespace winnow
