subdir('aggregate')
subdir('collect')
subdir('filter')
subdir('score')
subdir('search')
subdir('table')

server_sources += files('hidden_rows.cpp')
