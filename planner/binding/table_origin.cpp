#include "planner/binding/table_origin.hpp"

#include <algorithm>

#include "am/pg/node_rewrite.hpp"
#include "executor/hidden_rows.hpp"
#include "planner/binding/branches.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "parser/parse_relation.h"
#include "utils/rls.h"
}

namespace winnow {
namespace {

bool is_changed_through_a_barrier(const Var* column, const ::Query* query) {
  const bool is_excluded =
      query->onConflict != nullptr && column->varno == query->onConflict->exclRelIndex;
  return (column->varno == query->resultRelation || is_excluded) &&
         std::ranges::any_of(items_of<RangeTblEntry>(changed_views(query)), is_barrier);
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

TableOrigin origin_in_item(List* expressions, const FromItem& item) {
  const RangeTblEntry* entry = item.entry();
  if (entry == nullptr || item.is_barrier()) return {};
  if (entry->rtekind == RTE_RELATION) {
    return origin_in_table(expressions, item.column(), entry, item.owner()->query);
  }
  Alternatives rows;
  for (const Branch* branch : item.branches()) {
    rows.add(item.move_into(branch, expressions), branch->level);
  }
  for (List* values : items_of<List>(entry->rtekind == RTE_VALUES ? entry->values_lists : NIL)) {
    const Branch row = {item.owner(), values};
    rows.add(item.move_into(&row, expressions), row.level);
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
  for (Node* side : items_of(either == nullptr ? NIL : either->args)) {
    const auto by_side = [&](Node* node) { return equal(node, either) ? side : nullptr; };
    sides.add(rewrite_nodes(expressions, by_side), level);
  }
  return sides.origin();
}

}  // namespace

TableOrigin table_origin(List* expressions, Level* level) {
  expressions = castNode(List, without_aliases(expressions, level));
  const FromItem item(expressions, level);
  if (item.column() == nullptr) return origin_of_coalesce(expressions, level);
  TableOrigin origin = origin_in_item(expressions, item);
  if (OidIsValid(origin.table)) origin.may_be_null_extended |= item.may_be_null_extended();
  return origin;
}

Node* system_column_beside(Node* column, Level* level, AttrNumber number, Oid type) {
  const FromItem item(column, level);
  if (item.entry() != nullptr && item.entry()->rtekind == RTE_RELATION) {
    return as_node(column_beside(item.column(), number, type));
  }
  return item.add_output_from(column, [&](Node* inside, Level* inner) {
    return system_column_beside(inside, inner, number, type);
  });
}

}  // namespace winnow
