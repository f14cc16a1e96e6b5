server_sources += files(
  'conditionals.cpp',
  'leaf_matcher.cpp',
  'pushdown.cpp',
  'subquery_list.cpp',
  'usable_index.cpp',
)
