portable_sources += files(
  'analyzer.cpp',
  'analyzer_spec.cpp',
  'beginnings.cpp',
  'characters.cpp',
  'folding.cpp',
  'literals.cpp',
  'string_list.cpp',
  'term_maker.cpp',
  'tokenizer.cpp',
  'word_breaker.cpp',
  'word_forms.cpp',
  'word_scanner.cpp',
)
