#include "planner/cost/index_share.hpp"

#include <algorithm>

#include "am/index/snapshot.hpp"
#include "am/index/standby_retries.hpp"

extern "C" {
#include "access/genam.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

std::optional<Selectivity> sample_segments(Relation index, const Filter& filter,
                                           size_t max_segments) {
  const IndexSnapshot snapshot(index, nullptr);
  std::vector<const Segment*> sample;
  for (const Segment& segment : snapshot.segments()) sample.push_back(&segment);
  if (sample.empty()) return std::nullopt;

  std::sort(sample.begin(), sample.end(), [](const Segment* left, const Segment* right) {
    return left->doc_count() > right->doc_count();
  });
  sample.resize(std::min(sample.size(), max_segments));

  double docs = 0;
  double matches = 0;
  for (const Segment* segment : sample) {
    docs += estimate_matching_docs(*segment, Filter{});
    matches += estimate_matching_docs(*segment, filter);
  }
  if (docs == 0) return std::nullopt;
  return std::clamp(std::max(matches, 0.5) / docs, 0.0, 1.0);
}

}  // namespace

std::optional<Selectivity> share_of_docs(const UsableIndex& index, const Filter& filter,
                                         size_t max_segments) {
  // An index is read only under a snapshot, which keeps its pages from being reused.
  if (!ActiveSnapshotSet()) return std::nullopt;
  Relation relation = pg_call([&] { return index_open(index.info->indexoid, NoLock); });
  std::optional<Selectivity> share;
  StandbyRetries().repeat([&] { share = sample_segments(relation, filter, max_segments); });
  pg_call([&] { index_close(relation, NoLock); });
  return share;
}

}  // namespace winnow
