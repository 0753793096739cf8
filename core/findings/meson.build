core_sources += files(
  'blame.c', 'describe.c', 'findings.c', 'peak.c', 'search.c', 'shapes.c', 'spikes.c',
  'suppressions.c', 'survey.c', 'trends.c', 'wrappers.c',
)
