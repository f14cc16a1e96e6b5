portable_sources += files(
  'builder.cpp',
  'doc_map.cpp',
  'filter.cpp',
  'merger.cpp',
  'ranking.cpp',
  'row.cpp',
  'segment.cpp',
)
