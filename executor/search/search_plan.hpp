// What the planner tells the executor about a search scan, and how a CustomScan node stores it.
#pragma once

#include "am/pg/boundary.hpp"

#include <cstdint>

#include "am/segment/schema.hpp"

extern "C" {
#include "nodes/plannodes.h"
}

namespace winnow {

inline constexpr const char* kSearchScanName = "Winnow Search";

struct SortKey {
  enum class Kind : uint8_t {
    Score,       // the first of the plan's scores
    Field,       // `field`, in `collation`
    Expression,  // of that score and fast fields
  };

  List* to_list() const;  // plain C
  static SortKey from_list(const List* list);

  Kind kind = Kind::Score;
  bool descending = false;
  bool nulls_first = false;
  FieldId field = 0;
  Oid collation = InvalidOid;
};

// The scan tuple has three parts: the columns that the plan reads, the scores, and spare columns,
// which are filled only to recheck a row, to score it without the index, or to compute a sort key.
struct SearchPlan {
  // In `key_inputs`, stands for the first score.
  static constexpr int kScoreInput = -1;

  void store_in(CustomScan* node) const;  // plain C
  static SearchPlan of(const CustomScan* node);

  Oid index = InvalidOid;
  int column_count = 0;

  // As in Pushdown.
  List* filter = NIL;
  List* values = NIL;
  List* recheck = NIL;

  List* score_calls = NIL;   // ScoreCalls
  List* score_fields = NIL;  // for each, the index's fields for all its searches' columns, in order

  List* keys = NIL;             // SortKeys, as lists; none for an unordered scan
  List* key_expressions = NIL;  // one for each key of that kind
  List* key_inputs = NIL;       // for each, pairs of a position in the scan tuple and a field

  // The first batch has sum(`limits`) * `batch_percent` / 100 + `batch_extra` rows. If that is
  // none, or a limit is NULL, every row is expected to be read.
  List* limits = NIL;
  int batch_percent = 100;
  int batch_extra = 0;

  // Scans with the same id, which is that of their score's placeholder, share a ScoreFloor.
  int floor_id = 0;
};

}  // namespace winnow
