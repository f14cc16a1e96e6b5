server_sources += files(
  'filtering_joins.cpp',
  'grouped_join.cpp',
  'guessed_rows.cpp',
  'join_paths.cpp',
  'join_split.cpp',
  'key_translation.cpp',
  'paths.cpp',
  'request.cpp',
  'row_set_path.cpp',
  'translation.cpp',
  'window_paths.cpp',
)
