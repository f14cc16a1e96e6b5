subdir('binding')
subdir('filter')
subdir('cost')

server_sources += files(
)
