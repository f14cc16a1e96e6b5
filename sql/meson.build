server_sources += files(
  'access_method.cpp',
  'columnar_table.cpp',
  'compound_queries.cpp',
  'facet.cpp',
  'module.cpp',
  'queries.cpp',
  'score.cpp',
  'search_operators.cpp',
  'selectivity.cpp',
  'simd_setting.cpp',
  'snippet.cpp',
  'suggest.cpp',
)

# The install script is these parts, in this order.
install_script_parts += files(
  'install/schema.sql',
  'install/access_method.sql',
  'install/queries.sql',
  'install/search.sql',
  'install/operator_classes.sql',
  'install/facet.sql',
  'install/score.sql',
  'install/snippet.sql',
  'install/suggest.sql',
  'install/columnar_table.sql',
)

custom_target('install_script',
  input: install_script_parts,
  output: 'pg_winnow--@0@.sql'.format(meson.project_version()),
  command: ['cat', '@INPUT@'],
  capture: true,
  install: true,
  install_dir: pg['sharedir'] / 'extension')

# Each leads from one released version to the next: upgrade/pg_winnow--OLD--NEW.sql.
upgrade_scripts = files('upgrade/pg_winnow--0.1.0--0.2.0.sql')
install_data(upgrade_scripts, install_dir: pg['sharedir'] / 'extension')

configure_file(input: 'pg_winnow.control.in', output: 'pg_winnow.control',
  configuration: {'VERSION': meson.project_version()},
  install_dir: pg['sharedir'] / 'extension')
