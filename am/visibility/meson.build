server_sources += files(
  'dead_segments.cpp',
  'heap_pages.cpp',
  'not_all_visible_pages.cpp',
  'saved_snapshot.cpp',
  'segment_visibility.cpp',
  'visible_docs.cpp',
  'window_visibility.cpp',
)
