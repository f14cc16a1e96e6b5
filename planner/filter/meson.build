server_sources += files(
  'conditionals.cpp',
  'filter_state.cpp',
  'filter_template.cpp',
  'filter_text.cpp',
  'leaf_matcher.cpp',
  'pushdown.cpp',
  'subquery_list.cpp',
  'usable_index.cpp',
)
