#include "executor/aggregate/element_matches.hpp"

#include "am/pg/scratch_memory.hpp"
#include "am/segment/fields/keyword_set.hpp"
#include "am/table/slot.hpp"
#include "am/values/datum.hpp"

extern "C" {
#include "access/tableam.h"
#include "executor/executor.h"
#include "utils/array.h"
}

namespace winnow {

ElementMatches::ElementMatches(AggregateContext& context, const Segment& segment, int32_t field)
    : context_(&context),
      segment_(&segment),
      field_(static_cast<FieldId>(field)),
      terms_(segment.terms(field_).cursor()) {
  const TermField terms = segment.terms(field_);
  if (const auto entry = terms.find(kNullElement)) with_nulls_ = terms.docs(*entry);
}

void ElementMatches::add(std::span<const Window> by_filter) {
  windows_.resize(by_filter.size());
  for (size_t i = 0; i < by_filter.size(); ++i) windows_[i].push_back(by_filter[i]);
  bytes_ += by_filter.size_bytes() + sizeof(found_[0]);
  find_repeats(by_filter.front());
}

// Only the row can tell which elements it repeats. The index is not even told how many are NULL.
void ElementMatches::find_repeats(const Window& matches) {
  Window docs = matches;
  if (const DocBitmap* repeating = docs_with_repeats(*segment_, field_)) {
    Window others = docs;
    Window members;
    repeating->read(docs.start, members);
    others.subtract(members);
    if (with_nulls_) {
      members = others;
      with_nulls_->restrict(members);
      others.subtract(members);
    }
    docs.subtract(others);
  }
  if (docs.empty()) return;

  const ScratchMemory scratch;
  Relation table = context_->table;
  const AttrNumber column = context_->index->rd_index->indkey.values[field_];
  IndexFetchTableData* fetcher = nullptr;
  TupleTableSlot* row = nullptr;
  std::vector<std::pair<DocId, Tid>> places;
  PageDirectory directory = segment_->directory();
  docs.for_each([&](DocId doc) { places.emplace_back(doc, directory.tid(doc)); });
  pg_call([&] {
    fetcher = table_index_fetch_begin(table);
    row = table_slot_create(table, nullptr);
    read_only_columns(row, bms_make_singleton(column - FirstLowInvalidHeapAttributeNumber));
  });
  for (const std::pair<DocId, Tid>& place : places) {
    const NullableDatum array = pg_call([&] {
      ItemPointerData pointer;
      ItemPointerSet(&pointer, place.second.block(), place.second.offset());
      bool has_more_versions = false;
      NullableDatum value{0, true};
      if (table_index_fetch_tuple(fetcher, &pointer, context_->node->ps.state->es_snapshot, row,
                                  &has_more_versions, nullptr)) {
        value.value = slot_getattr(row, column, &value.isnull);
      }
      return value;
    });
    if (!array.isnull) note_repeats(place.first, array.value);
  }
  context_->heap_fetches += places.size();
  pg_call([&] {
    ExecDropSingleTupleTableSlot(row);
    table_index_fetch_end(fetcher);
  });
}

void ElementMatches::note_repeats(DocId doc, Datum array) {
  constexpr size_t kEntryBytes = 128;
  check_interrupts();
  const ScratchMemory scratch;
  const ArrayElements elements = ArrayElements::of(array);
  const size_t count = pg_call([&] {
    const ArrayType* whole = DatumGetArrayTypeP(array);
    return ArrayGetNItems(ARR_NDIM(whole), ARR_DIMS(whole));
  });
  const Codec& codec = (*context_->columns)[field_].codec;
  std::string buffer;
  std::vector<std::string> terms(count, std::string(kNullElement));
  std::transform(elements.values.begin(), elements.values.end(), terms.begin(),
                 [&](Datum element) { return codec.to_bytes(element, buffer); });
  std::sort(terms.begin(), terms.end());
  for (size_t i = 1, before = 0; i < terms.size(); ++i) {
    before = terms[i] == terms[i - 1] ? before + 1 : 0;
    if (before == 0) continue;
    std::vector<DocId>& docs = repeats_[{terms[i], before}];
    bytes_ += sizeof(DocId) + (docs.empty() ? kEntryBytes + terms[i].size() : 0);
    docs.push_back(doc);
  }
}

void ElementMatches::find_in_windows(std::span<const DocId> docs) {
  size_t position = 0;
  for (const DocId doc : docs) {
    while (windows_[0][position].start != window_start(doc)) ++position;
    if (found_.empty() || found_.back().first != position) {
      found_.emplace_back(position, Window{.start = window_start(doc)});
    }
    found_.back().second.set(doc);
  }
}

bool ElementMatches::next_element() {
  found_.clear();
  next_found_ = 0;
  const TermField field = segment_->terms(field_);
  while (has_more_terms_ && found_.empty()) {
    check_interrupts();
    has_more_terms_ = terms_.next();
    if (!has_more_terms_) break;
    for_each_overlap(windows_[0], *field.docs(terms_.entry()), [&](size_t at, const Window& docs) {
      if (!docs.empty()) found_.emplace_back(at, docs);
    });
  }
  if (has_more_terms_) {
    element_ = terms_.term();
  } else if (!repeats_.empty()) {
    const auto repeat = repeats_.extract(repeats_.begin());
    element_ = repeat.key().first;
    find_in_windows(repeat.mapped());
  }
  return !found_.empty();
}

}  // namespace winnow
