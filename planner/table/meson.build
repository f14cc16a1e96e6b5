server_sources += files('paths.cpp')
