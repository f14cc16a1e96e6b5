subdir('binding')
subdir('filter')
subdir('cost')
subdir('aggregate')

server_sources += files(
)
