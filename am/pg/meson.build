server_sources += files(
  'boundary.cpp',
)
