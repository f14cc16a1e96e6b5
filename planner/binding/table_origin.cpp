#include "planner/binding/table_origin.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/node_rewrite.hpp"
#include "executor/hidden_rows.hpp"
#include "planner/binding/branches.hpp"
#include "planner/binding/joins.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/rls.h"
}

namespace winnow {
namespace {

bool is_changed_through_a_barrier(const Var* column, const ::Query* query) {
  const bool is_excluded =
      query->onConflict != nullptr && column->varno == query->onConflict->exclRelIndex;
  if (column->varno != query->resultRelation && !is_excluded) return false;
  ListCell* cell;
  foreach (cell, changed_views(query)) {
    if (is_barrier(lfirst_node(RangeTblEntry, cell))) return true;
  }
  return false;
}

TableOrigin origin_in_table(List* expressions, const Var* source, const RangeTblEntry* entry,
                            const ::Query* query) {
  if (entry->relkind == RELKIND_VIEW || is_changed_through_a_barrier(source, query)) return {};
  const Oid role = WINNOW_CHECK_AS_USER(query, entry);
  const bool has_policies = check_enable_rls(entry->relid, role, true) == RLS_ENABLED;
  return {.table = entry->relid,
          .stored = castNode(List, as_stored(as_node(expressions))),
          .has_policies = has_policies,
          .policy_role = has_policies ? role : InvalidOid};
}

// Each alternative is a list like `expressions`, with the level that it is written at.
class Alternatives {
 public:
  void add(Node* expressions, Level* level) {
    const TableOrigin next =
        expressions == nullptr ? TableOrigin{} : table_origin(castNode(List, expressions), level);
    if (count_++ == 0) all_ = next;
    if (next.table != all_.table || !equal(next.stored, all_.stored) ||
        next.has_policies != all_.has_policies || next.policy_role != all_.policy_role) {
      all_.table = InvalidOid;
    }
    all_.may_be_null_extended |= next.may_be_null_extended;
    all_.passes_a_union |= next.passes_a_union || count_ > 1;
  }

  TableOrigin origin() const { return all_; }

 private:
  TableOrigin all_ = {};
  int count_ = 0;
};

TableOrigin origin_in_item(List* expressions, const Var* source, Level* level) {
  const FromItem item(source, level);
  const RangeTblEntry* entry = item.entry();
  if (entry == nullptr || entry->security_barrier) return {};
  Level* owner = level->up(source->varlevelsup);
  if (entry->rtekind == RTE_RELATION) {
    return origin_in_table(expressions, source, entry, owner->query);
  }
  Alternatives rows;
  for (int i = 0; i < list_length(item.branches()); ++i) {
    rows.add(item.move_into(item.branch(i), expressions), item.branch(i).level);
  }
  ListCell* cell;
  foreach (cell, entry->rtekind == RTE_VALUES ? entry->values_lists : NIL) {
    rows.add(item.move_into({owner, lfirst_node(List, cell), 0}, expressions), owner);
  }
  return rows.origin();
}

// FULL JOIN ... USING makes a coalesce of both sides' columns.
TableOrigin origin_of_coalesce(List* expressions, Level* level) {
  const CoalesceExpr* either = nullptr;
  rewrite_nodes(expressions, [&](Node* node) -> Node* {
    if (either == nullptr && IsA(node, CoalesceExpr) && only_source(node) == nullptr) {
      either = castNode(CoalesceExpr, node);
    }
    return nullptr;
  });
  Alternatives sides;
  ListCell* cell;
  foreach (cell, either == nullptr ? NIL : either->args) {
    const auto by_side = [&](Node* node) {
      return equal(node, either) ? as_node(lfirst(cell)) : nullptr;
    };
    sides.add(rewrite_nodes(expressions, by_side), level);
  }
  return sides.origin();
}

}  // namespace

TableOrigin table_origin(List* expressions, Level* level) {
  check_stack_depth();
  expressions = castNode(List, without_aliases(expressions, level));
  const Var* source = only_source(as_node(expressions));
  if (source == nullptr) return origin_of_coalesce(expressions, level);
  TableOrigin origin = origin_in_item(expressions, source, level);
  if (OidIsValid(origin.table)) {
    origin.may_be_null_extended |=
        may_be_null_extended(level->up(source->varlevelsup)->query, source->varno);
  }
  return origin;
}

Node* system_column_beside(Node* column, Level* level, AttrNumber number, Oid type) {
  check_stack_depth();
  column = without_aliases(column, level);
  const Var* source = only_source(column);
  if (source == nullptr) return nullptr;
  const FromItem item(source, level);
  if (item.entry() != nullptr && item.entry()->rtekind == RTE_RELATION) {
    return as_node(column_beside(source, number, type));
  }
  return item.add_output_with([&](const Branch& branch) {
    Node* inside = item.move_into(branch, column);
    return inside == nullptr ? nullptr : system_column_beside(inside, branch.level, number, type);
  });
}

}  // namespace winnow
