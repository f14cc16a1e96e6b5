#include "planner/cost/search_selectivity.hpp"

#include <algorithm>

#include "am/index/snapshot.hpp"
#include "planner/filter/leaf_matcher.hpp"

extern "C" {
#include "access/genam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

// For words that are not known yet. It is on the low side so that a prepared statement tends to
// its generic plan: the same scan suits rare and common words, and planning costs as much as a
// short search.
constexpr Selectivity kUnknownSearch = 0.001;

// Each segment costs a dictionary lookup for each word.
constexpr size_t kSampledSegments = 3;

// Nothing for an empty index.
std::optional<Selectivity> share_of_docs(Relation index, const Filter& filter) {
  const IndexSnapshot snapshot(index);
  std::vector<const Segment*> sample;
  for (const Segment& segment : snapshot.segments()) sample.push_back(&segment);
  if (sample.empty()) return std::nullopt;

  std::sort(sample.begin(), sample.end(), [](const Segment* left, const Segment* right) {
    return left->doc_count() > right->doc_count();
  });
  sample.resize(std::min(sample.size(), kSampledSegments));

  double docs = 0;
  double matches = 0;
  for (const Segment* segment : sample) {
    docs += segment->doc_count();
    matches += estimate_matching_docs(*segment, filter);
  }
  return std::clamp(std::max(matches, 0.5) / docs, 0.0, 1.0);
}

std::optional<Selectivity> ask_index(PlannerInfo* root, const UsableIndex& index, Expr* search) {
  const std::optional<MatchedLeaf> match = pg_call(
      [&] { return LeafMatcher(root, index).match_condition(reinterpret_cast<Node*>(search)); });
  if (!match) return std::nullopt;

  const Const* query = castNode(Const, match->value);
  ConditionTranslator translator(*index.columns);
  const Filter filter =
      translator.translate(match->leaf.condition({query->constvalue, false}), Wanted{});

  Relation relation = pg_call([&] { return index_open(index.info->indexoid, NoLock); });
  const std::optional<Selectivity> share = share_of_docs(relation, filter);
  pg_call([&] { index_close(relation, NoLock); });
  return share;
}

// The one relation whose columns are searched, or null.
RelOptInfo* searched_relation(PlannerInfo* root, Node* columns) {
  int relation = 0;
  if (!bms_get_singleton_member(pull_varnos(root, columns), &relation)) return nullptr;
  return relation < root->simple_rel_array_size ? root->simple_rel_array[relation] : nullptr;
}

}  // namespace

Selectivity search_selectivity(PlannerInfo* root, Oid op, List* arguments) {
  // An index is read only under a snapshot, which keeps its pages from being reused.
  if (root == nullptr || list_length(arguments) != 2 || !ActiveSnapshotSet()) return kUnknownSearch;
  auto* columns = static_cast<Node*>(linitial(arguments));
  Node* query = pg_call(
      [&] { return estimate_expression_value(root, static_cast<Node*>(lsecond(arguments))); });
  if (!IsA(query, Const)) return kUnknownSearch;
  if (castNode(Const, query)->constisnull) return 0;

  RelOptInfo* rel = pg_call([&] { return searched_relation(root, columns); });
  if (rel == nullptr) return kUnknownSearch;
  Expr* search = pg_call([&] {
    return make_opclause(op, BOOLOID, false, reinterpret_cast<Expr*>(columns),
                         reinterpret_cast<Expr*>(query), InvalidOid, InvalidOid);
  });
  for (const UsableIndex& index : usable_indexes(rel)) {
    if (const std::optional<Selectivity> share = ask_index(root, index, search)) return *share;
  }
  return kUnknownSearch;
}

}  // namespace winnow
