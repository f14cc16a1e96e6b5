portable_sources += files(
  'best_of_scorer.cpp',
  'block_max_wand.cpp',
  'bm25.cpp',
  'bound_sieve.cpp',
  'clauses.cpp',
  'exhaustive.cpp',
  'expansion_scorer.cpp',
  'expansion_walk.cpp',
  'max_score.cpp',
  'phrase_cursor.cpp',
  'phrase_scorer.cpp',
  'query_docs.cpp',
  'query_scorer.cpp',
  'row_scorer.cpp',
  'scorer.cpp',
  'term_at_a_time.cpp',
  'term_scorer.cpp',
  'weighted_query.cpp',
)

kernel_sources += files('kernels.cpp')
