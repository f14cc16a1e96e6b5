subdir('analysis')
subdir('query')
subdir('index')
subdir('search')
