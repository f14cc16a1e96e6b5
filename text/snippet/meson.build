portable_sources += files(
  'highlighter.cpp',
  'passage.cpp',
)
