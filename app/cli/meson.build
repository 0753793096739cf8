cli_sources = files(
  'cli.c', 'diff.c', 'export.c', 'findings.c', 'info.c', 'main.c', 'range-options.c',
  'record.c', 'report.c', 'trace-options.c', 'view-options.c',
)
