portable_sources += files(
  'bit_packing.cpp',
  'bounds.cpp',
  'buckets.cpp',
  'column.cpp',
  'column_filter.cpp',
  'column_top.cpp',
  'column_writer.cpp',
  'dense_counts.cpp',
  'doc_bitmap.cpp',
  'doc_set.cpp',
  'doc_set_algebra.cpp',
  'group_table.cpp',
  'integer_set.cpp',
  'interrupts.cpp',
  'page.cpp',
  'page_directory.cpp',
  'roaring_format.cpp',
  'simd/instruction_set.cpp',
  'tally.cpp',
  'unit_stream.cpp',
  'window_set.cpp',
  'zone.cpp',
)

kernel_sources += files(
  'simd/bitset_kernels.cpp',
  'simd/packing_kernels.cpp',
)

# The kernel sources are built for each of these. simd/instruction_set.hpp has the same list, with
# the test of whether a processor supports each. WINNOW_ARCH is xsimd's name.
instruction_sets = [{'name': 'scalar', 'flags': []}]
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += [
    {'name': 'sse4', 'flags': ['-DWINNOW_ARCH=sse4_2', '-msse4.2', '-mpopcnt']},
    {'name': 'avx2', 'flags': ['-DWINNOW_ARCH=avx2', '-mavx2', '-mbmi', '-mbmi2', '-mpopcnt']},
  ]
elif host_machine.cpu_family() == 'aarch64'
  instruction_sets += [{'name': 'neon', 'flags': ['-DWINNOW_ARCH=neon64']}]
endif
