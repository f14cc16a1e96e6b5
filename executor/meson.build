subdir('aggregate')
subdir('filter')
subdir('score')
subdir('search')
