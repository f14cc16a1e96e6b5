subdir('binding')
subdir('filter')
subdir('cost')
subdir('aggregate')
subdir('score')
subdir('search')

server_sources += files(
  'hooks.cpp',
)
