server_sources += files(
  'index_scan.cpp',
  'match_stream.cpp',
  'scan_keys.cpp',
)
