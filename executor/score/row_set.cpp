#include "executor/score/row_set.hpp"

#include <algorithm>
#include <array>

#include "am/index/standby_retries.hpp"
#include "am/pg/brief_relation.hpp"
#include "am/table/routine.hpp"
#include "am/visibility/visible_docs.hpp"

extern "C" {
#include "access/heapam.h"
#include "storage/bufmgr.h"
}

namespace winnow {
namespace {

std::map<int64_t, RowSet*> sets_by_id;
int64_t last_id = 0;

// An index knows a row that HOT updates have moved by the first place that it had on its page.
TidSet chain_roots(Relation table, const TidSet& rows) {
  TidSet roots;
  std::array<OffsetNumber, MaxHeapTuplesPerPage> root_of{};
  BlockNumber page = InvalidBlockNumber;
  rows.for_each([&](Tid tid) {
    if (std::exchange(page, tid.block()) != tid.block()) {
      check_interrupts();
      pg_call([&] {
        const Buffer buffer = ReadBuffer(table, page);
        LockBuffer(buffer, BUFFER_LOCK_SHARE);
        heap_get_root_tuples(static_cast<char*>(BufferGetBlock(buffer)), root_of.data());
        UnlockReleaseBuffer(buffer);
      });
    }
    roots.add({page, root_of.at(tid.offset() - 1)});
  });
  return roots;
}

}  // namespace

RowSet& RowSet::make(MemoryContext statement) { return *make_in_context<RowSet>(statement); }

RowSet& RowSet::with_id(int64_t id) { return *sets_by_id.at(id); }

RowSet::RowSet() : id_(++last_id) { sets_by_id[id_] = this; }

RowSet::~RowSet() { sets_by_id.erase(id_); }

void RowSet::add_rows(Oid table, Oid index, const Filter& filter, Snapshot snapshot) {
  tables_[table] = {.index = index, .filter = &filter, .snapshot = snapshot};
}

void RowSet::list_as_indexed(Oid table, TableRows& rows) {
  const BriefRelation relation(table);
  if (rows.filter == nullptr) {
    rows.rows.finish();
    if (relation->rd_tableam == GetHeapamTableAmRoutine() || is_columnar(relation.get())) {
      rows.rows = chain_roots(relation.get(), rows.rows);
    }
  } else {
    const BriefRelation index(rows.index);
    StandbyRetries retries;
    retries.repeat([&] {
      VisibleDocs visible(relation.get(), index.get(), rows.snapshot, retries.pages_to_copy());
      for (size_t i = 0; const Segment& segment : visible.index().segments()) {
        PageDirectory directory = segment.directory();
        if (const DocSetPtr passing = matching_docs(segment, *rows.filter)) {
          for_each_window(*passing, segment.doc_count(), [&](Window& window) {
            visible.remove_invisible(i, window);
            window.for_each([&](DocId doc) { rows.rows.add(directory.tid(doc)); });
          });
        }
        ++i;
      }
    });
  }
  rows.rows.finish();
  rows.are_as_indexed = true;
}

DocSetPtr RowSet::docs_in(Oid table, const Segment& segment) {
  TableRows& rows = tables_[table];
  if (!rows.are_as_indexed) list_as_indexed(table, rows);
  return rows.rows.docs_in(segment);
}

void RowSet::count(const StatisticsSource& source, WordCounts& counts) {
  const auto known = tables_.find(source.table);
  if (known == tables_.end()) return;
  TableRows& rows = known->second;
  const bool has_filter = rows.index == source.index;
  if (!has_filter && !rows.are_as_indexed) list_as_indexed(source.table, rows);
  const BriefRelation table(source.table);
  const BriefRelation index(source.index);
  if (!index) return;

  // On a standby a read may be cut short, so nothing is changed until it is through.
  StandbyRetries retries;
  retries.repeat([&] {
    WordCounts sum = counts;
    if (has_filter) {
      VisibleDocs visible(table.get(), index.get(), rows.snapshot, retries.pages_to_copy());
      for (size_t i = 0; const Segment& segment : visible.index().segments()) {
        const CountedDocs docs = {[&] { return matching_docs(segment, *rows.filter); },
                                  [&](Window& window) { visible.remove_invisible(i, window); }};
        add_word_counts(segment, source.field, docs, sum);
        ++i;
      }
    } else {
      const IndexSnapshot snapshot(index.get(), nullptr, retries.pages_to_copy());
      for (const Segment& segment : snapshot.segments()) {
        const CountedDocs docs = {[&] { return rows.rows.docs_in(segment); }, [](Window&) {}};
        add_word_counts(segment, source.field, docs, sum);
      }
    }
    counts = std::move(sum);
  });
}

}  // namespace winnow
