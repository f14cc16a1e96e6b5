#include "am/pg/data_errors.hpp"

#include "am/pg/node_search.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

bool is_plain_type(Oid type) {
  switch (type) {
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case FLOAT4OID:
    case FLOAT8OID:
    case NUMERICOID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
    case INTERVALOID:
    case TEXTOID:
    case VARCHAROID:
    case NAMEOID:
    case UUIDOID:
    case JSONOID:
    case JSONBOID:
      return true;
    default:
      return OidIsValid(type) && (type_is_enum(type) || is_plain_type(get_element_type(type)));
  }
}

bool is_added_function(Oid function, void* /*context*/) {
  return function >= FirstUnpinnedObjectId;
}

bool is_plain_step(Node* node, const EState* executor) {
  switch (nodeTag(node)) {
    case T_List:
    case T_CaseWhen:
      return true;
    case T_SubPlan:
    case T_AlternativeSubPlan:
    case T_CoerceToDomain:
    case T_XmlExpr:
      return false;
    case T_Param:
      if (const Param* parameter = castNode(Param, node);
          parameter->paramkind == PARAM_EXEC &&
          (executor == nullptr ||
           executor->es_param_exec_vals[parameter->paramid].execPlan != nullptr)) {
        return false;
      }
      [[fallthrough]];
    default:
      return is_plain_type(exprType(node)) &&
             !check_functions_in_node(node, is_added_function, nullptr);
  }
}

}  // namespace

bool only_computes(void* expressions, const EState* executor) {
  return !any_node(expressions, [&](Node* node) { return !is_plain_step(node, executor); });
}

// The others are for a unit that a type lacks, a NaN that is cast to an integer, and an unknown
// name in current_setting().
bool is_data_error(int sqlstate) {
  return ERRCODE_TO_CATEGORY(sqlstate) == ERRCODE_DATA_EXCEPTION ||
         sqlstate == ERRCODE_FEATURE_NOT_SUPPORTED || sqlstate == ERRCODE_UNDEFINED_OBJECT;
}

std::optional<NullableDatum> try_to_evaluate(ExprState* state, ExprContext* context) {
  NullableDatum result{};
  const auto evaluate = [&] {
    pg_call([&] { result.value = ExecEvalExprSwitchContext(state, context, &result.isnull); });
  };
  const auto is_harmless = [&] { return only_computes(state->expr, context->ecxt_estate); };
  return succeeds(evaluate, is_harmless) ? std::optional(result) : std::nullopt;
}

}  // namespace winnow
