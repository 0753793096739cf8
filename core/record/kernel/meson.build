core_dependencies += dependency('libtraceevent', include_type: 'system')
core_sources += files(
  'boot-probe.c', 'events.c', 'frames.c', 'hidden-frees.c', 'images.c', 'module-watcher.c',
  'perf-rings.c', 'pool-log.c', 'pool-probe.c', 'subsystems.c', 'tags.c', 'tasks.c',
  'tracepoints.c',
)
