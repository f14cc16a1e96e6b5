server_sources += files(
  'rewrite.cpp',
)
