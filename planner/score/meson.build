server_sources += files(
  'bound_score.cpp',
  'call_scope.cpp',
  'column_statistics.cpp',
  'conditions.cpp',
  'join_tree.cpp',
  'lent_calls.cpp',
  'level_notes.cpp',
  'rewrite.cpp',
  'row_score.cpp',
  'score_call.cpp',
  'score_query.cpp',
  'statistics_sources.cpp',
)
