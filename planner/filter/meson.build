server_sources += files(
  'conditionals.cpp',
  'key_subplans.cpp',
  'known_analyzers.cpp',
  'leaf_matcher.cpp',
  'pushdown.cpp',
  'usable_index.cpp',
)
