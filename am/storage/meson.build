server_sources += files(
  'block.cpp',
  'metapage.cpp',
  'page_pool.cpp',
  'pause_point.cpp',
  'recent_buffers.cpp',
  'space_map.cpp',
  'spare_bytes.cpp',
  'stored_file.cpp',
  'temporary_file.cpp',
)
