server_sources += files(
  'codec.cpp',
  'datum.cpp',
  'filter_algebra.cpp',
  'integer_comparison.cpp',
  'jsonb_terms.cpp',
  'keyword_comparison.cpp',
  'numeric_key.cpp',
  'operator_class.cpp',
)
