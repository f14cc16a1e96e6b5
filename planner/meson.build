subdir('binding')
subdir('filter')
subdir('cost')
subdir('aggregate')
subdir('score')
subdir('search')
subdir('shard')
subdir('snippet')
subdir('table')

server_sources += files(
  'hooks.cpp',
  'late_binding.cpp',
  'support.cpp',
)
