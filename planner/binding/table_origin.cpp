#include "planner/binding/table_origin.hpp"

#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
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

TableOrigin origin_in_table(const FromItem& item) {
  const RangeTblEntry* entry = item.entry;
  if (entry == nullptr || entry->rtekind != RTE_RELATION || entry->relkind == RELKIND_VIEW ||
      is_changed_through_a_barrier(item.column, item.owner->query)) {
    return {};
  }
  const Oid role = WINNOW_CHECK_AS_USER(item.owner->query, entry);
  const bool has_policies = check_enable_rls(entry->relid, role, true) == RLS_ENABLED;
  return {.table = entry->relid,
          .stored = castNode(List, as_stored(item.expression)),
          .has_policies = has_policies,
          .policy_role = has_policies ? role : InvalidOid};
}

// Adds each origin to `all`, until one is of no table or of another than the earlier ones.
bool has_other_origins(Node* expressions, Level* level, Passage so_far, TableOrigin* all) {
  const auto is_other = [all](const FromItem& item, Passage passage) {
    // FULL JOIN ... USING makes a coalesce of both sides' columns.
    const CoalesceExpr* either = nullptr;
    if (item.column == nullptr && any_node(item.expression, [&](Node* node) {
          either = reinterpret_cast<const CoalesceExpr*>(node);
          return IsA(node, CoalesceExpr) && only_source(node) == nullptr;
        })) {
      return std::ranges::any_of(items_of(either->args), [&](Node* side) {
        const auto by_side = [&](Node* node) { return equal(node, either) ? side : nullptr; };
        return has_other_origins(rewrite_nodes(item.expression, by_side), item.level, passage, all);
      });
    }
    const TableOrigin next = passage.has_barrier ? TableOrigin{} : origin_in_table(item);
    all->passes_a_union = OidIsValid(all->table);
    if (!all->passes_a_union) *all = next;
    all->may_be_null_extended |= passage.may_be_null_extended;
    return !OidIsValid(next.table) || next.table != all->table ||
           !equal(next.stored, all->stored) || next.has_policies != all->has_policies ||
           next.policy_role != all->policy_role;
  };
  return any_origin(expressions, level, is_other, so_far);
}

}  // namespace

TableOrigin table_origin(List* expressions, Level* level) {
  TableOrigin all = {};
  return has_other_origins(as_node(expressions), level, {}, &all) ? TableOrigin{} : all;
}

Node* system_column_beside(Node* column, Level* level, AttrNumber number, Oid type) {
  const FromItem item(column, level);
  if (item.entry != nullptr && item.entry->rtekind == RTE_RELATION) {
    return as_node(column_beside(item.column, number, type));
  }
  return item.add_output_from(column, [&](Node* inside, Level* inner) {
    return system_column_beside(inside, inner, number, type);
  });
}

}  // namespace winnow
