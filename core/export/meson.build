core_sources += files(
  'flat.c', 'line-text.c', 'outline-text.c', 'paths.c', 'pprof.c', 'sink.c', 'text.c',
  'text-table.c', 'tree-report.c',
)
