#include "planner/binding/table_analyzers.hpp"

#include "am/analysis/text_options.hpp"
#include "am/index/precedence.hpp"

extern "C" {
#include "access/genam.h"
#include "access/table.h"
#include "nodes/makefuncs.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

struct IndexedText {
  Oid index;
  AttrNumber column;  // 0 for an expression
  Node* expression;
  char* options;
};

// The text entries of the tables that were searched since any relation last changed. Renaming an
// index can change a table's analyzer and tells only the index, hence "any".
struct CachedTable {
  Oid table;
  List* entries;  // of IndexedText, in order of precedence
};

constexpr int kMaxCachedTables = 256;

MemoryContext cache_memory = nullptr;
List* cached_tables = NIL;
bool is_cache_stale = false;

char* options_of(Relation index, int column) {
  return pg_entry([&] {
    const std::string options = analyzer_spec_of(index, column).to_string();
    return pg_call([&] { return pstrdup(options.c_str()); });
  });
}

List* add_text_entries(List* entries, Relation index) {
  int expression_number = 0;
  for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); ++i) {
    const AttrNumber column = index->rd_index->indkey.values[i];
    if (column == 0) ++expression_number;
    if (!pg_entry([&] { return is_text_column(index, i); })) continue;
    auto* entry = static_cast<IndexedText*>(palloc0(sizeof(IndexedText)));
    entry->index = RelationGetRelid(index);
    entry->column = column;
    entry->options = options_of(index, i);
    if (column == 0) {
      Node* expression = strip_relabeling(
          static_cast<Node*>(list_nth(RelationGetIndexExpressions(index), expression_number - 1)));
      if (IsA(expression, Var)) {
        entry->column = castNode(Var, expression)->varattno;
      } else {
        entry->expression = expression;
      }
    }
    entries = lappend(entries, entry);
  }
  return entries;
}

// The planner is about to take the same locks, and they are kept as its own are.
List* read_text_entries(Oid table) {
  Relation relation = table_open(table, AccessShareLock);
  List* entries = NIL;
  ListCell* cell;
  foreach (cell, indexes_by_precedence(relation)) {
    Relation index = index_open(lfirst_oid(cell), AccessShareLock);
    if (index->rd_index->indisvalid) entries = add_text_entries(entries, index);
    index_close(index, NoLock);
  }
  table_close(relation, NoLock);
  return entries;
}

void prepare_cache() {
  if (cache_memory == nullptr) {
    CacheRegisterRelcacheCallback([](Datum, Oid) { is_cache_stale = true; }, 0);
    cache_memory =
        AllocSetContextCreate(CacheMemoryContext, "winnow table analyzers", ALLOCSET_SMALL_SIZES);
  }
  if (is_cache_stale || list_length(cached_tables) == kMaxCachedTables) {
    cached_tables = NIL;
    is_cache_stale = false;
    MemoryContextReset(cache_memory);
  }
}

void remember(Oid table, const List* entries) {
  MemoryContext caller = MemoryContextSwitchTo(cache_memory);
  auto* cached = static_cast<CachedTable*>(palloc0(sizeof(CachedTable)));
  cached->table = table;
  ListCell* cell;
  foreach (cell, entries) {
    auto* copy = static_cast<IndexedText*>(palloc(sizeof(IndexedText)));
    *copy = *static_cast<const IndexedText*>(lfirst(cell));
    copy->expression = static_cast<Node*>(copyObjectImpl(copy->expression));
    copy->options = pstrdup(copy->options);
    cached->entries = lappend(cached->entries, copy);
  }
  cached_tables = lappend(cached_tables, cached);
  MemoryContextSwitchTo(caller);
}

// Valid until the next call.
const List* text_entries(Oid table) {
  prepare_cache();
  ListCell* cell;
  foreach (cell, cached_tables) {
    const auto* cached = static_cast<const CachedTable*>(lfirst(cell));
    if (cached->table == table) return cached->entries;
  }
  const List* entries = read_text_entries(table);
  remember(table, entries);
  return entries;
}

}  // namespace

Node* strip_relabeling(Node* expression) {
  for (;;) {
    if (IsA(expression, RelabelType)) {
      expression = reinterpret_cast<Node*>(castNode(RelabelType, expression)->arg);
    } else if (IsA(expression, CollateExpr)) {
      expression = reinterpret_cast<Node*>(castNode(CollateExpr, expression)->arg);
    } else {
      return expression;
    }
  }
}

char* table_analyzer(Oid table, Node* expression, List** dependencies) {
  const IndexedText* first = nullptr;
  ListCell* cell;
  foreach (cell, text_entries(table)) {
    const auto* entry = static_cast<const IndexedText*>(lfirst(cell));
    const bool is_same = IsA(expression, Var) && entry->expression == nullptr
                             ? castNode(Var, expression)->varattno == entry->column
                             : equal(expression, entry->expression);
    if (!is_same) continue;
    if (first == nullptr) first = entry;
    if (entry->index != first->index) {
      *dependencies = lappend_oid(lappend_oid(*dependencies, first->index), entry->index);
    }
  }
  return pstrdup(first == nullptr ? "" : first->options);
}

void report_unknown_analyzer(bool is_array) {
  ereport(
      ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
      errmsg("could not determine which analyzer to use for a search"),
      errdetail("The analyzer comes from the searched column's index. A constraint, an index "
                "predicate, a foreign table or a result that Citus has gathered has none, and the "
                "branches of a UNION may differ."),
      errhint("%same the analyzer: column @@@ winnow.analyzed(winnow.match('words'), "
              "'language=english').",
              is_array ? "Write the columns as ARRAY[a, b], or n" : "N"));
  pg_unreachable();
}

}  // namespace winnow
