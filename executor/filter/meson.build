server_sources += files(
  'filter_state.cpp',
  'filter_template.cpp',
  'filter_text.cpp',
  'optional_keys.cpp',
  'subplan_keys.cpp',
)
