portable_sources += files(
  'spellings.cpp',
  'suggester.cpp',
  'term_contest.cpp',
)
