server_sources += files(
  'filter_state.cpp',
  'filter_template.cpp',
  'filter_text.cpp',
  'subquery_array.cpp',
)
