gtest = dependency('gtest', main: true, include_type: 'system')

# One program a folder, so that work on one layer links only its own tests.
unit_tests = {}
unit_tests += {'index': files('index/merge_policy_test.cpp')}
unit_tests += {'language': files(
  'language/analysis_test.cpp',
  'language/dictionary_test.cpp',
  'language/near_test.cpp',
  'language/query_test.cpp',
)}
unit_tests += {'segment': files(
  'segment/key_set_test.cpp',
  'segment/posting_test.cpp',
  'segment/segment_test.cpp',
  'segment/word_cache_test.cpp',
)}
unit_tests += {'table': files('table/cache_test.cpp', 'table/group_test.cpp')}
unit_tests += {'columnar': files(
  'columnar/column_test.cpp',
  'columnar/doc_set_test.cpp',
  'columnar/kernels_test.cpp',
  'columnar/page_directory_test.cpp',
  'columnar/tally_test.cpp',
)}

foreach name, sources : unit_tests
  test(name, executable(name + '_tests', sources, dependencies: [portable, gtest]),
    protocol: 'gtest', timeout: 600)
endforeach

test('kernels share no function', find_program('columnar/kernel_symbols.sh'),
  args: portable_libraries)
