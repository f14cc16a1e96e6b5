#include "planner/binding/table_analyzers.hpp"

#include "am/analysis/text_datum.hpp"
#include "am/pg/versions.hpp"
#include "planner/binding/indexed_texts.hpp"
#include "text/analysis/analyzer_spec.hpp"

extern "C" {
#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// Builds CASE WHEN ... THEN options ... END, unless all of its results are alike.
class Alternatives {
 public:
  void add(Node* condition, AnalyzerChoice choice) {
    if (conditions_ == NIL) first_ = choice;
    are_alike_ &= choice.is_same(first_);
    conditions_ = lappend(conditions_, condition);
    results_ = lappend(results_, choice.expression());
  }

  // The first also serves the rows that meet no condition, unless `otherwise` is given.
  AnalyzerChoice finish(const AnalyzerChoice* otherwise) const {
    if (conditions_ == NIL) return otherwise != nullptr ? *otherwise : AnalyzerChoice{};
    if (are_alike_ && (otherwise == nullptr || otherwise->is_same(first_))) return first_;
    return {.by_row = make_case(conditions_, results_,
                                (otherwise != nullptr ? *otherwise : first_).expression())};
  }

 private:
  List* conditions_ = NIL;
  List* results_ = NIL;
  AnalyzerChoice first_;
  bool are_alike_ = true;
};

AnalyzerChoice choose_version(const List* texts, Node* expression, const char* named) {
  for (const IndexedText* text : items_of<IndexedText>(texts)) {
    if (!equal(text->expression, expression)) continue;
    const char* options = pg_entry([&]() -> const char* {
      const std::optional<std::string> alike = named_as_in(named, text->options);
      return alike ? pg_call([&] { return pstrdup(alike->c_str()); }) : nullptr;
    });
    if (options != nullptr) return {.options = options};
  }
  return {.options = named};
}

AnalyzerChoice choose_among(const List* texts, Node* expression, PlannerGlobal* statement,
                            const char* named) {
  if (named != nullptr) return choose_version(texts, expression, named);
  Alternatives partial;
  List* earlier = NIL;
  Oid first = InvalidOid;
  AnalyzerChoice whole;
  for (const IndexedText* text : items_of<IndexedText>(texts)) {
    if (!equal(text->expression, expression)) continue;
    // Changing an index's precedence tells only that index.
    if (!OidIsValid(first)) first = text->index;
    if (text->index != first) {
      statement->relationOids =
          lappend_oid(lappend_oid(statement->relationOids, first), text->index);
    }
    if (!whole.is_none()) continue;
    const AnalyzerChoice choice = {.options = pstrdup(text->options)};
    if (text->predicate == nullptr) {
      whole = choice;
    } else if (earlier == NIL || !predicate_implied_by(list_make1(make_orclause(earlier)),
                                                       list_make1(text->predicate), false)) {
      earlier = lappend(earlier, text->predicate);
      partial.add(shifted(text->predicate, 0), choice);
    }
  }
  return partial.finish(whole.is_none() ? nullptr : &whole);
}

// tableoid = ANY (tables)
Node* is_in_any(const List* tables) {
  ArrayBuildState* oids = initArrayResult(OIDOID, CurrentMemoryContext, false);
  ListCell* cell;
  foreach (cell, tables) {
    accumArrayResult(oids, ObjectIdGetDatum(lfirst_oid(cell)), false, OIDOID, CurrentMemoryContext);
  }
  ScalarArrayOpExpr* test = makeNode(ScalarArrayOpExpr);
  test->opno = kOidEqualOperator;
  test->opfuncid = F_OIDEQ;
  test->useOr = true;
  test->args = list_make2(makeVar(1, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0),
                          make_constant(OIDARRAYOID, makeArrayResult(oids, CurrentMemoryContext)));
  test->location = -1;
  return reinterpret_cast<Node*>(test);
}

}  // namespace

Node* AnalyzerChoice::expression() const {
  if (by_row != nullptr) return by_row;
  return make_constant(TEXTOID,
                       pg_entry([&] { return utf8_to_datum(options != nullptr ? options : ""); }));
}

bool AnalyzerChoice::is_like(const AnalyzerChoice& other) const {
  if (by_row != nullptr || other.by_row != nullptr) return equal(by_row, other.by_row);
  const char* ours = options != nullptr ? options : "";
  const char* theirs = other.options != nullptr ? other.options : "";
  if (strcmp(ours, theirs) == 0) return true;
  return strcmp(ours, kUnknownOptions) != 0 && strcmp(theirs, kUnknownOptions) != 0 &&
         pg_entry(
             [&] { return AnalyzerSpec::parse(ours).analyzes_like(AnalyzerSpec::parse(theirs)); });
}

AnalyzerChoice table_analyzer(Oid table, bool with_children, Node* expression,
                              PlannerGlobal* statement, const char* named) {
  // An index's expressions are simplified. This may run a function, and so comes first.
  if (!IsA(expression, Var)) {
    if (!indexed_texts(table, with_children).has_expressions) return {};
    expression = strip_relabeling(eval_const_expressions(nullptr, expression));
  }
  const IndexedTexts& texts = indexed_texts(table, with_children);
  const AnalyzerChoice own = choose_among(texts.own, expression, statement, named);
  Alternatives partitions;
  for (const ChildTexts* alike : items_of<ChildTexts>(texts.children)) {
    const AnalyzerChoice choice = choose_among(alike->texts, expression, statement, named);
    const bool is_alone = list_length(texts.children) == 1 && !texts.has_rows;
    if (is_alone) return choice.is_none() ? own : choice;
    partitions.add(is_in_any(alike->tables), choice.is_none() ? own : choice);
  }
  return partitions.finish(texts.has_rows || texts.children == NIL ? &own : nullptr);
}

bool ranks_by_partition(Oid table, Node* expression) {
  if (!has_subclass(table)) return false;
  const IndexedTexts& texts = indexed_texts(table, true);
  List* all = texts.has_rows ? list_copy(texts.own) : NIL;
  for (auto* alike : items_of<ChildTexts>(texts.children)) all = list_concat(all, alike->texts);
  List* distinct = NIL;
  for (const IndexedText* text : items_of<IndexedText>(all)) {
    if (!equal(text->expression, expression)) continue;
    distinct = list_append_unique(distinct, makeString(pstrdup(text->options)));
  }
  return pg_entry([&] {
    std::vector<AnalyzerSpec> earlier;
    for (int i = 0; i < list_length(distinct); ++i) {
      const AnalyzerSpec ours = AnalyzerSpec::parse(strVal(list_nth(distinct, i)));
      for (const AnalyzerSpec& theirs : earlier) {
        if (ours.analyzes_like(theirs) && (ours.k1 != theirs.k1 || ours.b != theirs.b)) return true;
      }
      earlier.push_back(ours);
    }
    return false;
  });
}

List* inputs_of_column(const Var* column, Oid table) {
  Relation relation = relation_open(table, AccessShareLock);
  List* parts = NIL;
  for (int i = 0; i < RelationGetNumberOfAttributes(relation); ++i) {
    const Form_pg_attribute each = TupleDescAttr(RelationGetDescr(relation), i);
    if (column->varattno == InvalidAttrNumber && !each->attisdropped) {
      parts = lappend(parts, column_beside(column, each->attnum, each->atttypid, each->atttypmod,
                                           each->attcollation));
    } else if (column->varattno == each->attnum && WINNOW_IS_VIRTUAL(each)) {
      parts = list_make1(in_row_of(column, build_column_default(relation, each->attnum)));
    }
  }
  relation_close(relation, NoLock);
  return parts;
}

}  // namespace winnow
