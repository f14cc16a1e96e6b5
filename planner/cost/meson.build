server_sources += files(
  'filter_selectivity.cpp',
  'index_share.cpp',
  'replan.cpp',
  'scan_cost.cpp',
  'search_selectivity.cpp',
  'statistics_access.cpp',
)
