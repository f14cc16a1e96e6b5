server_sources += files(
  'scan_cost.cpp',
  'search_selectivity.cpp',
)
