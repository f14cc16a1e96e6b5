#include "planner/aggregate/segment_values.hpp"

#include <algorithm>

extern "C" {
#include "access/tableam.h"
#include "executor/executor.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"
}

namespace winnow {
namespace {

// About the years 1 to 9999, far from where truncating a timestamp can leave its range.
constexpr Buckets::Floors kSafeTimestamps{-1999 * 365 * USECS_PER_DAY, 7999 * 365 * USECS_PER_DAY};

// Plain C. Null unless the name is surely no abbreviation, which SQL functions would try first.
pg_tz* zone_named(NullableDatum name) {
  if (name.isnull) return nullptr;
  const char* zone = text_to_cstring(DatumGetTextPP(name.value));
  return strchr(zone, '/') != nullptr || pg_strcasecmp(zone, "UTC") == 0 ? pg_tzset(zone) : nullptr;
}

// The same for all instants between two transitions of the zone. Across one, a clock can go back
// into a day that it has left.
int64_t era_of(TimestampTz instant, const pg_tz* zone) {
  if (TIMESTAMP_NOT_FINITE(instant)) return instant;
  const pg_time_t second = timestamptz_to_time_t(instant) - (instant % USECS_PER_SEC < 0 ? 1 : 0);
  long offset = 0;
  int is_summer = 0;
  pg_time_t transition = 0;
  const int found =
      pg_next_dst_boundary(&second, &offset, &is_summer, &transition, &offset, &is_summer, zone);
  if (found < 0) return instant;
  return found == 0 ? INT64_MAX - 1 : transition;
}

// Plain C. What the index was given for the row: a column of it, or an expression's result.
NullableDatum indexed_value(Relation index, int32_t field, TupleTableSlot* row) {
  const int16* columns = index->rd_index->indkey.values;
  NullableDatum result;
  if (columns[field] != 0) {
    result.value = slot_getattr(row, columns[field], &result.isnull);
    return result;
  }
  const auto position = static_cast<int>(std::count(columns, columns + field, 0));
  auto* expression = static_cast<Expr*>(list_nth(RelationGetIndexExpressions(index), position));
  ExprContext* context = CreateStandaloneExprContext();
  context->ecxt_scantuple = row;
  result.value = ExecEvalExpr(ExecInitExpr(expression, nullptr), context, &result.isnull);
  FreeExprContext(context, true);
  return result;
}

// Plain C. NULL if the snapshot does not see the row.
NullableDatum fetch_value(const AggregateContext& context, Tid tid, int32_t field) {
  Relation table = context.node->ss_currentRelation;
  IndexFetchTableData* fetcher = table_index_fetch_begin(table);
  TupleTableSlot* slot = table_slot_create(table, nullptr);
  ItemPointerData pointer;
  ItemPointerSet(&pointer, tid.block(), tid.offset());
  bool call_again = false;
  NullableDatum result{.isnull = true};
  if (table_index_fetch_tuple(fetcher, &pointer, context.node->ps.state->es_snapshot, slot,
                              &call_again, nullptr)) {
    result = indexed_value(context.index, field, slot);
    int16 length = 0;
    bool by_value = false;
    get_typlenbyval((*context.columns)[field].codec.base_type(), &length, &by_value);
    if (!result.isnull) result.value = datumCopy(result.value, by_value, length);
  }
  ExecDropSingleTupleTableSlot(slot);
  table_index_fetch_end(fetcher);
  return result;
}

}  // namespace

TermCursor& SegmentValues::cursor(int32_t field) {
  std::optional<TermCursor>& cursor = cursors_[field];
  return cursor ? *cursor : cursor.emplace(segment_->terms(static_cast<FieldId>(field)).cursor());
}

std::string_view SegmentValues::term(int32_t field, int64_t ordinal) {
  TermCursor& terms = cursor(field);
  check_stored(ordinal >= 0 &&
                   ordinal < segment_->terms(static_cast<FieldId>(field)).term_count() &&
                   terms.seek(static_cast<TermId>(ordinal)),
               "a column refers to a term that its dictionary lacks");
  return terms.term();
}

std::optional<int64_t> SegmentValues::ordinal(int32_t field, std::string_view term) {
  TermCursor& terms = cursor(field);
  if (!terms.seek(term) || terms.term() != term) return std::nullopt;
  return static_cast<uint32_t>(terms.id());
}

Datum SegmentValues::restore(int32_t field, int64_t stored) {
  const Codec& codec = this->codec(field);
  return codec.kind() == FieldKind::Integer ? codec.from_integer(stored)
                                            : codec.from_bytes(term(field, stored));
}

Datum SegmentValues::fetch(int32_t field, DocId doc) {
  ++context_->heap_fetches;
  const Tid tid = segment_->directory().tid(doc);
  check_stored(tid.block() != InvalidBlockNumber, "a doc has no valid TID");
  const NullableDatum fetched = pg_call([&] { return fetch_value(*context_, tid, field); });
  check_stored(!fetched.isnull, "it has a value that the table lacks");
  return fetched.value;
}

Datum SegmentValues::field_value(int32_t field, int64_t stored, DocId doc) {
  const Codec& codec = this->codec(field);
  if (codec.restores_exactly()) return restore(field, stored);
  // Of the floats, only the two zeros are stored alike and print differently.
  const bool is_exact_float = codec.kind() == FieldKind::Integer && restore(field, stored) != 0;
  return is_exact_float ? restore(field, stored) : fetch(field, doc);
}

NullableDatum SegmentValues::key_value(const KeySpec& key, std::optional<int64_t> stored,
                                       DocId doc) {
  if (key.expression != kNoExpression) {
    return evaluate(key.expression, {stored ? restore(key.field, *stored) : 0, !stored});
  }
  return {stored ? field_value(key.field, *stored, doc) : 0, !stored};
}

NullableDatum SegmentValues::evaluate(ExpressionId expression, NullableDatum field_value) {
  ExprContext* context = context_->node->ps.ps_ExprContext;
  context->domainValue_datum = field_value.value;
  context->domainValue_isNull = field_value.isnull;
  return pg_call([&] {
    NullableDatum result;
    result.value = ExecEvalExprSwitchContext(
        list_nth_node(ExprState, context_->expressions, expression), context, &result.isnull);
    return result;
  });
}

std::optional<Buckets> SegmentValues::buckets(const KeySpec& key) {
  if (key.bucket == kNoExpression) return std::nullopt;
  const pg_tz* zone = key.bucket_has_zone != 0 ? session_timezone : nullptr;
  if (key.zone_name != kNoExpression) {
    const NullableDatum name = evaluate(key.zone_name);
    zone = pg_call([&] { return zone_named(name); });
    if (zone == nullptr) return std::nullopt;
  }
  const auto label_of = [this, key, zone](int64_t stored) {
    MemoryContext scratch = context_->node->ps.ps_ExprContext->ecxt_per_tuple_memory;
    MemoryContextReset(scratch);
    MemoryContext previous = MemoryContextSwitchTo(scratch);
    const NullableDatum bucket = evaluate(key.bucket, {restore(key.field, stored), false});
    MemoryContextSwitchTo(previous);
    if (bucket.isnull) return Buckets::Label(0, 0);  // another argument is NULL, so all results are
    return Buckets::Label(static_cast<int64_t>(bucket.value),
                          zone != nullptr ? era_of(stored, zone) : 0);
  };
  return Buckets(label_of, key.bucket_is_floor != 0 ? kSafeTimestamps : Buckets::Floors{});
}

}  // namespace winnow
