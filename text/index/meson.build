portable_sources += files(
  'block_cursor.cpp',
  'dictionary.cpp',
  'impacts_builder.cpp',
  'inverter.cpp',
  'packed_positions.cpp',
  'paged_array.cpp',
  'posting_writer.cpp',
  'run.cpp',
  'skip_list.cpp',
  'term_field.cpp',
  'term_field_writer.cpp',
  'term_table.cpp',
  'term_union.cpp',
  'tiny_list.cpp',
  'word_cache.cpp',
)

kernel_sources += files('kernels.cpp')
