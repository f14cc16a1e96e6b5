#include "executor/filter/filter_text.hpp"

#include "am/pg/explain.hpp"
#include "am/pg/expressions.hpp"
#include "executor/filter/filter_template.hpp"

extern "C" {
#include "miscadmin.h"
#include "utils/builtins.h"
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
    const char* text =
        deparse_expression(as_node(list_nth(values, leaf.value)), context, qualifies_names, false);
    if (leaf.kind == TemplateLeaf::Kind::Condition) text = condition(leaf, text);
    if (wanted.or_null) return psprintf("(%s IS NOT %s)", text, wanted.truth ? "FALSE" : "TRUE");
    return wanted.truth ? text : psprintf("(NOT %s)", text);
  }

  const char* condition(const TemplateLeaf& leaf, const char* value) const {
    const char* column = columns(leaf);
    const char* name = kOperatorNames[static_cast<size_t>(leaf.strategy)];
    switch (leaf.form) {
      case Condition::Form::AnyValue:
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
