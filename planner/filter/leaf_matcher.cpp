#include "planner/filter/leaf_matcher.hpp"

#include "am/analysis/analyzer_cache.hpp"
#include "am/analysis/query_datum.hpp"
#include "am/analysis/search_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "am/values/comparison.hpp"
#include "am/values/conversion.hpp"
#include "am/values/datum.hpp"
#include "planner/binding/bound_search.hpp"

extern "C" {
#include "access/htup_details.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

using Form = Condition::Form;

Node* argument(const List* arguments, int position) {
  return as_node(list_nth(arguments, position));
}

struct OperatorEntry {
  Oid family;
  Strategy strategy;
  Oid left_type;
  Oid right_type;
};

// The operator's entry in a family of the access method.
std::optional<OperatorEntry> find_operator(Oid op, Oid access_method) {
  std::optional<OperatorEntry> found;
  CatCList* entries = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(op));
  for (int i = 0; i < entries->n_members && !found; ++i) {
    const auto* entry = reinterpret_cast<Form_pg_amop>(GETSTRUCT(&entries->members[i]->tuple));
    if (entry->amopmethod != access_method) continue;
    found = {entry->amopfamily, static_cast<Strategy>(entry->amopstrategy), entry->amoplefttype,
             entry->amoprighttype};
  }
  ReleaseCatCacheList(entries);
  return found;
}

// The argument of a cast that keeps the order of numbers and cannot fail, or null. The parser puts
// one on the column in `score > 10.5`.
Node* widened_number(Node* expression) {
  if (!IsA(expression, FuncExpr)) return nullptr;
  const FuncExpr* cast = castNode(FuncExpr, expression);
  switch (cast->funcid) {
    case F_INT4_INT2:
    case F_INT8_INT2:
    case F_INT8_INT4:
    case F_NUMERIC_INT2:
    case F_NUMERIC_INT4:
    case F_NUMERIC_INT8:
    case F_FLOAT8_INT2:
    case F_FLOAT8_INT4:
    case F_FLOAT8_INT8:
    case F_FLOAT8_FLOAT4:
      return argument(cast->args, 0);
    default:
      return nullptr;
  }
}

MatchedLeaf condition_on(const IndexColumn& column, Strategy strategy, Oid value_type,
                         Oid collation, void* value) {
  return {.leaf = {.strategy = strategy,
                   .value_type = value_type,
                   .collation = collation,
                   .field_count = 1,
                   .field_ids = {column.field}},
          .value = as_expr(value)};
}

bool compares_substrings_by_bytes(Oid collation) {
  return OidIsValid(collation) && get_collation_isdeterministic(collation);
}

// Even where the words are a parameter, the operator that the user wrote may rule a phrase out.
bool may_have_phrase(Expr* query) {
  if (!IsA(query, FuncExpr)) return true;
  const FuncExpr* bind = castNode(FuncExpr, query);
  if (bind->funcid != search_catalog()->bind_function) return true;
  const SearchOperator written = search_operator_of(lsecond_node(Const, bind->args)->constvalue,
                                                    exprType(argument(bind->args, 0)));
  return written != SearchOperator::Token;
}

}  // namespace

bool names_field(Node* unit, const char* field) {
  return IsA(unit, Const) && !castNode(Const, unit)->constisnull &&
         pg_strcasecmp(TextDatumGetCString(castNode(Const, unit)->constvalue), field) == 0;
}

bool LeafMatcher::is_value(Node* expression) const {
  if (IsA(expression, Const) || IsA(expression, Param)) return true;
  const auto relation = static_cast<int>(index_.info->rel->relid);
  return !bms_is_member(relation, pull_varnos(root_, expression)) &&
         !contain_volatile_functions(expression) && !contain_subplans(expression);
}

std::optional<bool> LeafMatcher::match_self_comparison(const OpExpr* comparison) const {
  const IndexColumn* column = index_.value_column(argument(comparison->args, 0));
  if (column == nullptr || column != index_.value_column(argument(comparison->args, 1))) {
    return std::nullopt;
  }
  const std::optional<OperatorEntry> entry = find_operator(comparison->opno, index_.info->relam);
  if (!entry || entry->family != index_.info->opfamily[column->field] ||
      entry->strategy > Strategy::NotEqual) {
    return std::nullopt;
  }
  return entry->strategy != Strategy::NotEqual && accepts_order(entry->strategy, 0);
}

std::optional<MatchedLeaf> LeafMatcher::match_boolean(Node* expression) const {
  const IndexColumn* column = index_.value_column(expression);
  if (column != nullptr && column->codec.type() == ValueType::Bool) {
    return condition_on(*column, Strategy::Equal, BOOLOID, InvalidOid, makeBoolConst(true, false));
  }
  // The members of AND and OR are looked at one by one, or each level would walk them all again.
  if (IsA(expression, BoolExpr) || !is_value(expression)) return std::nullopt;
  return MatchedLeaf{{.kind = TemplateLeaf::Kind::Value}, as_expr(expression)};
}

std::optional<MatchedLeaf> LeafMatcher::match_condition(Node* expression) const {
  switch (nodeTag(expression)) {
    case T_OpExpr: {
      const OpExpr* op = castNode(OpExpr, expression);
      if (list_length(op->args) != 2) return std::nullopt;
      if (op->opno == OID_TEXT_LIKE_OP) return match_like(op);
      if (op->opno >= FirstNormalObjectId) return match_search(expression);
      return match_operator(op->opno, op->inputcollid, argument(op->args, 0),
                            argument(op->args, 1));
    }
    case T_ScalarArrayOpExpr:
      return match_array_operator(castNode(ScalarArrayOpExpr, expression));
    case T_DistinctExpr:
      return match_distinct(castNode(DistinctExpr, expression));
    case T_NullTest:
      return match_null_test(castNode(NullTest, expression));
    default:
      return std::nullopt;
  }
}

std::optional<MatchedLeaf> LeafMatcher::match_operator(Oid op, Oid collation, Node* left,
                                                       Node* right) const {
  if (auto match = match_column_operator(op, collation, left, right)) return match;
  const Oid commutator = get_commutator(op);
  if (!OidIsValid(commutator)) return std::nullopt;
  return match_column_operator(commutator, collation, right, left);
}

std::optional<MatchedLeaf> LeafMatcher::match_column_operator(Oid op, Oid collation, Node* operand,
                                                              Node* value) const {
  const IndexColumn* column = index_.value_column(operand);
  Node* const uncast = column == nullptr ? widened_number(operand) : nullptr;
  if (uncast != nullptr) column = index_.value_column(uncast);
  if (column == nullptr) return match_converted_operator(op, collation, operand, value);
  if (!is_value(value)) return std::nullopt;

  const std::optional<OperatorEntry> entry = find_operator(op, index_.info->relam);
  if (!entry) return std::nullopt;
  if (uncast != nullptr ? column->codec.base_type() != exprType(uncast)
                        : entry->family != index_.info->opfamily[column->field]) {
    return std::nullopt;
  }
  if (entry->strategy == Strategy::StartsWith && !compares_substrings_by_bytes(collation)) {
    return std::nullopt;
  }

  MatchedLeaf match = condition_on(*column, entry->strategy, entry->right_type, collation, value);
  match.may_be_inexact =
      column->codec.type() == ValueType::Jsonb && entry->strategy == Strategy::Contains;
  return match;
}

// posted::date >= $1, or state::text = $1
std::optional<MatchedLeaf> LeafMatcher::match_converted_operator(Oid op, Oid collation,
                                                                 Node* operand, Node* value) const {
  MatchedLeaf match{.leaf = {.collation = collation, .field_count = 1}, .value = as_expr(value)};
  const IndexColumn* column = converted_column(operand, &match);
  if (column == nullptr || !is_value(value)) return std::nullopt;
  const std::optional<OperatorEntry> entry = find_operator(op, index_.info->relam);
  if (!entry || entry->strategy > Strategy::NotEqual) return std::nullopt;
  match.leaf.field_ids[0] = column->field;
  match.leaf.strategy = entry->strategy;
  match.leaf.value_type = entry->right_type;
  return match;
}

// The column inside one or more conversions, which are added to the match; or null.
const IndexColumn* LeafMatcher::converted_column(Node* expression, MatchedLeaf* match) const {
  TemplateLeaf& leaf = match->leaf;
  if (Node* cast = strip_relabeling(expression); IsA(cast, CoerceViaIO)) {
    const IndexColumn* column = index_.value_column(as_node(castNode(CoerceViaIO, cast)->arg));
    leaf.conversions[leaf.conversion_count++] = F_ENUM_OUT;
    const bool is_label = column != nullptr && column->codec.type() == ValueType::Enum;
    return is_label && is_keyword_type(exprType(cast)) ? column : nullptr;
  }
  while (IsA(expression, FuncExpr) && leaf.conversion_count < std::ssize(leaf.conversions)) {
    const FuncExpr* call = castNode(FuncExpr, expression);
    const ConversionFunction* function = ConversionFunction::find(call->funcid);
    if (function == nullptr || function->oid == F_ENUM_OUT ||
        (function->extracts_field && !names_field(argument(call->args, 0), "year"))) {
      return nullptr;
    }
    leaf.conversions[leaf.conversion_count++] = function->oid;
    for (int i = 0; i < function->arity; ++i) {
      if (i == function->input) continue;
      if (!is_value(argument(call->args, i))) return nullptr;
      match->arguments = lappend(match->arguments, argument(call->args, i));
    }
    expression = argument(call->args, function->input);
    if (const IndexColumn* column = index_.value_column(expression)) return column;
  }
  return nullptr;
}

std::optional<MatchedLeaf> LeafMatcher::match_array_operator(
    const ScalarArrayOpExpr* expression) const {
  if (expression->opno >= FirstNormalObjectId) return match_searches(expression);
  Node* const left = argument(expression->args, 0);
  Node* const array = argument(expression->args, 1);
  const Oid collation = expression->inputcollid;
  if (auto match = match_column_operator(expression->opno, collation, left, array)) {
    match->leaf.form = expression->useOr ? Form::AnyValue : Form::AllValues;
    return match;
  }

  // value = ANY(column), or its opposite, value <> ALL(column).
  const IndexColumn* column = index_.value_column(array);
  if (column == nullptr || column->codec.type() != ValueType::KeywordArray || !is_value(left)) {
    return std::nullopt;
  }
  const Oid equality = expression->useOr ? expression->opno : get_negator(expression->opno);
  const std::optional<OperatorEntry> entry =
      find_operator(get_commutator(equality), index_.info->relam);
  if (!entry || entry->strategy != Strategy::Equal ||
      entry->left_type != column->codec.element_type()) {
    return std::nullopt;
  }

  MatchedLeaf match = condition_on(*column, Strategy::Equal, entry->right_type, collation, left);
  match.leaf.form = Form::AnyElement;
  match.negated = !expression->useOr;
  return match;
}

std::optional<MatchedLeaf> LeafMatcher::match_distinct(const OpExpr* expression) const {
  auto match = match_operator(expression->opno, expression->inputcollid,
                              argument(expression->args, 0), argument(expression->args, 1));
  if (match) {
    match->leaf.form = Form::NotDistinct;
    match->negated = true;
  }
  return match;
}

std::optional<MatchedLeaf> LeafMatcher::match_null_test(const NullTest* test) const {
  const IndexColumn* column = index_.any_column(as_node(test->arg));
  if (column == nullptr || test->argisrow) return std::nullopt;
  return MatchedLeaf{
      .leaf = {.kind = TemplateLeaf::Kind::IsNull, .field_count = 1, .field_ids = {column->field}},
      .negated = test->nulltesttype == IS_NOT_NULL};
}

// column LIKE 'prefix%'
std::optional<MatchedLeaf> LeafMatcher::match_like(const OpExpr* expression) const {
  const IndexColumn* column = index_.value_column(argument(expression->args, 0));
  Node* const right = argument(expression->args, 1);
  if (column == nullptr || column->codec.type() != ValueType::Keyword || !IsA(right, Const) ||
      castNode(Const, right)->constisnull ||
      !compares_substrings_by_bytes(expression->inputcollid)) {
    return std::nullopt;
  }
  const std::string_view pattern = text_bytes(castNode(Const, right)->constvalue);
  if (!pattern.ends_with('%') || pattern.find_first_of("%_\\") != pattern.size() - 1) {
    return std::nullopt;
  }
  const text* prefix =
      cstring_to_text_with_len(pattern.data(), static_cast<int>(pattern.size() - 1));
  return condition_on(
      *column, Strategy::StartsWith, TEXTOID, expression->inputcollid,
      makeConst(TEXTOID, -1, exprCollation(right), -1, PointerGetDatum(prefix), false, false));
}

std::optional<MatchedLeaf> LeafMatcher::match_search(Node* expression) const {
  BoundSearch search{};
  if (!match_bound_search(expression, &search) || list_length(search.columns) > INDEX_MAX_KEYS ||
      search.columns == NIL || !is_value(as_node(search.query))) {
    return std::nullopt;
  }

  MatchedLeaf match{.leaf = {.strategy = Strategy::Search, .searches_array = search.is_array},
                    .value = search.query,
                    .may_be_inexact = !search.analyzers_are_final};
  for (int i = 0; i < list_length(search.columns); ++i) {
    const auto* options = static_cast<const char*>(list_nth(search.analyzers, i));
    // Neither call raises but by throwing, so the temporary is destroyed.
    const IndexColumn* column =
        index_.text_column(argument(search.columns, i), analyzer_for(options)->spec());
    if (column == nullptr) return std::nullopt;
    match.leaf.field_ids[match.leaf.field_count++] = column->field;
    match.may_lack_positions |= !column->analyzer.positions && may_have_phrase(search.query);
  }
  return match;
}

// ALL, or ANY under NOT: binding has turned every other ANY into one search. Each query brings its
// own analyzer, so whether the column can answer is found out when they are known.
std::optional<MatchedLeaf> LeafMatcher::match_searches(const ScalarArrayOpExpr* expression) const {
  const SearchCatalog* catalog = search_catalog();
  if (catalog == nullptr || !catalog->is_bound_operator(expression->opno)) return std::nullopt;
  const IndexColumn* column = index_.first_text_column(argument(expression->args, 0));
  Node* const queries = argument(expression->args, 1);
  if (column == nullptr || !is_value(queries)) return std::nullopt;

  MatchedLeaf match = condition_on(*column, Strategy::Search, InvalidOid, InvalidOid, queries);
  match.leaf.form = expression->useOr ? Form::AnyValue : Form::AllValues;
  match.may_be_inexact = true;
  return match;
}

}  // namespace winnow
