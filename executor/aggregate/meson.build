server_sources += files(
  'aggregate_scan.cpp',
  'facet_leaders.cpp',
  'facet_state.cpp',
  'partial_states.cpp',
  'pass_rows.cpp',
  'passes.cpp',
  'scan_node.cpp',
  'segment_values.cpp',
  'tally_collector.cpp',
  'weights_node.cpp',
  'window_node.cpp',
)
