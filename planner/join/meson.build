server_sources += files(
  'join_search.cpp',
  'key_joins.cpp',
  'keyed_scans.cpp',
  'optional_keys.cpp',
)
