#include "planner/binding/text_analyzer.hpp"

#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/branches.hpp"
#include "planner/binding/late.hpp"
#include "planner/shard/citus.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

constexpr AnalyzerChoice kUnknown = {.options = kUnknownOptions};

class Tracer {
 public:
  explicit Tracer(const char* named) : named_(named) {}

  // What is not found is the default, or else what is named.
  AnalyzerChoice or_named(AnalyzerChoice choice) const {
    const bool is_named = named_ != nullptr && (choice.is_none() || choice.is_unknown());
    return is_named ? AnalyzerChoice{.options = named_} : choice;
  }

  AnalyzerChoice trace(Node* text, Level* level, std::optional<int> element = {});

 private:
  AnalyzerChoice trace_parts(Node* node, Level* level);
  AnalyzerChoice trace_inputs(Node* text, Level* level);
  AnalyzerChoice trace_in_table(const FromItem& item);
  AnalyzerChoice trace_in_branches(const FromItem& item, std::optional<int> element);
  AnalyzerChoice trace_once(const FromItem& item, std::optional<int> element);
  AnalyzerChoice trace_in_function(const FromItem& item);

  const char* named_;
  List* traced_ = NIL;
};

// For the parts of one text, whose analyzers must agree in each row.
AnalyzerChoice both(AnalyzerChoice first, AnalyzerChoice second) {
  if (first.is_none()) return second;
  if (second.is_none() || first.is_like(second)) return first;
  const bool are_fixed = first.by_row == nullptr && second.by_row == nullptr;
  if (are_fixed || first.is_unknown() || second.is_unknown()) return kUnknown;
  Node* agree = make_call(F_TEXTEQ, BOOLOID, list_make2(first.expression(), second.expression()));
  castNode(FuncExpr, agree)->inputcollid = C_COLLATION_OID;
  return {.by_row = make_case(list_make1(agree), list_make1(shifted(second.expression(), 0)),
                              kUnknown.expression())};
}

// For a text that is made of other rows than the one that is searched.
AnalyzerChoice for_all_rows(AnalyzerChoice choice) {
  return choice.by_row != nullptr ? kUnknown : choice;
}

AnalyzerChoice Tracer::trace_parts(Node* node, Level* level) {
  AnalyzerChoice choice;
  for_each_child(node, [&](Node* part) { choice = both(choice, trace(part, level)); });
  return choice;
}

bool can_hold_text(Node* expression) {
  if (IsA(expression, List) || IsA(expression, TargetEntry)) return true;
  if (IsA(expression, SortGroupClause)) return false;
  if (exprType(expression) == TEXTOID) return true;
  const TYPCATEGORY category = TypeCategory(exprType(expression));
  return category != TYPCATEGORY_BOOLEAN && category != TYPCATEGORY_NUMERIC;
}

bool may_read_tables(Oid function, void* /*context*/) {
  if (function < FirstNormalObjectId || func_volatile(function) == PROVOLATILE_IMMUTABLE)
    return false;
  const Oid language = GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(function));
  return language != ClanguageId && language != INTERNALlanguageId;
}

// For an expression that no index has whole.
AnalyzerChoice Tracer::trace_inputs(Node* text, Level* level) {
  switch (nodeTag(text)) {
    case T_Param:
      return castNode(Param, text)->paramkind == PARAM_EXTERN && !is_inside_a_function()
                 ? AnalyzerChoice{}
                 : kUnknown;
    case T_SubLink: {
      if (level->query == nullptr) return kUnknown;
      auto* select = reinterpret_cast<::Query*>(castNode(SubLink, text)->subselect);
      AnalyzerChoice choice;
      for (const Branch* branch : branches_of(level->enter(select, kAboveJoins))) {
        choice = both(choice, trace(as_node(linitial(branch->outputs)), branch->level));
      }
      return for_all_rows(choice);
    }
    case T_SubPlan:
    case T_AlternativeSubPlan:
      return kUnknown;
    case T_Aggref:
    case T_WindowFunc:
      return for_all_rows(trace_parts(text, level));
    default: {
      const AnalyzerChoice choice = trace_parts(text, level);
      const bool is_opaque =
          choice.is_none() && check_functions_in_node(text, may_read_tables, nullptr);
      return is_opaque ? kUnknown : choice;
    }
  }
}

AnalyzerChoice Tracer::trace_in_table(const FromItem& item) {
  const RangeTblEntry* entry = item.entry;
  Node* text = strip_relabeling(item.expression);
  const char kind = get_rel_relkind(entry->relid);
  if (kind == RELKIND_FOREIGN_TABLE || kind == RELKIND_VIEW) return kUnknown;
  // Rows that an INSERT routes, or a trigger is shown, may be of any partition.
  const bool has_children = entry->inh || kind == RELKIND_PARTITIONED_TABLE;
  AnalyzerChoice choice = table_analyzer(entry->relid, has_children && has_subclass(entry->relid),
                                         as_stored(text), item.level->statement, named_);
  if (choice.is_none()) {
    return IsA(text, Var) ? trace(as_node(inputs_of_column(item.column, entry->relid)), item.level)
                          : trace_inputs(text, item.level);
  }
  if (choice.by_row == nullptr) return choice;
  const bool is_too_late = item.owner->has_fixed_columns;
  if (is_too_late) refuse_if_first_statement();
  const bool can_read_more =
      entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_COMPOSITE_TYPE && !is_too_late;
  return can_read_more ? AnalyzerChoice{.by_row = in_row_of(item.column, choice.by_row)} : kUnknown;
}

// Each branch's rows keep their own analyzer. Where the branches' rows are mixed, as by UNION,
// those that have an index must agree.
AnalyzerChoice Tracer::trace_in_branches(const FromItem& item, std::optional<int> element) {
  List* by_branch = NIL;
  AnalyzerChoice first;
  AnalyzerChoice agreed;
  bool are_alike = true;
  bool are_same = true;
  for (const Branch* branch : item.branches(true)) {
    Node* inside = item.move_into(branch, item.expression);
    const AnalyzerChoice choice =
        or_named(inside == nullptr ? kUnknown : trace(inside, branch->level, element));
    if (choice.is_unknown()) return kUnknown;
    if (by_branch == NIL) first = choice;
    are_alike &= choice.by_row == nullptr && choice.is_like(first);
    are_same &= choice.is_same(first);
    agreed = both(agreed, for_all_rows(choice));
    by_branch = lappend(by_branch, choice.expression());
  }
  if (are_alike && are_same) return agreed;
  if (Node* output = item.add_output(by_branch)) return {.by_row = output};
  if (are_alike || item.mixes_rows()) return agreed;
  if (item.level->is_late()) refuse_if_first_statement();
  return kUnknown;
}

// A WITH query may be read many times, and by itself. What is still being traced has no analyzer
// yet, and so agrees with any.
AnalyzerChoice Tracer::trace_once(const FromItem& item, std::optional<int> element) {
  struct Traced {
    const CommonTableExpr* query;
    Node* text;
    std::optional<int> element;
    AnalyzerChoice choice;
  };
  const Traced asked = {item.cte, as_stored(strip_relabeling(item.expression)), element};
  for (const Traced* known : items_of<Traced>(traced_)) {
    if (known->query == asked.query && known->element == element &&
        equal(known->text, asked.text)) {
      return {known->choice.options, in_row_of(item.column, known->choice.by_row)};
    }
  }
  traced_ = append_copy(traced_, asked);
  Traced* noted = items_of<Traced>(traced_).back();
  return noted->choice = trace_in_branches(item, element);
}

AnalyzerChoice Tracer::trace_in_function(const FromItem& item) {
  const RangeTblEntry* entry = item.entry;
  if (entry->rtekind != RTE_FUNCTION && entry->rtekind != RTE_TABLEFUNC) return kUnknown;
  List* inputs = entry->tablefunc != nullptr ? list_make1(entry->tablefunc->docexpr) : NIL;
  for (const RangeTblFunction* function : items_of<RangeTblFunction>(entry->functions)) {
    Node* call = function->funcexpr;
    if (is_citus_result(entry) || check_functions_in_node(call, may_read_tables, nullptr)) {
      return kUnknown;
    }
    inputs = lappend(inputs, call);
  }
  return for_all_rows(trace(as_node(inputs), item.owner));
}

AnalyzerChoice Tracer::trace(Node* text, Level* level, std::optional<int> element) {
  check_stack_depth();
  CHECK_FOR_INTERRUPTS();
  if (text == nullptr || IsA(text, Const) || !can_hold_text(text)) return {};
  if (IsA(text, List)) return trace_parts(text, level);
  const FromItem item(text, level);
  const RangeTblEntry* entry = item.entry;
  text = strip_relabeling(item.expression);
  if (List* columns = element ? searched_columns(text) : NIL) {
    if (*element >= list_length(columns)) return {};
    return trace(static_cast<Node*>(list_nth(columns, *element)), level);
  }
  // A recursion could make an expression grow without end.
  if (item.column == nullptr || (entry != nullptr && entry->self_reference && !IsA(text, Var))) {
    return element ? kUnknown : trace_inputs(text, level);
  }
  if (entry == nullptr) return kUnknown;
  if (item.cte != nullptr || entry->subquery != nullptr || entry->rtekind == RTE_VALUES) {
    AnalyzerChoice choice =
        item.cte != nullptr ? trace_once(item, element) : trace_in_branches(item, element);
    // An outer join's row of NULLs brings no options, yet coalesce(body, '') is a text.
    if (choice.by_row != nullptr && item.may_be_null_extended()) {
      choice.by_row = make_coalesce(choice.by_row, AnalyzerChoice{}.expression());
    }
    return choice;
  }
  if (element) return kUnknown;
  if (entry->rtekind == RTE_RELATION || entry->rtekind == RTE_NAMEDTUPLESTORE) {
    return trace_in_table(item);
  }
  return IsA(text, Var) ? trace_in_function(item) : trace_inputs(text, level);
}

}  // namespace

AnalyzerChoice text_analyzer(Node* text, Level* level, std::optional<int> element,
                             const char* named) {
  Tracer tracer(named);
  return tracer.or_named(tracer.trace(text, level, element));
}

Definition definition_of(Node* expression, Level* level) {
  Definition first = {};
  any_origin(expression, level, [&](const FromItem& item, Passage) {
    first = {strip_relabeling(item.expression), item.level};
    return true;
  });
  return first;
}

}  // namespace winnow
