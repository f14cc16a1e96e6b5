server_sources += files(
  'codec.cpp',
  'condition.cpp',
  'conversion.cpp',
  'datum.cpp',
  'filter_algebra.cpp',
  'index_columns.cpp',
  'integer_comparison.cpp',
  'jsonb_terms.cpp',
  'keyword_comparison.cpp',
  'numeric_key.cpp',
  'operator_class.cpp',
  'row_encoder.cpp',
)
