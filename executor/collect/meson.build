server_sources += files(
  'match_cache.cpp',
  'segment_walk.cpp',
)
