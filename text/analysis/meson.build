portable_sources += files(
  'analyzer.cpp',
  'analyzer_spec.cpp',
  'folding.cpp',
  'literals.cpp',
  'tokenizer.cpp',
  'word_breaker.cpp',
  'word_forms.cpp',
)
