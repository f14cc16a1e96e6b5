server_sources += files(
  'analyzer_cache.cpp',
  'bound_query.cpp',
  'dictionaries.cpp',
  'drift.cpp',
  'query_datum.cpp',
  'query_source.cpp',
  'row_search.cpp',
  'search_catalog.cpp',
  'snowball.cpp',
  'text_datum.cpp',
  'text_options.cpp',
)
