server_sources += files(
  'column_statistics.cpp',
  'row_score.cpp',
  'score_call.cpp',
  'score_query.cpp',
  'statistics_sources.cpp',
)
