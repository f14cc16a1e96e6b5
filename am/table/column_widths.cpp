#include "am/table/column_widths.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "am/table/group_cache.hpp"
#include "am/table/page_copy.hpp"
#include "am/table/routine.hpp"
#include "am/table/stub.hpp"

extern "C" {
#include "catalog/pg_statistic.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

constexpr uint64_t kSampledPages = 16;

get_attavgwidth_hook_type next_hook = nullptr;

// Groups are sampled through the pages of stubs, so a group weighs as much as it has rows.
class WidthSample {
 public:
  explicit WidthSample(Relation table) : columns_(RelationGetNumberOfAttributes(table)) {
    GroupStore store(table->rd_rel->reltoastrelid);
    const uint64_t pages = pg_call([&] { return RelationGetNumberOfBlocks(table); });
    const uint64_t sampled = std::min(pages, kSampledPages);
    PageCopy page;
    for (uint64_t i = 0; i < sampled; ++i) {
      page.read(table, static_cast<BlockNumber>((2 * i + 1) * pages / (2 * sampled)), nullptr);
      if (const auto group = first_group(page)) add(store, *group);
    }
  }

  // Of the values that are not NULL, as in pg_statistic. 0 if none was seen.
  int32 width(size_t column) const {
    const Column& sums = columns_[column];
    return sums.values > 0 ? static_cast<int32>(sums.bytes / sums.values) + VARHDRSZ : 0;
  }

 private:
  struct Column {
    double bytes = 0;
    double values = 0;
  };

  static std::optional<StoredId> first_group(PageCopy& page) {
    for (OffsetNumber offset = FirstOffsetNumber; offset <= page.last_offset(); ++offset) {
      const HeapTupleData tuple = page.tuple(offset);
      if (tuple.t_data != nullptr && is_stub(&tuple)) return stub_of(tuple.t_data).group();
    }
    return std::nullopt;
  }

  void add(GroupStore& store, StoredId id) {
    try {
      const StoredGroup group(store, id);
      const double rows = group.rows();
      for (uint32_t i = 0; i < group.columns() && i < columns_.size(); ++i) {
        const ColumnSummary& summary = group.reader().summary(i);
        columns_[i].bytes += summary.raw_bytes / rows;
        columns_[i].values += 1 - summary.nulls / rows;
      }
    } catch (const Error&) {
      // The stub is not pinned and may be dead, so its group need not exist. Scans report damage.
      return;
    }
  }

  std::vector<Column> columns_;
};

// The widths last until the table's relcache entry is invalidated, as by an ANALYZE that finds its
// size changed.
int32 packed_width(Relation table, int column) {
  if (table->rd_amcache == nullptr) {
    const int columns = RelationGetNumberOfAttributes(table);
    auto* widths = static_cast<int32*>(palloc(sizeof(int32) * columns));
    pg_entry([&] {
      const WidthSample sample(table);
      for (int i = 0; i < columns; ++i) widths[i] = sample.width(i);
    });
    table->rd_amcache = MemoryContextAlloc(CacheMemoryContext, sizeof(int32) * columns);
    memcpy(table->rd_amcache, widths, sizeof(int32) * columns);
    pfree(widths);
  }
  return static_cast<const int32*>(table->rd_amcache)[column];
}

int32 analyzed_width(Relation table, AttrNumber attribute) {
  HeapTuple row = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(RelationGetRelid(table)),
                                  Int16GetDatum(attribute), BoolGetDatum(false));
  if (!HeapTupleIsValid(row)) return 0;
  const int32 width = reinterpret_cast<Form_pg_statistic>(GETSTRUCT(row))->stawidth;
  ReleaseSysCache(row);
  return width;
}

// 0 leaves ANALYZE's figure, which has the larger sample, unless that is far too small.
int32 corrected_width(Relation table, AttrNumber attribute) {
  if (!is_columnar(table) || RELATION_IS_OTHER_TEMP(table)) return 0;
  if (attribute < 1 || attribute > RelationGetNumberOfAttributes(table)) return 0;
  if (TupleDescAttr(RelationGetDescr(table), attribute - 1)->attlen != -1) return 0;
  // Until the rows are counted, the planner divides a page by their width, and would find none.
  if (table->rd_rel->reltuples < 0 || table->rd_rel->relpages == 0) return 0;
  const int32 analyzed = analyzed_width(table, attribute);
  if (analyzed <= 0) return 0;
  const int32 packed = packed_width(table, attribute - 1);
  return packed > 2 * (analyzed + VARHDRSZ) ? packed : 0;
}

// The planner has the table locked.
int32 average_width(Oid id, AttrNumber attribute) {
  int32 width = next_hook != nullptr ? next_hook(id, attribute) : 0;
  if (width > 0) return width;
  Relation table = RelationIdGetRelation(id);
  if (!RelationIsValid(table)) return 0;
  width = corrected_width(table, attribute);
  RelationClose(table);
  return width;
}

}  // namespace

void register_column_widths() { next_hook = std::exchange(get_attavgwidth_hook, average_width); }

}  // namespace winnow
