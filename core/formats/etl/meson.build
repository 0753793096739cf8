formats += 'etl'
core_sources += files(
  'census.c', 'commits.c', 'hard-faults.c', 'heaps.c', 'history.c', 'images.c', 'log-file.c',
  'merge.c', 'pool.c', 'pool-tags.c', 'raw-stacks.c', 'reader.c', 'record.c', 'resident.c',
  'scan.c', 'scanner.c', 'stack-join.c', 'system.c', 'xpress.c', 'zip.c',
)
