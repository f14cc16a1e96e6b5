project('pg_winnow', 'cpp',
  version: '0.2.0',
  license: 'PostgreSQL',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=2',
    'b_ndebug=true'])

cpp = meson.get_compiler('cpp')

# Without contraction a score has the same bits on every instruction set and in every plan.
add_project_arguments('-ffp-contract=off', '-fno-math-errno', '-fvisibility=hidden',
  '-fvisibility-inlines-hidden', '-Wno-missing-field-initializers', language: 'cpp')

add_project_arguments('-include', 'columnar/no_postgres.hpp', language: 'cpp')

root = include_directories('.')
icu = [dependency('icu-uc', include_type: 'system'), dependency('icu-i18n', include_type: 'system')]
xsimd = dependency('xsimd', include_type: 'system')
zstd = dependency('libzstd', include_type: 'system')

pg_config = find_program(get_option('pg_config'))
pg = {}
foreach item : ['bindir', 'includedir-server', 'pkglibdir', 'sharedir']
  pg += {item: run_command(pg_config, '--' + item, check: true).stdout().strip()}
endforeach
postgres = declare_dependency(
  compile_args: ['-isystem', pg['includedir-server'], '-DWINNOW_USES_POSTGRES',
    '-fno-strict-aliasing', '-fwrapv'])

# The portable code does not depend on `postgres`, so including one of its headers is an error.
portable_sources = []
kernel_sources = []
portable_libraries = []
server_sources = []
install_script_parts = []

subdir('columnar')
subdir('text')
subdir('am')
subdir('executor')
subdir('planner')
subdir('sql')
subdir('contrib/compat')

# A kernel must inline all that it calls, and Clang's `flatten` reaches only one level down.
inline_deeply = cpp.get_id() == 'clang' ? ['-mllvm', '-inline-threshold=10000'] : []

foreach set : instruction_sets
  portable_libraries += static_library('winnow_' + set['name'], kernel_sources,
    cpp_args: ['-DWINNOW_SET=' + set['name'], set['flags'], inline_deeply],
    override_options: ['optimization=3'],
    include_directories: root, dependencies: xsimd)
endforeach

portable = declare_dependency(
  include_directories: root,
  dependencies: [icu, zstd],
  link_with: static_library('winnow_portable', portable_sources,
    include_directories: root, dependencies: [icu, zstd], link_whole: portable_libraries))

# PostgreSQL loads every library into one namespace. Hidden visibility does not cover the standard
# library's templates, and a name that is exported may be bound to another library's definition.
shared_module('pg_winnow', server_sources,
  name_prefix: '',
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'sql/exports.map',
    '-Wl,-Bsymbolic'],
  link_depends: 'sql/exports.map',
  dependencies: [portable, postgres],
  install: true,
  install_dir: pg['pkglibdir'])

if get_option('unit_tests')
  subdir('tests/unit')
endif
if get_option('fuzzers')
  subdir('tests/fuzz')
endif
if get_option('microbenchmarks')
  subdir('contrib/microbench')
endif
