gtest = dependency('gtest', main: true, include_type: 'system')

# One program a folder, so that work on one layer links only its own tests.
unit_tests = {}

foreach name, sources : unit_tests
  test(name, executable(name + '_tests', sources, dependencies: [portable, gtest]),
    protocol: 'gtest', timeout: 600)
endforeach
