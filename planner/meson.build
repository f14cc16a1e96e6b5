subdir('binding')
subdir('filter')
subdir('cost')
subdir('aggregate')
subdir('search')
subdir('join')
subdir('group')
subdir('shard')
subdir('table')

server_sources += files(
  'hooks.cpp',
  'primary_key.cpp',
  'rewrites.cpp',
)
