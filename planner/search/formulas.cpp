#include "planner/search/formulas.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string_view>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/scansup.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
}

namespace winnow {
namespace {

using Op = FormulaStep::Op;
using Type = FormulaStep::Type;
using Name = std::string_view;

// A position among the steps. Whatever takes kNone as an argument is kNone.
using Step = int;
constexpr Step kNone = -1;

constexpr int kMostSteps = 256;
constexpr int kMostListed = 16;
constexpr double kDay = USECS_PER_DAY;
constexpr double kYear = 365.2425 * kDay;

Oid type_of(Node* node) { return getBaseType(exprType(node)); }

// Unchanged for what is no number.
Type number_type(Oid type) {
  switch (type) {
    case INT2OID:
      return Type::Int2;
    case INT4OID:
      return Type::Int4;
    case INT8OID:
      return Type::Int8;
    case FLOAT4OID:
      return Type::Float4;
    case FLOAT8OID:
      return Type::Float8;
    case NUMERICOID:
      return Type::Numeric;
    default:
      return Type::Unchanged;
  }
}

bool is_integer(Oid type) { return type == INT2OID || type == INT4OID || type == INT8OID; }
bool is_time(Oid type) { return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID; }

// Whether its values are ordered as their doubles are.
bool is_quantity(Oid type) {
  return is_number(type) || is_time(type) || type == INTERVALOID || type == BOOLOID;
}

bool is_one_of(Name name, std::initializer_list<Name> names) {
  return std::ranges::find(names, name) != names.end();
}

// These two are empty for anything but PostgreSQL's own.
Name operator_name(Oid op) { return op < FirstGenbkiObjectId ? get_opname(op) : ""; }
Name function_name(Node* node) {
  const bool is_known =
      IsA(node, FuncExpr) && castNode(FuncExpr, node)->funcid < FirstGenbkiObjectId;
  return is_known ? get_func_name(castNode(FuncExpr, node)->funcid) : "";
}

bool cannot_fail(Node* node) {
  node = strip_relabeling(node);
  return IsA(node, Const) || IsA(node, Var) || IsA(node, SQLValueFunction) ||
         (IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXTERN) ||
         is_one_of(function_name(node), {"now", "transaction_timestamp", "statement_timestamp"});
}

bool is_same_for_all_rows(Node* node) {
  return !contain_volatile_functions(node) && !any_node(node, [](Node* part) {
    return IsA(part, Var) || IsA(part, PlaceHolderVar) || IsA(part, CaseTestExpr) ||
           IsA(part, SubPlan) || IsA(part, AlternativeSubPlan);
  });
}

class FormulaBuilder {
 public:
  FormulaBuilder(const UsableIndex& index, Node* score, bool allows_any_test)
      : index_(index),
        score_(score),
        allows_any_test_(allows_any_test),
        steps_(palloc_array(FormulaStep, kMostSteps)) {}

  Step translate(void* expression);
  Step add(Op op, Step a, Step b, Type type = Type::Unchanged) { return add({op, type, a, b, a}); }
  Step any_truth() { return add({Op::AnyTruth}); }

  int size() const { return size_; }
  bool reads_score_from(Step first) const {
    return std::any_of(steps_ + first, steps_ + size_,
                       [](const FormulaStep& step) { return step.op == Op::Score; });
  }
  FormulaPlan finish(Step last) const {
    return last == kNone ? FormulaPlan{} : FormulaPlan{std::span(steps_, last + 1), values_};
  }

 private:
  // What a test has shown about an expression, within the arm of a CASE that depends on it.
  struct Narrowed {
    Node* expression;
    Step step;
  };

  Step add(FormulaStep step);
  Step apply(Op op, Step a, Type type = Type::Unchanged) { return add(op, a, a, type); }
  Step value(Node* node, Op op = Op::Value, int field = 0);
  Step literal(double number) { return value(make_constant(FLOAT8OID, Float8GetDatum(number))); }
  Step between(double low, double high) { return add(Op::Hull, literal(low), literal(high)); }
  Step give_or_take(Step time, double days) {
    return add(Op::Add, time, between(-days * kDay, days * kDay), Type::Time);
  }
  Step subtract(Step a, Step b, Type type) { return add(Op::Add, a, apply(Op::Negate, b), type); }
  Step either(Step a, Step b) {
    return apply(Op::Not, add(Op::And, apply(Op::Not, a), apply(Op::Not, b)));
  }

  Step translate_node(Node* node);
  Step guarded(void* expression);
  Step operation(const OpExpr* call);
  Step time_operation(Name name, Node* left, Node* right, Oid result);
  Step function(Node* node);
  Step cast(Node* argument, Oid result);
  Step extract(Node* unit, Node* source);
  Step comparison(Name name, Oid collation, Node* left, Node* right);
  Step compare(Name name, Step a, Step b);
  Step compare_terms(Name name, Oid collation, Node* left, Node* right);
  Step row_comparison(const RowCompareExpr* rows, int position);
  Step list_comparison(const ScalarArrayOpExpr* test);
  Step logic(const BoolExpr* logic);
  Step truth_test(const BooleanTest* test);
  Step extreme(const MinMaxExpr* call);
  Step first_not_null(const List* arguments);
  Step null_if(const OpExpr* call);
  Step arms(const CaseExpr* choice, int position);
  void narrow(Node* test, bool holds);
  Node* without_case_test(Node* node) const;

  const UsableIndex& index_;
  Node* score_;
  bool allows_any_test_;
  FormulaStep* steps_;
  int size_ = 0;
  List* values_ = NIL;
  List* narrowed_ = NIL;
  Node* case_argument_ = nullptr;
  bool is_guarded_ = false;  // PostgreSQL might not evaluate this part
};

Step FormulaBuilder::add(FormulaStep step) {
  if (size_ == kMostSteps || step.a == kNone || step.b == kNone || step.c == kNone) return kNone;
  steps_[size_] = step;
  return size_++;
}

// Values are evaluated once, before the first doc, as an index scan's keys are.
Step FormulaBuilder::value(Node* node, Op op, int field) {
  if (!is_same_for_all_rows(node) || (is_guarded_ && !cannot_fail(node))) return kNone;
  values_ = lappend(values_, node);
  return add({op, Type::Unchanged, list_length(values_) - 1, field});
}

Node* FormulaBuilder::without_case_test(Node* node) const {
  node = strip_relabeling(node);
  return IsA(node, CaseTestExpr) && case_argument_ != nullptr ? strip_relabeling(case_argument_)
                                                              : node;
}

Step FormulaBuilder::translate(void* expression) {
  check_stack_depth();
  Node* node = without_case_test(as_node(expression));
  for (const Narrowed* known : items_of<Narrowed>(narrowed_)) {
    if (equal(known->expression, node)) return apply(Op::Convert, known->step);
  }
  const int size = size_;
  const int value_count = list_length(values_);
  Step step = translate_node(node);
  if (step != kNone) return step;

  size_ = size;
  values_ = list_truncate(values_, value_count);
  const Oid type = type_of(node);
  if (is_quantity(type) || type_is_enum(type)) step = value(node);
  return step == kNone && type == BOOLOID && allows_any_test_ ? any_truth() : step;
}

Step FormulaBuilder::guarded(void* expression) {
  const bool was_guarded = std::exchange(is_guarded_, true);
  const Step step = translate(expression);
  is_guarded_ = was_guarded;
  return step;
}

Step FormulaBuilder::translate_node(Node* node) {
  if (IsA(node, Var)) {
    const IndexColumn* column = pg_entry([&] { return index_.value_column(node); });
    const bool has_one_value = column != nullptr && column->codec.traits().has_column;
    return has_one_value ? add({Op::Field, Type::Unchanged, column->field}) : kNone;
  }
  if (!is_quantity(type_of(node))) return kNone;
  switch (nodeTag(node)) {
    case T_PlaceHolderVar:
      return score_ != nullptr &&
                     castNode(PlaceHolderVar, node)->phid == castNode(PlaceHolderVar, score_)->phid
                 ? add({Op::Score})
                 : kNone;
    case T_OpExpr:
      return operation(castNode(OpExpr, node));
    case T_FuncExpr:
      return function(node);
    case T_RowCompareExpr:
      return row_comparison(castNode(RowCompareExpr, node), 0);
    case T_ScalarArrayOpExpr:
      return list_comparison(castNode(ScalarArrayOpExpr, node));
    case T_BoolExpr:
      return logic(castNode(BoolExpr, node));
    case T_BooleanTest:
      return truth_test(castNode(BooleanTest, node));
    case T_NullTest: {
      const Step is_null = apply(Op::IsNull, translate(castNode(NullTest, node)->arg));
      return castNode(NullTest, node)->nulltesttype == IS_NULL ? is_null : apply(Op::Not, is_null);
    }
    case T_MinMaxExpr:
      return extreme(castNode(MinMaxExpr, node));
    case T_CoalesceExpr:
      return first_not_null(castNode(CoalesceExpr, node)->args);
    case T_NullIfExpr:
      return null_if(castNode(NullIfExpr, node));
    case T_CaseExpr:
      return arms(castNode(CaseExpr, node), 0);
    default:
      return kNone;
  }
}

Step FormulaBuilder::operation(const OpExpr* call) {
  const Name name = operator_name(call->opno);
  Node* left = as_node(linitial(call->args));
  Node* right = as_node(llast(call->args));
  const Type type = number_type(call->opresulttype);
  if (list_length(call->args) == 1) {
    if (!is_number(type_of(left)) || !is_one_of(name, {"-", "@"})) return kNone;
    return apply(name == "-" ? Op::Negate : Op::Absolute, translate(left), type);
  }
  if (call->opresulttype == BOOLOID) return comparison(name, call->inputcollid, left, right);
  if (!is_number(type_of(left)) || !is_number(type_of(right))) {
    return time_operation(name, left, right, call->opresulttype);
  }

  if (!is_one_of(name, {"+", "-", "*", "/", "^"})) return kNone;
  const Step a = translate(left);
  const Step b = translate(right);
  if (name == "-") return subtract(a, b, type);
  if (name == "/" && is_integer(call->opresulttype)) {
    return apply(Op::Truncate, add(Op::Divide, a, b, type));
  }
  return add(name == "+"   ? Op::Add
             : name == "*" ? Op::Multiply
             : name == "/" ? Op::Divide
                           : Op::Power,
             a, b, type);
}

Step FormulaBuilder::time_operation(Name name, Node* left, Node* right, Oid result) {
  if (!is_time(type_of(left)) || !is_one_of(name, {"+", "-"})) return kNone;
  const Step a = translate(left);
  Step b = kNone;
  if (is_time(type_of(right))) {
    b = translate(right);
  } else if (type_of(right) == INTERVALOID) {
    b = value(right);
  } else if (is_integer(type_of(right))) {
    b = add(Op::Multiply, translate(right), literal(kDay), Type::Time);
  }
  const Step time = name == "+" ? add(Op::Add, a, b, Type::Time) : subtract(a, b, Type::Time);
  return is_integer(result) ? add(Op::Divide, time, literal(kDay)) : time;
}

Step FormulaBuilder::function(Node* node) {
  const Name name = function_name(node);
  const FuncExpr* call = castNode(FuncExpr, node);
  const int count = list_length(call->args);
  if (name.empty() || count < 1 || count > 2) return kNone;
  Node* first = as_node(linitial(call->args));
  Node* last = as_node(llast(call->args));
  const Oid result = call->funcresulttype;
  const Type type = number_type(result);

  if (count == 1 && is_one_of(name, {"int2", "int4", "int8", "float4", "float8", "numeric", "date",
                                     "timestamp", "timestamptz"})) {
    return cast(first, result);
  }
  if (count == 2 && is_one_of(name, {"extract", "date_part"})) return extract(first, last);
  if (count == 2 && name == "timezone" && IsA(first, Const) && type_of(first) == TEXTOID) {
    return cast(last, result);
  }
  if (count == 2 && name == "age" && is_time(type_of(first))) {
    // Its months count as 30 days each, and in a comparison its years as 360.
    const Step exact = subtract(translate(first), translate(last), Type::Time);
    return give_or_take(add(Op::Multiply, exact, between(0.98, 1.001)), 12);
  }

  if (!is_number(type_of(first)) || !is_number(type_of(last))) return kNone;
  const Step a = translate(first);
  if (count == 2) {
    const Step b = translate(last);
    if (is_one_of(name, {"power", "pow"})) return add(Op::Power, a, b, type);
    if (name == "log")
      return add(Op::Divide, apply(Op::Logarithm, b), apply(Op::Logarithm, a), type);
    if (name != "round") return kNone;
    const Step scale = add(Op::Power, literal(10), b);
    return add(Op::Divide, apply(Op::RoundToNearest, add(Op::Multiply, a, scale, type)), scale,
               type);
  }
  if (name == "ln") return apply(Op::Logarithm, a, type);
  if (name == "exp") return apply(Op::Exponential, a, type);
  if (name == "sqrt") return apply(Op::SquareRoot, a, type);
  if (name == "abs") return apply(Op::Absolute, a, type);
  if (name == "floor") return apply(Op::RoundDown, a, type);
  if (name == "round") return apply(Op::RoundToNearest, a, type);
  if (name == "trunc") return apply(Op::Truncate, a, type);
  if (is_one_of(name, {"ceil", "ceiling"})) {
    return apply(Op::Negate, apply(Op::RoundDown, apply(Op::Negate, a)), type);
  }
  if (!is_one_of(name, {"log", "log10"})) return kNone;
  return add(Op::Divide, apply(Op::Logarithm, a), literal(std::numbers::ln10), Type::Numeric);
}

Step FormulaBuilder::cast(Node* argument, Oid result) {
  const Oid from = type_of(argument);
  // A time zone moves a time by less than a day, and so does dropping the time of day.
  if (is_time(from) && is_time(result)) return give_or_take(translate(argument), 2);
  if (!is_number(result) || !(is_number(from) || from == BOOLOID)) return kNone;
  const Step a = translate(argument);
  if (is_integer(result)) return apply(Op::RoundToNearest, a, number_type(result));
  if (from == FLOAT4OID && result == NUMERICOID) return apply(Op::Convert, a, Type::SixDigits);
  const bool is_exact = result != FLOAT4OID && (is_integer(from) || from == FLOAT4OID);
  return is_exact ? a : apply(Op::Convert, a, number_type(result));
}

Step FormulaBuilder::extract(Node* unit, Node* source) {
  if (!IsA(unit, Const) || castNode(Const, unit)->constisnull) return kNone;
  const char* written = TextDatumGetCString(castNode(Const, unit)->constvalue);
  const Name name = downcase_truncate_identifier(written, static_cast<int>(strlen(written)), false);
  const Oid type = type_of(source);
  if (!is_time(type) && type != INTERVALOID) return kNone;
  const Step time = translate(source);

  if (name == "epoch") {
    const Step seconds = add(Op::Divide, time, literal(USECS_PER_SEC), Type::Numeric);
    constexpr double kUnixSeconds = double{POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE} * SECS_PER_DAY;
    return is_time(type) ? add(Op::Add, seconds, literal(kUnixSeconds), Type::Numeric) : seconds;
  }
  if (is_one_of(name, {"day", "days"}) && type == INTERVALOID && IsA(source, OpExpr) &&
      !is_same_for_all_rows(source)) {
    return apply(Op::Truncate, add(Op::Divide, time, literal(kDay), Type::Numeric));
  }
  if (!is_one_of(name, {"year", "years"})) return kNone;
  if (function_name(source) == "age")
    return apply(Op::Truncate, add(Op::Divide, time, literal(kYear)));
  if (!is_time(type)) return kNone;
  const Step years = apply(Op::RoundDown, add(Op::Divide, give_or_take(time, 3), literal(kYear)));
  const Step year = add(Op::Add, years, literal(2000));
  return subtract(year, add(Op::Less, year, literal(1)), Type::Unchanged);  // there is no year 0
}

Step FormulaBuilder::compare(Name name, Step a, Step b) {
  if (is_one_of(name, {">", "<="})) std::swap(a, b);
  const Step test = add(is_one_of(name, {"=", "<>"}) ? Op::Equal : Op::Less, a, b);
  return is_one_of(name, {"<>", "<=", ">="}) ? apply(Op::Not, test) : test;
}

Step FormulaBuilder::comparison(Name name, Oid collation, Node* left, Node* right) {
  if (!is_one_of(name, {"<", "<=", "=", "<>", ">=", ">"})) return kNone;
  left = without_case_test(left);
  right = without_case_test(right);
  const Oid left_type = type_of(left);
  const Oid right_type = type_of(right);
  if (!(is_quantity(left_type) && is_quantity(right_type)) &&
      !(type_is_enum(left_type) && is_one_of(name, {"=", "<>"}))) {
    return compare_terms(name, collation, left, right);
  }
  const Step a = translate(left);
  const Step b = translate(right);
  return compare(name, is_time(left_type) && left_type != right_type ? give_or_take(a, 1) : a, b);
}

Step FormulaBuilder::compare_terms(Name name, Oid collation, Node* left, Node* right) {
  const bool is_reversed = !IsA(left, Var);
  if (is_reversed) std::swap(left, right);
  const Oid type = type_of(right);
  if (!IsA(left, Var) || !(is_keyword_type(type) || type == UUIDOID)) return kNone;
  const int field = pg_entry([&] {
    const IndexColumn* column = index_.value_column(left);
    if (column == nullptr || !column->codec.traits().has_ordinals()) return kNone;
    const bool is_exact = is_one_of(name, {"=", "<>"})
                              ? column->codec.stored_equality_is_exact(collation)
                              : column->codec.stored_order_is_sort_order(collation);
    return is_exact ? int{column->field} : kNone;
  });
  if (field == kNone) return cannot_fail(right) ? any_truth() : kNone;
  const Step ordinal = add({Op::Field, Type::Unchanged, field});
  const Step place = value(right, Op::TermPlace, field);
  return is_reversed ? compare(name, place, ordinal) : compare(name, ordinal, place);
}

// (a, b) <= (x, y) is a < x OR (a = x AND b <= y).
Step FormulaBuilder::row_comparison(const RowCompareExpr* rows, int position) {
  const Name name = operator_name(list_nth_oid(rows->opnos, position));
  const auto pair = [&](Name with) {
    const Step test = comparison(with, list_nth_oid(rows->inputcollids, position),
                                 items_of(rows->largs)[position], items_of(rows->rargs)[position]);
    return test == kNone && allows_any_test_ ? any_truth() : test;
  };
  if (name.empty() || position + 1 == list_length(rows->opnos)) return pair(name);
  const Step differs = pair(name.substr(0, 1));
  const Step ties = pair("=");
  return either(differs, add(Op::And, ties, row_comparison(rows, position + 1)));
}

Step FormulaBuilder::list_comparison(const ScalarArrayOpExpr* test) {
  Node* left = as_node(linitial(test->args));
  Node* array = strip_relabeling(as_node(lsecond(test->args)));
  const Name name = operator_name(test->opno);
  List* elements = IsA(array, ArrayExpr) && !castNode(ArrayExpr, array)->multidims
                       ? castNode(ArrayExpr, array)->elements
                       : NIL;
  if (IsA(array, Const) && !castNode(Const, array)->constisnull) {
    ArrayType* constant = DatumGetArrayTypeP(castNode(Const, array)->constvalue);
    ArrayIterator iterator = array_create_iterator(constant, 0, nullptr);
    NullableDatum element;
    while (list_length(elements) <= kMostListed &&
           array_iterate(iterator, &element.value, &element.isnull)) {
      elements =
          lappend(elements, make_constant(ARR_ELEMTYPE(constant), element.value, element.isnull));
    }
  }
  if (elements == NIL || list_length(elements) > kMostListed) {
    return is_one_of(name, {"=", "<>"}) && get_func_leakproof(get_opcode(test->opno)) &&
                   cannot_fail(left) && cannot_fail(array)
               ? any_truth()
               : kNone;
  }
  Step result = literal(test->useOr ? 0 : 1);
  for (Node* element : items_of(elements)) {
    const Step one = comparison(name, test->inputcollid, left, element);
    result = test->useOr ? either(result, one) : add(Op::And, result, one);
  }
  return result;
}

Step FormulaBuilder::logic(const BoolExpr* logic) {
  Step result = translate(linitial(logic->args));
  if (logic->boolop == NOT_EXPR) return apply(Op::Not, result);
  // Among quals, only a test of values counts as a guard: $1 = '' OR score < $1::real.
  bool has_guard = !allows_any_test_ || is_same_for_all_rows(as_node(linitial(logic->args)));
  for (Node* argument : items_of(logic->args).subspan(1)) {
    const Step next = has_guard ? guarded(argument) : translate(argument);
    has_guard = has_guard || is_same_for_all_rows(argument);
    result = logic->boolop == AND_EXPR ? add(Op::And, result, next) : either(result, next);
  }
  return result;
}

Step FormulaBuilder::truth_test(const BooleanTest* test) {
  const BoolTestType type = test->booltesttype;
  Step result = translate(test->arg);
  if (type == IS_FALSE || type == IS_NOT_FALSE) result = apply(Op::Not, result);
  result = type == IS_UNKNOWN || type == IS_NOT_UNKNOWN ? apply(Op::IsNull, result)
                                                        : add(Op::Coalesce, result, literal(0));
  return type == IS_TRUE || type == IS_FALSE || type == IS_UNKNOWN ? result
                                                                   : apply(Op::Not, result);
}

Step FormulaBuilder::extreme(const MinMaxExpr* call) {
  if (call->minmaxtype == INTERVALOID) return kNone;  // which compare by shorter years
  const auto turned = [&](Step a) { return call->op == IS_LEAST ? apply(Op::Negate, a) : a; };
  Step result = turned(translate(linitial(call->args)));
  for (Node* argument : items_of(call->args).subspan(1)) {
    result = add(Op::Greatest, result, turned(translate(argument)));
  }
  return turned(result);
}

Step FormulaBuilder::first_not_null(const List* arguments) {
  Step result = translate(linitial(arguments));
  for (Node* argument : items_of(arguments).subspan(1)) {
    result = add(Op::Coalesce, result, guarded(argument));
  }
  return result;
}

Step FormulaBuilder::null_if(const OpExpr* call) {
  Node* left = as_node(linitial(call->args));
  Node* right = as_node(lsecond(call->args));
  if (!is_number(type_of(left)) || !is_number(type_of(right)) || operator_name(call->opno) != "=")
    return kNone;
  const Step a = translate(left);
  const Step b = translate(right);
  const Step rest =
      add(Op::OtherThan, a, b, is_integer(type_of(left)) ? Type::Int8 : Type::Unchanged);
  const Step null = value(make_constant(FLOAT8OID, 0, true));
  return add({Op::Choose, Type::Unchanged, add(Op::Equal, a, b), null, rest});
}

Step FormulaBuilder::arms(const CaseExpr* choice, int position) {
  if (position == list_length(choice->args)) return guarded(choice->defresult);
  const CaseWhen* arm = list_nth_node(CaseWhen, choice->args, position);
  if (case_argument_ != nullptr) return kNone;  // a CASE within the test of another

  case_argument_ = as_node(choice->arg);
  const Step test = position == 0 ? translate(arm->expr) : guarded(arm->expr);
  case_argument_ = nullptr;
  if (test == kNone) return kNone;

  List* const known = narrowed_;
  narrow(as_node(arm->expr), true);
  const Step if_true = guarded(arm->result);
  narrowed_ = known;
  narrow(as_node(arm->expr), false);
  const Step otherwise = arms(choice, position + 1);
  narrowed_ = known;
  return add({Op::Choose, Type::Unchanged, test, if_true, otherwise});
}

// For a test that keeps a function from failing: CASE WHEN votes > 0 THEN ln(votes) END.
void FormulaBuilder::narrow(Node* test, bool holds) {
  if (!IsA(test, OpExpr) || list_length(castNode(OpExpr, test)->args) != 2) return;
  const OpExpr* call = castNode(OpExpr, test);
  const Name name = operator_name(call->opno);
  Node* left = strip_relabeling(as_node(linitial(call->args)));
  Node* right = as_node(lsecond(call->args));
  if (!IsA(left, Var) || !is_number(type_of(left)) || !is_number(type_of(right))) return;

  Op op = Op::OtherThan;
  if (name == (holds ? ">" : "<=")) {
    op = Op::Above;
  } else if (name == (holds ? ">=" : "<")) {
    op = Op::AtLeast;
  } else if (name != (holds ? "<>" : "=")) {
    return;
  }
  const Step step = add(op, translate(left), guarded(right),
                        is_integer(type_of(left)) ? Type::Int8 : Type::Unchanged);
  if (step != kNone) narrowed_ = list_concat(append_copy(NIL, Narrowed{left, step}), narrowed_);
}

}  // namespace

bool is_number(Oid type) { return number_type(type) != Type::Unchanged; }

FormulaPlan key_formula(const UsableIndex& index, Node* score, Node* key) {
  FormulaBuilder builder(index, score, false);
  return is_quantity(type_of(key)) ? builder.finish(builder.translate(key)) : FormulaPlan{};
}

FormulaPlan qual_formula(const UsableIndex& index, Node* score, const List* clauses, List** tests) {
  const auto may_test_score = [](RestrictInfo* clause) {
    return any_node(clause->clause, [](Node* node) { return IsA(node, PlaceHolderVar); }) &&
           !contain_volatile_functions(as_node(clause));
  };
  if (std::ranges::none_of(items_of<RestrictInfo>(clauses), may_test_score)) return {};

  FormulaBuilder builder(index, score, true);
  Step all = kNone;
  List* found = NIL;
  for (RestrictInfo* clause : items_of<RestrictInfo>(clauses)) {
    const Step first = builder.size();
    const Step test =
        may_test_score(clause) ? builder.translate(clause->clause) : builder.any_truth();
    if (builder.reads_score_from(first)) found = lappend(found, clause);
    all = first == 0 ? test : builder.add(Op::And, all, test);
  }
  if (all == kNone || found == NIL) return {};
  *tests = list_concat(*tests, found);
  return builder.finish(all);
}

}  // namespace winnow
