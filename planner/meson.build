subdir('binding')
subdir('filter')
subdir('cost')
subdir('aggregate')
subdir('score')
subdir('search')
subdir('snippet')
subdir('table')

server_sources += files(
  'hooks.cpp',
)
