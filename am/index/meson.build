portable_sources += files(
  'merge_policy.cpp',
  'page_digests.cpp',
  'partitions.cpp',
)

server_sources += files(
  'build.cpp',
  'build_job.cpp',
  'contents_cache.cpp',
  'doubtful_pages.cpp',
  'handler.cpp',
  'insert.cpp',
  'locks.cpp',
  'merge.cpp',
  'merge_worker.cpp',
  'old_snapshots.cpp',
  'options.cpp',
  'parallel_build.cpp',
  'pending_list.cpp',
  'range_builder.cpp',
  'reuse.cpp',
  'segment_list.cpp',
  'snapshot.cpp',
  'vacuum.cpp',
  'verify.cpp',
  'visibility.cpp',
)
