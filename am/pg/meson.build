server_sources += files(
  'boundary.cpp',
  'citus_catalog.cpp',
  'expressions.cpp',
  'subquery.cpp',
)
