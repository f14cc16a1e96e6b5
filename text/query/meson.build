portable_sources += files(
  'analyzed_text.cpp',
  'expansion.cpp',
  'levenshtein.cpp',
  'matcher.cpp',
  'phrase.cpp',
  'regex.cpp',
  'regex_parser.cpp',
)
