// VACUUM: heap's own, and then a census of the groups, a sweep of the empty ones, and packing, as
// far as each is due.
#include <algorithm>
#include <optional>

#include "am/table/callbacks.hpp"
#include "am/table/group_writer.hpp"
#include "am/table/packing.hpp"

extern "C" {
#include "access/visibilitymap.h"
#include "catalog/pg_database.h"
#include "commands/vacuum.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/fmgrprotos.h"
}

namespace winnow {
namespace {

// One autovacuum in this many reads every page, and so does one that has this share to read anyway.
constexpr int64 kCensusInterval = 8;

bool is_autovacuum() { return MyBackendType == B_AUTOVAC_WORKER; }

std::optional<int64> dead_rows(Relation table) {
  const PgStat_StatTabEntry* statistics = pgstat_fetch_stat_tabentry(RelationGetRelid(table));
  if (statistics == nullptr) return std::nullopt;
  return WINNOW_DEAD_TUPLES(statistics);
}

std::vector<bool> recently_written_pages(Relation table) {
  std::vector<bool> pages(pg_call([&] { return RelationGetNumberOfBlocks(table); }));
  pg_call([&] {
    Buffer map = InvalidBuffer;
    for (BlockNumber block = 0; block < pages.size(); ++block) {
      pages[block] = !VM_ALL_VISIBLE(table, block, &map);
    }
    if (BufferIsValid(map)) ReleaseBuffer(map);
  });
  return pages;
}

// Only deletions can empty a group, and only written pages can have new rows. The statistics may
// miss some deletions, and packing may pass over a page, so every page is read now and then.
bool is_census_due(Relation table, const std::vector<bool>& written_pages) {
  const auto written = std::count(written_pages.begin(), written_pages.end(), true);
  if (!is_autovacuum() || written * kCensusInterval >= std::ssize(written_pages)) return true;
  return pg_call([&] {
    const Datum id = ObjectIdGetDatum(RelationGetRelid(table));
    const int64 runs = DatumGetInt64(DirectFunctionCall1(pg_stat_get_autovacuum_count, id));
    return dead_rows(table) != 0 || runs % kCensusInterval == 0;
  });
}

bool are_transaction_ids_running_out() {
  if (!ForceTransactionIdLimitUpdate()) return false;
  Relation databases = table_open(DatabaseRelationId, AccessShareLock);
  TableScanDesc scan = table_beginscan_catalog(databases, 0, nullptr);
  bool is_old = false;
  while (HeapTuple tuple = heap_getnext(scan, ForwardScanDirection)) {
    auto* database = reinterpret_cast<Form_pg_database>(GETSTRUCT(tuple));
    if (database_is_invalid_form(database)) continue;  // half dropped, and never vacuumed again
    is_old |=
        static_cast<int32>(ReadNextTransactionId() - database->datfrozenxid) > vacuum_failsafe_age;
  }
  table_endscan(scan);
  table_close(databases, AccessShareLock);
  return is_old;
}

// A run that prevents wraparound gives way to nobody. Once the table is frozen it has no such
// claim, but whoever is waiting by then has had its one chance to cancel it.
bool must_give_way(Relation table, const VacuumParams* parameters) {
  if (!parameters->is_wraparound) return false;
  LWLockAcquire(ProcArrayLock, LW_EXCLUSIVE);
  MyProc->statusFlags &= ~PROC_VACUUM_FOR_WRAPAROUND;
  ProcGlobal->statusFlags[MyProc->pgxactoff] = MyProc->statusFlags;
  LWLockRelease(ProcArrayLock);
  return LockHasWaitersRelation(table, ShareUpdateExclusiveLock);
}

// The dead rows whose groups may still take space. Heap's pass forgets them, so their number is
// noted in the store, which outlives a crash, and they go on counting as dead, so that autovacuum
// comes back if this run stops short.
class UnfreedRows {
 public:
  explicit UnfreedRows(Relation table) : table_(table) {}

  uint32_t count() const { return count_; }
  bool were_noted() const { return store().noted_dead_rows() > 0; }

  // The statistics may be late or lost, so until the census any row of a written page may be one.
  void note_at_most(const std::vector<bool>& written_pages) {
    uint64_t packed = 0;
    for (const GroupEntry& group : store().groups_to_sweep()) packed += group.rows;
    const uint64_t written = std::count(written_pages.begin(), written_pages.end(), true);
    const uint64_t rows = store().noted_dead_rows() + written * MaxHeapTuplesPerPage;
    count_ = static_cast<uint32_t>(std::min({rows, packed, uint64_t{INT_MAX}}));
    store().note_dead_rows(count_);
  }

  // Follows heap's pass. The count is the backend's own until its transaction ends, in either way.
  void count_as_dead() {
    const int change = static_cast<int>(count_) - std::exchange(counted_, static_cast<int>(count_));
    pg_call([&] { pgstat_update_heap_dead_tuples(table_, -change); });
  }

  void set(uint32_t rows) {
    store().note_dead_rows(count_ = rows);
    count_as_dead();
  }

 private:
  GroupStore store() const {
    return GroupStore(table_->rd_rel->reltoastrelid, GroupStore::Access::Write);
  }

  Relation table_;
  uint32_t count_ = 0;
  int counted_ = 0;
};

struct Outcome {
  size_t packed = 0;
  size_t swept = 0;
  const char* obstacle = nullptr;
};

// Empty groups go first, since that needs neither a transaction id nor disk space.
Outcome sweep_and_pack(Relation table, BufferAccessStrategy strategy, std::vector<bool>& pages,
                       UnfreedRows* unfreed) {
  Outcome outcome;
  Census census;
  if (unfreed != nullptr) {
    census.take(table, strategy, pages);
    unfreed->set(census.dead_rows());
    outcome.swept = census.sweep(table, unfreed->count());
  }
  if (pg_call([&] { return may_pack_table(table); })) {
    pages.resize(pg_call([&] { return RelationGetNumberOfBlocks(table); }), true);
    const Packed packed = pack_pages(table, strategy, pages, census);
    outcome.packed = packed.rows;
    if (packed.is_disk_full) outcome.obstacle = "The disk has no room for a new column group.";
  } else {
    outcome.obstacle = "The TOAST relation is being reindexed.";
  }
  if (unfreed != nullptr) {
    outcome.swept += census.sweep(table, unfreed->count());
    unfreed->set(census.dead_rows());
  }
  return outcome;
}

Outcome vacuum_and_pack(Relation table, VacuumParams* parameters, BufferAccessStrategy strategy) {
  const auto vacuum_heap = [&] {
    pg_call([&] { heap_routine().relation_vacuum(table, parameters, strategy); });
  };
  if (!OidIsValid(table->rd_rel->reltoastrelid)) {
    vacuum_heap();
    return {};
  }
  std::vector<bool> pages = recently_written_pages(table);
  UnfreedRows unfreed(table);
  // Packing takes a transaction id, and a VACUUM that is to win some back has no time for a census.
  // Nor may a damaged TOAST relation keep it from freezing the table.
  if (pg_call(are_transaction_ids_running_out)) {
    vacuum_heap();
    unfreed.note_at_most(pages);
    unfreed.count_as_dead();
    return {.obstacle = "A database is older than vacuum_failsafe_age."};
  }

  const bool takes_census =
      parameters->is_wraparound || is_census_due(table, pages) || unfreed.were_noted();
  if (takes_census) unfreed.note_at_most(pages);
  vacuum_heap();
  unfreed.count_as_dead();
  if (pg_call([&] { return must_give_way(table, parameters); })) {
    return {.obstacle = "Another command is waiting for the table."};
  }
  return sweep_and_pack(table, strategy, pages, takes_census ? &unfreed : nullptr);
}

}  // namespace

void vacuum_table(Relation table, VacuumParams* parameters, BufferAccessStrategy strategy) {
  const Outcome outcome = pg_entry([&] { return vacuum_and_pack(table, parameters, strategy); });
  ereport((parameters->options & VACOPT_VERBOSE) != 0 ? INFO : DEBUG2,
          errmsg("table \"%s\": packed %zu rows, deleted %zu column groups",
                 RelationGetRelationName(table), outcome.packed, outcome.swept),
          outcome.obstacle != nullptr ? errdetail_internal("%s", outcome.obstacle) : 0);
}

// ANALYZE takes what the backend has yet to report off its own count, so the greater one stands.
void count_unfreed_rows_as_dead(Relation table) {
  const Oid toast = table->rd_rel->reltoastrelid;
  if (!OidIsValid(toast)) return;
  const uint32_t rows = pg_entry([&] { return GroupStore(toast).noted_dead_rows(); });
  pgstat_update_heap_dead_tuples(table, -static_cast<int>(Min(rows, INT_MAX)));
}

}  // namespace winnow
