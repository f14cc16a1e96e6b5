#include "executor/search/score_floor.hpp"

#include <map>

#include "am/pg/context_local.hpp"

namespace winnow {

ScoreFloor& ScoreFloor::of(EState* executor, int id, uint64_t rows) {
  auto& floors = context_local<std::map<int, ScoreFloor>>(executor->es_query_cxt);
  return floors.try_emplace(id, rows).first->second;
}

void ScoreFloor::add(const Hit& hit) {
  best_.push(hit.score);
  if (best_.size() > rows_) best_.pop();
}

}  // namespace winnow
