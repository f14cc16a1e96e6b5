server_sources += files(
  'columnar_scan.cpp',
  'paths.cpp',
  'zone_filter.cpp',
)
