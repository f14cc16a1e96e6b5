server_sources += files(
  'columnar_scan.cpp',
  'zone_filter.cpp',
)
