#include "executor/score/statistics_sources.hpp"

#include <cstring>
#include <optional>
#include <tuple>

#include "am/index/dictionary_check.hpp"
#include "am/index/precedence.hpp"
#include "am/index/standby_retries.hpp"
#include "am/pg/brief_relation.hpp"
#include "am/pg/expressions.hpp"
#include "am/values/index_columns.hpp"
#include "executor/score/score_call.hpp"

extern "C" {
#include "access/xlog.h"
#include "catalog/pg_inherits.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

bool is_readable(Relation table) {
  return RELKIND_HAS_STORAGE(table->rd_rel->relkind) && !RELATION_IS_OTHER_TEMP(table) &&
         (RelationIsPermanent(table) || !RecoveryInProgress());
}

const char* name_of_field(Relation table, Relation index, int field) {
  return column_name(RelationGetRelid(table), index_key(table, index, field));
}

// A null `analyzer` stands for any.
std::optional<StatisticsSource> source_in(Relation table, Relation index, const char* name,
                                          const AnalyzerSpec* analyzer) {
  const auto columns = IndexColumns::of(index);
  for (const IndexColumn& column : columns->columns) {
    if (!column.codec.traits().is_searched) continue;
    if (analyzer != nullptr && !column.analyzer.analyzes_like(*analyzer)) continue;
    if (strcmp(name, pg_call([&] { return name_of_field(table, index, column.field); })) == 0) {
      return StatisticsSource{RelationGetRelid(table), RelationGetRelid(index), column.field,
                              column.analyzer.k1, column.analyzer.b};
    }
  }
  return std::nullopt;
}

std::optional<StatisticsSource> best_source(Relation table, const char* name,
                                            const AnalyzerSpec* analyzer) {
  if (!is_readable(table)) return std::nullopt;
  std::optional<StatisticsSource> best;
  std::tuple<bool, bool> best_rank;
  List* indexes = pg_call([&] { return indexes_by_precedence(table); });
  ListCell* cell;
  foreach (cell, indexes) {
    const BriefRelation index(lfirst_oid(cell));
    if (!index || !index->rd_index->indisvalid) continue;
    const auto source = source_in(table, index.get(), name, analyzer);
    if (!source) continue;
    if (list_length(indexes) == 1) return source;

    const bool is_partial = pg_call([&] { return RelationGetIndexPredicate(index.get()) != NIL; });
    const bool ranks_otherwise =
        analyzer != nullptr && (source->k1 != analyzer->k1 || source->b != analyzer->b);
    decltype(best_rank) rank(ranks_otherwise, is_partial);
    if (!best || rank < best_rank) {
      best = source;
      best_rank = std::move(rank);
    }
  }
  return best;
}

}  // namespace

std::vector<StatisticsSource> find_statistics_sources(Oid table, const char* column,
                                                      const AnalyzerSpec& analyzer) {
  List* tables = pg_call([&] {
    return has_subclass(table) ? find_all_inheritors(table, NoLock, nullptr)
                               : list_make1_oid(table);
  });
  std::vector<StatisticsSource> sources;
  ListCell* cell;
  foreach (cell, tables) {
    check_interrupts();
    const BriefRelation member(lfirst_oid(cell));
    if (!member) continue;
    if (const auto source = best_source(member.get(), column, &analyzer)) {
      sources.push_back(*source);
      if (analyzer.dictionaries.empty()) continue;
      if (const BriefRelation index(source->index); index) check_dictionaries(index.get());
    }
  }
  return sources;
}

bool may_have_statistics(Oid table, const char* column) {
  const BriefRelation relation(table);
  return relation &&
         (relation->rd_rel->relhassubclass || best_source(relation.get(), column, nullptr));
}

void read_source(const StatisticsSource& source,
                 const std::function<void(const IndexSnapshot&)>& read) {
  const BriefRelation table(source.table);  // first, as every command that locks both does
  if (!table) return;
  const BriefRelation index(source.index);
  if (!index) return;
  StandbyRetries retries;
  retries.repeat(
      [&] { read(IndexSnapshot(index.get(), nullptr, retries.pages_to_copy(), source.frozen)); });
}

void freeze_source(StatisticsSource& source) {
  pg_call([&] {
    LockRelationOid(source.table, AccessShareLock);
    LockRelationOid(source.index, AccessShareLock);
  });
  const BriefRelation index(source.index);
  if (index) source.frozen = IndexSnapshot(index.get(), nullptr).keep();
}

}  // namespace winnow
