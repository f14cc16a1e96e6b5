executable('microbenchmarks', 'kernels.cpp', 'key_search.cpp', 'main.cpp',
  dependencies: [portable, dependency('benchmark', include_type: 'system')])
