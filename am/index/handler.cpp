#include "am/index/handler.hpp"

#include "am/analysis/text_options.hpp"
#include "am/index/build.hpp"
#include "am/index/ddl.hpp"
#include "am/index/insert.hpp"
#include "am/index/merge_worker.hpp"
#include "am/index/options.hpp"
#include "am/index/vacuum.hpp"
#include "am/scan/index_scan.hpp"
#include "am/storage/pause_point.hpp"
#include "am/values/operator_class.hpp"
#include "am/visibility/segment_visibility.hpp"

extern "C" {
#include "commands/vacuum.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {
amcostestimate_function cost_estimator = nullptr;
}

bool is_winnow_index(Relation relation) {
  return relation->rd_rel->relkind == RELKIND_INDEX && relation->rd_indam->ambuild == build_index;
}

bool is_winnow_method(Oid access_method) {
  const IndexAmRoutine* routine = GetIndexAmRoutineByAmId(access_method, true);
  return routine != nullptr && routine->ambuild == build_index;
}

IndexAmRoutine* make_index_routine() {
  IndexAmRoutine* routine = makeNode(IndexAmRoutine);
  routine->amstrategies = kStrategyCount;
  routine->amsupport = kAnalyzerProcedure;
  routine->amoptsprocnum = kOptionsProcedure;
  routine->amcanmulticol = true;
  routine->amoptionalkey = true;
  routine->amsearcharray = true;
  routine->amsearchnulls = true;
  routine->amusemaintenanceworkmem = true;
  routine->amparallelvacuumoptions = VACUUM_OPTION_PARALLEL_BULKDEL;

  routine->ambuild = build_index;
  routine->ambuildempty = build_empty_index;
  routine->ambuildphasename = build_phase_name;
  routine->aminsert = insert_row;
  routine->ambulkdelete = delete_dead_docs;
  routine->amvacuumcleanup = finish_vacuum;
  routine->amcostestimate = cost_estimator;
  routine->amoptions = parse_index_options;
  routine->amvalidate = validate_operator_class;
  routine->ambeginscan = begin_index_scan;
  routine->amrescan = restart_index_scan;
  routine->amgettuple = next_index_tuple;
  routine->amgetbitmap = fill_index_bitmap;
  routine->amendscan = end_index_scan;
  return routine;
}

void set_cost_estimator(amcostestimate_function estimator) { cost_estimator = estimator; }

void register_access_method() {
  register_index_options();
  register_index_ddl();
  register_merge_worker();
  register_pause_points();
  register_visibility_cache();
}

}  // namespace winnow
