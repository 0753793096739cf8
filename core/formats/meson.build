core_sources += files('open.c', 'source.c')

subdir('etl')
subdir('heaptrack')
subdir('native')
subdir('profiles')
