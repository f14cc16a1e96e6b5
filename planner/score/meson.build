server_sources += files(
  'bound_score.cpp',
  'call_scope.cpp',
  'conditions.cpp',
  'join_tree.cpp',
  'lent_calls.cpp',
  'level_notes.cpp',
  'rewrite.cpp',
)
