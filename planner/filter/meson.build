server_sources += files(
  'conditionals.cpp',
  'known_analyzers.cpp',
  'leaf_matcher.cpp',
  'pushdown.cpp',
  'subquery_list.cpp',
  'usable_index.cpp',
)
