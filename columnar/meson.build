portable_sources += files(
  'interrupts.cpp',
  'page.cpp',
)
