server_sources += files('visible_column.cpp')
