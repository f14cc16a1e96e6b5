#include "executor/filter/filter_text.hpp"

#include "am/pg/explain.hpp"
#include "am/pg/expressions.hpp"
#include "am/values/conversion.hpp"
#include "executor/filter/filter_template.hpp"

extern "C" {
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
}

namespace winnow {
namespace {

// By strategy number.
constexpr std::array<const char*, kStrategyCount + 1> kOperatorNames = {
    "", "<", "<=", "=", ">=", ">", "<>", "@>", "&&", "?", "?|", "?&", "^@", "@@@", "@@@"};

struct Printer {
  const char* print(const List* node) const {
    if (is_leaf(node)) return print(from_list<TemplateLeaf>(node));
    check_stack_depth();
    const auto junction = from_list<TemplateJunction>(node);
    StringInfo out = makeStringInfo();
    appendStringInfoChar(out, '(');
    for (int i = 0; i < junction.size(); ++i) {
      if (i > 0) appendStringInfoString(out, junction.is_and ? " AND " : " OR ");
      appendStringInfoString(out, print(junction.child(i)));
    }
    appendStringInfoChar(out, ')');
    return out->data;
  }

  const char* print(const TemplateLeaf& leaf) const {
    const Wanted wanted = leaf.wanted;
    if (leaf.kind == TemplateLeaf::Kind::IsNull) {
      return psprintf(wanted.truth ? "(%s IS NULL)" : "(%s IS NOT NULL)", columns(leaf));
    }
    const char* text = value_at(leaf.value);
    if (leaf.kind == TemplateLeaf::Kind::Condition) text = condition(leaf, text);
    if (wanted.or_null) {
      text = psprintf("(%s IS NOT %s)", text, wanted.truth ? "FALSE" : "TRUE");
    } else if (!wanted.truth) {
      text = psprintf("(NOT %s)", text);
    }
    return leaf.keys.is_optional ? psprintf("OPTIONAL %s", text) : text;
  }

  const char* condition(const TemplateLeaf& leaf, const char* value) const {
    const char* column = converted(leaf, 0, leaf.value + 1);
    const char* name = kOperatorNames[static_cast<size_t>(leaf.strategy)];
    switch (leaf.form) {
      case Condition::Form::AnyValue:
      case Condition::Form::AnyKey:
        return psprintf("(%s %s ANY (%s))", column, name, value);
      case Condition::Form::AllValues:
        return psprintf("(%s %s ALL (%s))", column, name, value);
      case Condition::Form::NotDistinct:
        return psprintf("(%s IS NOT DISTINCT FROM %s)", column, value);
      case Condition::Form::AnyElement:
        return psprintf("(%s = ANY (%s))", value, column);
      default:
        return psprintf("(%s %s %s)", column, name, value);
    }
  }

  const char* value_at(int position) const {
    Node* value = as_node(list_nth(values, position));
    if (IsA(value, SubPlan)) return castNode(SubPlan, value)->plan_name;
    return deparse_expression(value, context, qualifies_names, false);
  }

  // The column inside its conversions from `depth` on, whose arguments start at `position`.
  const char* converted(const TemplateLeaf& leaf, int depth, int position) const {
    if (depth == leaf.conversion_count) return columns(leaf);
    const ConversionFunction* function = ConversionFunction::find(leaf.conversions[depth]);
    const char* input = converted(leaf, depth + 1, position + function->arity - 1);
    if (function->oid == F_ENUM_OUT) return psprintf("(%s)::text", input);
    const char* arguments = "";
    for (int i = 0; i < function->arity; ++i) {
      arguments = psprintf("%s%s%s", arguments, i > 0 ? ", " : "",
                           i == function->input ? input : value_at(position++));
    }
    return psprintf("%s(%s)", get_func_name(function->oid), arguments);
  }

  const char* columns(const TemplateLeaf& leaf) const {
    const char* names = column_name(leaf.field_ids[0]);
    for (int i = 1; i < leaf.field_count; ++i) {
      names = psprintf("%s, %s", names, column_name(leaf.field_ids[i]));
    }
    return leaf.searches_array ? psprintf("ARRAY[%s]", names) : names;
  }

  const char* column_name(FieldId field) const {
    const Datum name =
        DirectFunctionCall3(pg_get_indexdef_ext, ObjectIdGetDatum(RelationGetRelid(index)),
                            Int32GetDatum(field + 1), BoolGetDatum(true));
    return TextDatumGetCString(name);
  }

  Relation index;
  const List* values;
  List* context;
  bool qualifies_names;
};

}  // namespace

const char* filter_text(Relation index, const List* filter, const List* values, Plan* plan,
                        List* ancestors, ExplainState* explain) {
  List* context = set_deparse_context_plan(explain->deparse_cxt, plan, ancestors);
  return Printer{index, values, context, explain->verbose}.print(filter);
}

}  // namespace winnow
