# Each of these is an extension of its own, whose functions are in pg_winnow's library.
server_sources += files(
  'paradedb/access_method.cpp',
  'paradedb/tokenizer.cpp',
  'textsearch/access_method.cpp',
  'textsearch/distance.cpp',
  'textsearch/query.cpp',
)

foreach name : ['paradedb', 'textsearch']
  install_data(name / 'install.sql',
    rename: 'pg_winnow_@0@--@1@.sql'.format(name, meson.project_version()),
    install_dir: pg['sharedir'] / 'extension')
  install_data(name / 'pg_winnow_@0@--0.1.0--0.2.0.sql'.format(name),
    install_dir: pg['sharedir'] / 'extension')
  configure_file(input: name / 'control.in', output: 'pg_winnow_@0@.control'.format(name),
    configuration: {'VERSION': meson.project_version()},
    install_dir: pg['sharedir'] / 'extension')
endforeach
