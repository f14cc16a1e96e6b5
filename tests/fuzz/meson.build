# NAME_fuzzer.cpp is a libFuzzer target. It starts from the inputs in seeds/NAME, if there are any.
fuzzers = [
  'analyzer',
  'group',
  'query',
  'segment',
]

foreach name : fuzzers
  executable(name + '_fuzzer', name + '_fuzzer.cpp',
    dependencies: portable, link_args: '-fsanitize=fuzzer')
endforeach
