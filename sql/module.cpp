// What happens when a backend loads the library.
#include "am/index/handler.hpp"
#include "am/pg/boundary.hpp"
#include "am/table/routine.hpp"
#include "executor/hidden_rows.hpp"
#include "planner/binding/late_arrays.hpp"
#include "planner/binding/statement.hpp"
#include "planner/cost/scan_cost.hpp"
#include "planner/hooks.hpp"
#include "planner/rewrites.hpp"
#include "planner/table/paths.hpp"
#include "sql/simd_setting.hpp"
#include "text/query/search_memory.hpp"

extern "C" {
#include "miscadmin.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;
PGDLLEXPORT void _PG_init(void);  // NOLINT: PostgreSQL fixes the name and, on 16+, declares it
}

void _PG_init(void) {
  winnow::install_interrupt_checks();
  winnow::set_search_memory([] { return static_cast<size_t>(work_mem) * 1024; });
  winnow::register_simd_setting();
  winnow::register_access_method();
  winnow::register_columnar_tables();
  winnow::register_hidden_row_guard();
  winnow::register_rewrites();
  winnow::register_binding();
  winnow::register_late_binding();
  winnow::register_index_costs();
  winnow::register_columnar_paths();
  winnow::register_planner_hooks();

  MarkGUCPrefixReserved("winnow");
}
