#include "planner/binding/indexed_texts.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "am/analysis/text_options.hpp"
#include "am/index/precedence.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"

extern "C" {
#include "access/genam.h"
#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// All of it is dropped when any relation that it was read from changes.
struct Cache {
  MemoryContext memory = nullptr;
  std::map<std::pair<Oid, bool>, const IndexedTexts*> tables;
  std::unordered_set<Oid> sources;
  bool is_stale = false;
} cache;

void note_source(Oid relation) {
  pg_entry([relation] { cache.sources.insert(relation); });
}

// Null if it reads a column that the parent lacks.
Node* in_columns_of(Oid parent, Relation table, Node* expression) {
  if (parent == RelationGetRelid(table)) return expression;
  bool has_all = true;
  expression = rewrite_nodes(expression, [&](Node* node) -> Node* {
    if (!IsA(node, Var)) return nullptr;
    auto* column = static_cast<Var*>(copyObjectImpl(node));
    const char* name = get_attname(RelationGetRelid(table), column->varattno, true);
    column->varattno = name == nullptr ? InvalidAttrNumber : get_attnum(parent, name);
    column->varattnosyn = column->varattno;
    has_all &= column->varattno != InvalidAttrNumber;
    return reinterpret_cast<Node*>(column);
  });
  return has_all ? expression : nullptr;
}

List* add_texts(List* texts, Oid parent, Relation table, Relation index) {
  List* conditions = RelationGetIndexPredicate(index);
  auto* predicate = conditions == NIL ? nullptr : as_node(make_ands_explicit(conditions));
  if (predicate != nullptr && (predicate = in_columns_of(parent, table, predicate)) == nullptr) {
    return texts;
  }
  for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); ++i) {
    if (!pg_entry([&] { return is_text_column(index, i); })) continue;
    Node* expression = in_columns_of(parent, table, strip_relabeling(index_key(table, index, i)));
    if (expression == nullptr) continue;
    const char* options = pg_entry([&] {
      const std::string text = analyzer_spec_of(index, i).to_string();
      return pg_call([&] { return pstrdup(text.c_str()); });
    });
    texts =
        append_copy(texts, IndexedText{RelationGetRelid(index), expression, predicate, options});
  }
  return texts;
}

List* read_texts(Oid parent, Relation table) {
  List* texts = NIL;
  ListCell* cell;
  foreach (cell, RelationGetIndexList(table)) note_source(lfirst_oid(cell));
  foreach (cell, indexes_by_precedence(table)) {
    Relation index = try_relation_open(lfirst_oid(cell), AccessShareLock);
    if (index == nullptr) continue;
    texts = add_texts(texts, parent, table, index);
    relation_close(index, AccessShareLock);
  }
  return texts;
}

void add_child(IndexedTexts* all, Oid child, List* texts) {
  const auto are_alike = [](const IndexedText* a, const IndexedText* b) {
    return equal(a->expression, b->expression) && equal(a->predicate, b->predicate) &&
           strcmp(a->options, b->options) == 0;
  };
  for (ChildTexts* alike : items_of<ChildTexts>(all->children)) {
    if (std::ranges::equal(items_of<IndexedText>(alike->texts), items_of<IndexedText>(texts),
                           are_alike)) {
      alike->tables = lappend_oid(alike->tables, child);
      return;
    }
  }
  all->children = append_copy(all->children, ChildTexts{list_make1_oid(child), texts});
}

// A partition is locked only meanwhile, since the query may not read it.
const IndexedTexts* read_table(Oid table, bool with_children) {
  auto* all = palloc0_object(IndexedTexts);
  note_source(table);
  ListCell* cell;
  foreach (cell,
           with_children ? find_all_inheritors(table, NoLock, nullptr) : list_make1_oid(table)) {
    CHECK_FOR_INTERRUPTS();
    note_source(lfirst_oid(cell));
    Relation member = try_relation_open(lfirst_oid(cell), AccessShareLock);
    if (member == nullptr) continue;
    const bool has_rows = member->rd_rel->relkind != RELKIND_PARTITIONED_TABLE;
    List* texts = read_texts(table, member);
    if (lfirst_oid(cell) == table) {
      all->own = texts;
      all->has_rows = has_rows;
    } else if (has_rows && !RELATION_IS_OTHER_TEMP(member)) {
      add_child(all, lfirst_oid(cell), texts);
    }
    relation_close(member, AccessShareLock);
    for (auto* text : items_of<IndexedText>(texts))
      all->has_expressions |= !IsA(text->expression, Var);
  }
  return all;
}

void prepare_cache() {
  if (cache.memory == nullptr) {
    CacheRegisterRelcacheCallback(
        [](Datum, Oid changed) {
          cache.is_stale |= !OidIsValid(changed) || cache.sources.contains(changed);
        },
        0);
    cache.memory =
        AllocSetContextCreate(CacheMemoryContext, "winnow indexed texts", ALLOCSET_SMALL_SIZES);
  }
  if (!std::exchange(cache.is_stale, false)) return;
  cache.tables.clear();
  cache.sources.clear();
  MemoryContextReset(cache.memory);
}

}  // namespace

// What is read has a context of its own, which an error takes with it.
const IndexedTexts& indexed_texts(Oid table, bool with_children) {
  prepare_cache();
  const std::pair key(table, with_children);
  if (const auto known = cache.tables.find(key); known != cache.tables.end()) return *known->second;

  MemoryContext memory =
      AllocSetContextCreate(CurrentMemoryContext, "winnow table texts", ALLOCSET_SMALL_SIZES);
  MemoryContext caller = MemoryContextSwitchTo(memory);
  const IndexedTexts* texts = read_table(table, with_children);
  MemoryContextSwitchTo(caller);
  MemoryContextSetParent(memory, cache.memory);
  pg_entry([&] { cache.tables[key] = texts; });
  return *texts;
}

}  // namespace winnow
