core_sources += files('lines.c', 'open.c', 'small-file.c', 'source.c')

subdir('etl')
subdir('heaptrack')
subdir('native')
subdir('profiles')
