server_sources += files('group_node.cpp', 'places.cpp')
