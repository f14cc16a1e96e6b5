server_sources += files(
  'column_statistics.cpp',
  'explanation.cpp',
  'row_score.cpp',
  'row_set.cpp',
  'row_set_scan.cpp',
  'score_call.cpp',
  'score_query.cpp',
  'statistics_sources.cpp',
  'tid_set.cpp',
)
