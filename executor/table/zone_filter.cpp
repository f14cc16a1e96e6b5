#include "executor/table/zone_filter.hpp"

#include "am/pg/data_errors.hpp"
#include "am/pg/expressions.hpp"

extern "C" {
#include "access/nbtree.h"
#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
}

namespace winnow {
namespace {

// A timestamp's order changes when it is given a time zone, around a change of the clocks.
bool is_ordered_as_stored(Oid column, Oid other) {
  switch (column) {
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPTZOID:
      return true;
    case TIMESTAMPOID:
      return other != TIMESTAMPTZOID;
    default:
      return false;
  }
}

}  // namespace

const Var* column_of(const void* node) {
  const auto* column = static_cast<const Var*>(node);
  return IsA(node, Var) && column->varattno > 0 && column->varlevelsup == 0 ? column : nullptr;
}

bool match_zone_comparison(Expr* clause, ZoneComparison* match) {
  if (!IsA(clause, OpExpr) || list_length(castNode(OpExpr, clause)->args) != 2) return false;
  const auto* call = castNode(OpExpr, clause);
  const int side = column_of(linitial(call->args)) != nullptr ? 0 : 1;
  match->column = column_of(list_nth(call->args, side));
  match->other = as_expr(list_nth(call->args, 1 - side));
  const Oid opno = side == 0 ? call->opno : get_commutator(call->opno);
  if (match->column == nullptr || !OidIsValid(opno)) return false;

  Oid left;
  Oid right;
  op_input_types(opno, &left, &right);
  if (left != match->column->vartype || !is_ordered_as_stored(left, right)) return false;
  const Oid family = lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
  match->strategy = get_op_opfamily_strategy(opno, family);
  match->compare = get_opfamily_proc(family, left, right, BTORDER_PROC);
  return match->strategy != InvalidStrategy && OidIsValid(match->compare) && get_typbyval(right);
}

struct ZoneFilter::Test {
  int column;
  const NullTest* null_test;  // or else a comparison
  int strategy;
  FmgrInfo compare;
  ExprState* other;
  std::optional<NullableDatum> value;  // none if it has failed, which is for the quals to find

  int order_of(int64_t bound) {
    return DatumGetInt32(FunctionCall2(&compare, Int64GetDatum(bound), value->value));
  }

  bool admits(const ColumnSummary& summary, uint32_t rows) {
    if (null_test != nullptr) {
      return null_test->nulltesttype == IS_NULL ? summary.nulls > 0 : summary.nulls < rows;
    }
    if (!value) return true;
    if (value->isnull || summary.nulls == rows) return false;
    switch (strategy) {
      case BTLessStrategyNumber:
        return order_of(summary.min) < 0;
      case BTLessEqualStrategyNumber:
        return order_of(summary.min) <= 0;
      case BTGreaterEqualStrategyNumber:
        return order_of(summary.max) >= 0;
      case BTGreaterStrategyNumber:
        return order_of(summary.max) > 0;
      default:
        return order_of(summary.min) <= 0 && order_of(summary.max) >= 0;
    }
  }
};

ZoneFilter::ZoneFilter(List* conditions, PlanState* scan)
    : tests_(static_cast<Test*>(palloc0(sizeof(Test) * list_length(conditions)))),
      count_(list_length(conditions)) {
  for (int i = 0; i < count_; ++i) {
    Expr* clause = as_expr(list_nth(conditions, i));
    Test& test = tests_[i];
    if (IsA(clause, NullTest) && column_of(castNode(NullTest, clause)->arg) != nullptr) {
      test.null_test = castNode(NullTest, clause);
      test.column = column_of(test.null_test->arg)->varattno - 1;
      continue;
    }
    ZoneComparison match;
    if (!match_zone_comparison(clause, &match)) elog(ERROR, "a zone condition no longer matches");
    test.column = match.column->varattno - 1;
    test.strategy = match.strategy;
    test.other = ExecInitExpr(match.other, scan);
    fmgr_info(match.compare, &test.compare);
  }
}

void ZoneFilter::evaluate(ExprContext* context) {
  for (Test& test : std::span(tests_, count_)) {
    if (test.other == nullptr) continue;
    test.value = pg_entry([&] { return try_to_evaluate(test.other, context); });
  }
}

bool ZoneFilter::admits_group_of(const PackedRow& row) const {
  for (Test& test : std::span(tests_, count_)) {
    ColumnSummary summary;
    uint32_t rows = 0;
    if (summarize_packed_column(row, test.column, &summary, &rows) && !test.admits(summary, rows)) {
      return false;
    }
  }
  return true;
}

}  // namespace winnow
