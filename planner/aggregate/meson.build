server_sources += files(
  'guessed_rows.cpp',
  'key_translation.cpp',
  'paths.cpp',
  'request.cpp',
  'row_set_path.cpp',
  'translation.cpp',
  'window_paths.cpp',
)
