server_sources += files(
  'boundary.cpp',
  'citus_catalog.cpp',
  'data_errors.cpp',
  'expressions.cpp',
  'subquery.cpp',
)
