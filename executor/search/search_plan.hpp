// What the planner tells the executor about a search scan.
#pragma once

#include "am/segment/schema.hpp"
#include "executor/search/formula_plan.hpp"

namespace winnow {

inline constexpr const char* kSearchScanName = "Winnow Search";

// Where a key's expression finds one of its inputs.
struct KeyInput {
  static constexpr int kScore = -1;

  void fields(auto& visit) { visit(position, field); }

  int position;  // in the scan tuple
  int field;     // or kScore, for the first score
};

struct SortKey {
  enum class Kind : uint8_t {
    Score,       // the first of the plan's scores
    Field,       // `field`, in `collation`
    Expression,  // of that score and fast fields
  };

  void fields(auto& visit) { visit(kind, descending, nulls_first, field, collation, inputs); }

  Kind kind = Kind::Score;
  bool descending = false;
  bool nulls_first = false;
  FieldId field = 0;
  Oid collation = InvalidOid;
  std::span<const KeyInput> inputs;  // of an expression
};

// The scan tuple has three parts: the columns that the plan reads, the scores, and spare columns,
// which are filled only to recheck a row, to score it without the index, or to compute a sort key.
struct SearchPlan {
  enum class Stop : uint8_t { Never, AtLimit, AfterTies };
  static constexpr int kTid = -1;

  // Even if the index has all columns. Copying the visibility map takes about as long.
  static constexpr int kRowsFromTable = 32;

  void fields(auto& visit) {
    visit(index, column_count, filter, score_fields, keys, batch_percent, batch_extra, floor_id);
    visit.expressions(values, recheck, row_conditions, score_calls, key_expressions, limits);
    visit(key_formula, qual_formula, decides_rows, key_position, stop, group_fields);
    visit.expressions(rows_per_group);
    visit(has_all_columns, column_fields);
  }

  Oid index = InvalidOid;
  int column_count = 0;

  // Whether the index has all of those, and if so each one's field, or kTid.
  bool has_all_columns = false;
  std::span<int> column_fields;

  // As in Pushdown.
  List* filter = NIL;
  List* values = NIL;
  List* recheck = NIL;

  // All the conditions, quals included, if EvalPlanQual may test them on a newer version of a row.
  List* row_conditions = NIL;

  List* score_calls = NIL;   // ScoreCalls
  List* score_fields = NIL;  // for each, the index's fields for all its searches' columns, in order

  std::span<SortKey> keys;      // none for an unordered scan
  List* key_expressions = NIL;  // one for each key of that kind

  FormulaPlan key_formula;   // of the first key, if that is an expression that has one
  FormulaPlan qual_formula;  // of the quals, if they test the first score

  // Whether no qual or join removes a row that the index has found. Otherwise only an expression
  // that has a formula may be a key, and it must not raise an error inside the scan.
  bool decides_rows = true;

  // Where in the scan tuple the first key goes, if it is an expression that the scan supplies.
  int key_position = -1;

  // The first batch has sum(`limits`) * `batch_percent` / 100 + `batch_extra` rows. If that is
  // none, or a limit is NULL, every row is expected to be read.
  List* limits = NIL;
  int batch_percent = 100;
  int batch_extra = 0;

  // Whether a scan in the order of the score ends once it has returned sum(`limits`) rows.
  Stop stop = Stop::Never;

  // Scans with the same id, which is that of their score's placeholder, share a ScoreFloor.
  int floor_id = 0;

  // If there are such fields, a row may be left out that has this many before it with the same
  // values in them.
  std::span<const FieldId> group_fields;
  List* rows_per_group = NIL;  // one bigint
};

}  // namespace winnow
