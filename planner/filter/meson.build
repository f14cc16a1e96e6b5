server_sources += files(
  'filter_state.cpp',
  'filter_template.cpp',
  'filter_text.cpp',
  'leaf_matcher.cpp',
  'pushdown.cpp',
  'usable_index.cpp',
)
