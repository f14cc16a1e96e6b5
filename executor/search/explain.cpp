#include "executor/search/explain.hpp"

#include <algorithm>

#include "am/pg/explain.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/node_rewrite.hpp"
#include "executor/hidden_rows.hpp"

extern "C" {
#include "catalog/pg_collation.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
}

namespace winnow {
namespace {

// The rest is plain C.
char* describe_field(const SearchScan& scan, FieldId field) {
  return TextDatumGetCString(DirectFunctionCall3(pg_get_indexdef_ext,
                                                 ObjectIdGetDatum(RelationGetRelid(scan.index())),
                                                 Int32GetDatum(field + 1), BoolGetDatum(true)));
}

char* describe_key(const SearchScan& scan, const SortKey& key, const char* expression) {
  StringInfoData out;
  initStringInfo(&out);
  if (key.kind == SortKey::Kind::Field) {
    appendStringInfoString(&out, describe_field(scan, key.field));
    if (OidIsValid(key.collation) && key.collation != DEFAULT_COLLATION_OID) {
      appendStringInfo(&out, " COLLATE %s", quote_identifier(get_collation_name(key.collation)));
    }
  } else {
    appendStringInfoString(&out, key.kind == SortKey::Kind::Score ? "winnow.score" : expression);
  }
  if (key.descending) appendStringInfoString(&out, " DESC");
  if (key.nulls_first != key.descending) {
    appendStringInfoString(&out, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
  }
  return out.data;
}

// The planner puts these around the inputs of a key that the scan supplies.
Node* without_idle_casts(Node* key) {
  return rewrite_nodes(key, [](Node* node) -> Node* {
    if (!IsA(node, RelabelType)) return nullptr;
    Node* input = as_node(castNode(RelabelType, node)->arg);
    const bool is_idle =
        exprType(input) == exprType(node) && exprCollation(input) == exprCollation(node);
    return is_idle ? input : nullptr;
  });
}

void explain_order(const SearchScan& scan, Plan* plan, List* ancestors, ExplainState* output) {
  List* context = set_deparse_context_plan(output->deparse_cxt, plan, ancestors);
  List* keys = NIL;
  int expressions = 0;
  for (size_t i = 0; i < scan.ordering().size(); ++i) {
    const SortKey& key = scan.ordering()[i];
    const char* expression = nullptr;
    if (key.kind == SortKey::Kind::Expression) {
      Node* node = as_node(list_nth(scan.plan().key_expressions, expressions++));
      expression = deparse_expression(without_idle_casts(node), context, output->verbose, false);
    }
    keys = lappend(keys, describe_key(scan, key, expression));
  }
  if (keys != NIL) ExplainPropertyList("Order By", keys, output);

  List* groups = NIL;
  for (const FieldId field : scan.plan().group_fields) {
    groups = lappend(groups, describe_field(scan, field));
  }
  if (groups != NIL) ExplainPropertyList("Best Of Each", groups, output);
}

void explain_work(const SearchScan& scan, ExplainState* output) {
  const auto count = [&](const char* label, uint64_t value) {
    ExplainPropertyUInteger(label, nullptr, value, output);
  };
  const SearchCounters& counters = scan.counters();
  const PostingCounters& postings = scan.postings();
  count("Segments Searched", counters.segments_searched);
  count("Segments Skipped", counters.segments_skipped);
  if (counters.segments_cached > 0 || output->format != EXPLAIN_FORMAT_TEXT) {
    count("Segments Already Matched", counters.segments_cached);
  }
  count("Blocks Decoded", postings.blocks_decoded);
  count("Blocks Skipped",
        postings.blocks_opened - std::min(postings.blocks_decoded, postings.blocks_opened));
  count("Heap Fetches", scan.table_fetches());
  if (!scan.plan().keys.empty()) {
    count("Batches", counters.batches);
    if (counters.full_sorts > 0 || output->format != EXPLAIN_FORMAT_TEXT) {
      count("Full Sorts", counters.full_sorts);
    }
  }
}

}  // namespace

void explain_search_scan(const SearchScan& scan, const PlanState* node, List* ancestors,
                         ExplainState* output) {
  const char* condition = scan.filter().describe(ancestors, output);
  pg_call([&] {
    ExplainPropertyText("Index", RelationGetRelationName(scan.index()), output);
    if (condition != nullptr) ExplainPropertyText("Index Cond", condition, output);
    explain_order(scan, node->plan, ancestors, output);
    if (scan.plan().stop != SearchPlan::Stop::Never)
      ExplainPropertyText("Stops", "at the limit", output);
    if (scan.plan().score_calls != NIL) {
      ExplainPropertyText("Scores", scan.scored_rows() ? "from the rows" : "from the index",
                          output);
    }
    const bool has_run = node->instrument != nullptr && node->instrument->nloops > 0;
    if (explains_counters(node, output) && (has_run || output->format != EXPLAIN_FORMAT_TEXT)) {
      explain_work(scan, output);
    }
  });
}

}  // namespace winnow
