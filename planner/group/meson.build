server_sources += files(
  'family.cpp',
  'family_hits.cpp',
  'group_path.cpp',
  'grouping.cpp',
  'late_outputs.cpp',
  'late_pathkeys.cpp',
  'paths.cpp',
  'reader.cpp',
  'row_groups.cpp',
  'scan_limit.cpp',
  'stream_order.cpp',
  'union_types.cpp',
)
