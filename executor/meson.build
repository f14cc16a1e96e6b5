subdir('aggregate')
subdir('filter')
subdir('score')
subdir('search')

server_sources += files('hidden_rows.cpp')
