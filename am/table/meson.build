portable_sources += files(
  'frame_codec.cpp',
  'group_builder.cpp',
  'group_reader.cpp',
)

server_sources += files(
  'census.cpp',
  'chunk_removal.cpp',
  'column_widths.cpp',
  'group_cache.cpp',
  'group_store.cpp',
  'group_writer.cpp',
  'index_build.cpp',
  'inspection.cpp',
  'load.cpp',
  'logged_change.cpp',
  'logged_insert.cpp',
  'modify.cpp',
  'packed_row.cpp',
  'packing.cpp',
  'rewrite.cpp',
  'routine.cpp',
  'sample.cpp',
  'slot.cpp',
  'vacuum.cpp',
)
