core_sources += files('lines.c', 'open.c', 'source.c')

subdir('etl')
subdir('heaptrack')
subdir('native')
subdir('profiles')
