#include "planner/filter/usable_index.hpp"

#include "am/index/handler.hpp"
#include "am/index/old_snapshots.hpp"
#include "am/pg/expressions.hpp"

extern "C" {
#include "access/genam.h"
#include "access/transam.h"
#include "optimizer/paths.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

bool stores(IndexOptInfo* index, FieldId field, Node* bare_expression) {
  if (index->indexkeys[field] != 0) {
    return IsA(bare_expression, Var) && match_index_to_operand(bare_expression, field, index);
  }
  Expr* stored = list_nth_node(TargetEntry, index->indextlist, field)->expr;
  return pg_call([&] { return equal(strip_relabeling(as_node(stored)), bare_expression); });
}

bool is_text(const IndexColumn& column) { return column.codec.type() == ValueType::Text; }

template <class Suits>
const IndexColumn* find_column(const UsableIndex& index, Node* expression, Suits suits) {
  Node* const bare = strip_relabeling(expression);
  for (const IndexColumn& column : index.columns->columns) {
    if (stores(index.info, column.field, bare) && suits(column)) return &column;
  }
  return nullptr;
}

// Null for an index of another kind, a partitioned one, or one that would refuse to be read. The
// planner has already locked the index.
std::shared_ptr<const IndexColumns> winnow_columns(const IndexOptInfo* info) {
  if (info->relam < FirstNormalObjectId || info->hypothetical) return nullptr;
  if (old_snapshot_threshold_is_on()) return nullptr;
  Relation index = pg_call([&] { return index_open(info->indexoid, NoLock); });
  std::shared_ptr<const IndexColumns> columns;
  if (is_winnow_index(index)) columns = IndexColumns::of(index);
  pg_call([&] { index_close(index, NoLock); });
  return columns;
}

}  // namespace

UsableIndex UsableIndex::of(IndexOptInfo* info) { return {info, winnow_columns(info)}; }

const IndexColumn* UsableIndex::value_column(Node* expression) const {
  return find_column(*this, expression, [](const IndexColumn& column) { return !is_text(column); });
}

const IndexColumn* UsableIndex::text_column(Node* expression, const AnalyzerSpec& analyzer) const {
  return find_column(*this, expression, [&](const IndexColumn& column) {
    return is_text(column) && column.analyzer.analyzes_like(analyzer);
  });
}

const IndexColumn* UsableIndex::first_text_column(Node* expression) const {
  return find_column(*this, expression, is_text);
}

const IndexColumn* UsableIndex::any_column(Node* expression) const {
  return find_column(*this, expression, [](const IndexColumn&) { return true; });
}

std::vector<UsableIndex> usable_indexes(RelOptInfo* rel) {
  std::vector<UsableIndex> usable;
  for (int i = 0; i < list_length(rel->indexlist); ++i) {
    auto* info = list_nth_node(IndexOptInfo, rel->indexlist, i);
    if (info->indpred != NIL && !info->predOK) continue;
    UsableIndex index = UsableIndex::of(info);
    if (index.columns) usable.push_back(std::move(index));
  }
  return usable;
}

}  // namespace winnow
