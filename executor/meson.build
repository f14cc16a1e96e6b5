subdir('aggregate')
subdir('collect')
subdir('filter')
subdir('group')
subdir('score')
subdir('search')
subdir('table')

server_sources += files('hidden_rows.cpp')
