core_sources += files(
  'flat.c', 'outline-text.c', 'paths.c', 'pprof.c', 'sink.c', 'text.c', 'tree-report.c',
)
