#include "am/index/precedence.hpp"

#include <algorithm>
#include <vector>

#include "am/analysis/text_options.hpp"
#include "am/index/handler.hpp"
#include "am/index/options.hpp"
#include "am/index/stored_options.hpp"
#include "am/pg/citus_catalog.hpp"

extern "C" {
#include "access/genam.h"
#include "access/transam.h"
#include "catalog/index.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

constexpr int kNoNumber = INT_MAX;

int number_of(Oid index) {
  const char* value = index_option(index, kPrecedenceOption);
  int number = kNoNumber;
  return value != nullptr && parse_int(value, &number, 0, nullptr) ? number : kNoNumber;
}

NameData declared_name(Oid index) {
  const char* stored = get_rel_name(index);
  NameData name;
  namestrcpy(&name, stored == nullptr ? "" : stored);
  return name_before_sharding(name);
}

int compare_indexes(Oid a, Oid b) {
  const int first = number_of(a);
  const int second = number_of(b);
  if (first != second) return first < second ? -1 : 1;
  return strcmp(declared_name(a).data, declared_name(b).data);
}

// A searched column or expression, by its first entry in an index.
struct Text {
  AttrNumber column;
  Node* expression;  // if `column` is 0
  AnalyzerSpec analyzer;

  bool is_same(const Text& other) const {
    return column == other.column && pg_call([&] { return equal(expression, other.expression); });
  }
};

std::vector<Text> texts_of(Relation index) {
  std::vector<Text> texts;
  const List* expressions = pg_call([&] { return RelationGetIndexExpressions(index); });
  for (int i = 0, next = 0; i < IndexRelationGetNumberOfKeyAttributes(index); ++i) {
    Text text{.column = index->rd_index->indkey.values[i]};
    if (text.column == 0) {
      auto* node = static_cast<Node*>(list_nth(expressions, next++));
      if (IsA(node, RelabelType)) node = reinterpret_cast<Node*>(castNode(RelabelType, node)->arg);
      if (IsA(node, Var)) {
        text.column = castNode(Var, node)->varattno;
      } else {
        text.expression = node;
      }
    }
    const auto is_same = [&](const Text& other) { return text.is_same(other); };
    if (!is_text_column(index, i) || std::ranges::any_of(texts, is_same)) continue;
    text.analyzer = analyzer_spec_of(index, i);
    texts.push_back(std::move(text));
  }
  return texts;
}

struct Member {
  explicit Member(Oid oid) : index(oid), stored(pg_call([&] { return number_of(oid); })) {
    Relation relation = pg_call([&] { return try_index_open(oid, AccessShareLock); });
    if (relation == nullptr) return;
    texts = texts_of(relation);
    predicate = pg_call([&] { return RelationGetIndexPredicate(relation); });
    pg_call([&] { index_close(relation, AccessShareLock); });
  }

  // Partial indexes of other rows have other word counts.
  bool is_rival_of(const Member& other) const {
    const bool counts_otherwise = predicate != NIL && other.predicate != NIL &&
                                  !pg_call([&] { return equal(predicate, other.predicate); });
    for (const Text& ours : texts) {
      for (const Text& theirs : other.texts) {
        const AnalyzerSpec& a = ours.analyzer;
        const AnalyzerSpec& b = theirs.analyzer;
        const bool differs = counts_otherwise || !a.analyzes_like(b) || a.k1 != b.k1 || a.b != b.b;
        if (differs && ours.is_same(theirs)) return true;
      }
    }
    return false;
  }

  Oid index;
  int stored;
  int number = stored;
  std::vector<Text> texts;
  const List* predicate = NIL;
};

using Order = std::vector<Member>;

// Several CREATE INDEX may run on a table at once, and each must see what the others decide. So
// this takes a lock of its own, until the transaction ends.
Order lock_order(Relation table) {
  const List* indexes = pg_call([&] {
    LockDatabaseObject(RelationRelationId, RelationGetRelid(table), 0, ExclusiveLock);
    return all_winnow_indexes(table);
  });
  Order order;
  for (int i = 0; i < list_length(indexes); ++i) order.emplace_back(list_nth_oid(indexes, i));
  return order;
}

Member take(Order& order, Oid index) {
  std::erase_if(order, [&](const Member& member) { return member.index == index; });
  return Member(index);
}

// Changes as few numbers as will give this order, so that a restore changes none.
void assign_numbers(Order& order) {
  int highest = 0;
  for (auto member = order.begin(); member != order.end(); ++member) {
    for (auto rival = order.begin(); rival != order.end(); ++rival) {
      if (!member->is_rival_of(*rival)) continue;
      if (member->number == kNoNumber) member->number = highest + 1;
      if (rival < member) member->number = std::max(member->number, rival->number + 1);
      member->number = std::min(member->number, kLastPrecedence);
    }
    if (member->number != kNoNumber) highest = std::max(highest, member->number);
  }
}

void store_numbers(Relation table, Order& order) {
  assign_numbers(order);
  for (const Member& member : order) {
    if (member.number == member.stored) continue;
    pg_call([&] {
      LockRelationOid(member.index, ShareUpdateExclusiveLock);
      if (!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(member.index))) return;
      CacheInvalidateRelcache(table);
      set_index_option(member.index, kPrecedenceOption, psprintf("%d", member.number));
    });
  }
}

Oid parent_of(Oid index) {
  return get_rel_relispartition(index) ? get_partition_parent(index, true) : InvalidOid;
}

// Whether a new index goes before one that is there.
bool goes_before(const Member& added, Oid parent, const Member& other) {
  if (!OidIsValid(parent)) return other.number != kNoNumber && added.number < other.number;
  return pg_call([&] {
    const Oid other_parent = parent_of(other.index);
    return OidIsValid(other_parent) && number_of(other_parent) != kNoNumber &&
           number_of(parent) < number_of(other_parent);
  });
}

}  // namespace

List* all_winnow_indexes(Relation table) {
  List* indexes = RelationGetIndexList(table);
  ListCell* cell;
  foreach (cell, indexes) {
    const Oid method =
        GetSysCacheOid1(RELOID, Anum_pg_class_relam, ObjectIdGetDatum(lfirst_oid(cell)));
    if (method < FirstNormalObjectId || !is_winnow_method(method)) {
      indexes = foreach_delete_current(indexes, cell);
    }
  }
  list_sort(indexes, [](const ListCell* a, const ListCell* b) {
    return compare_indexes(lfirst_oid(a), lfirst_oid(b));
  });
  return indexes;
}

List* indexes_by_precedence(Relation table) {
  List* indexes = all_winnow_indexes(table);
  ListCell* cell;
  foreach (cell, indexes) {
    const bool is_valid = DatumGetBool(
        GetSysCacheOid1(INDEXRELID, Anum_pg_index_indisvalid, ObjectIdGetDatum(lfirst_oid(cell))));
    if (!is_valid) indexes = foreach_delete_current(indexes, cell);
  }
  return indexes;
}

void pin_precedence(Relation table) {
  if (list_length(all_winnow_indexes(table)) < 2) return;
  pg_entry([&] {
    Order order = lock_order(table);
    store_numbers(table, order);
  });
}

void place_new_index(Relation table, Relation index) {
  const Oid oid = RelationGetRelid(index);
  const Oid parent = parent_of(oid);
  pg_entry([&] {
    if (texts_of(index).empty()) return;
    Order order = lock_order(table);
    Member added = take(order, oid);

    // Those that are there get their numbers first, as if the new index were to be last.
    order.push_back(added);
    assign_numbers(order);
    order.pop_back();

    const auto place = std::ranges::find_if(
        order, [&](const Member& other) { return goes_before(added, parent, other); });
    order.insert(place, std::move(added));
    store_numbers(table, order);
  });
}

void place_altered_index(Relation table, Oid index) {
  CacheInvalidateRelcache(table);
  pg_entry([&] {
    Order order = lock_order(table);
    Member altered = take(order, index);
    const auto place = std::ranges::find_if(order, [&](const Member& other) {
      return altered.number != kNoNumber && altered.number <= other.number;
    });
    order.insert(place, std::move(altered));
    store_numbers(table, order);
  });
}

}  // namespace winnow
