server_sources += files(
  'floor_sharing.cpp',
  'formulas.cpp',
  'joined_words.cpp',
  'late_columns.cpp',
  'lookups.cpp',
  'partition_order.cpp',
  'path_order.cpp',
  'paths.cpp',
  'plan.cpp',
  'row_goal.cpp',
  'supplied_scores.cpp',
)
