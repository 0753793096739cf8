core_sources += files('open.c', 'pipeline.c', 'small-file.c', 'source.c')

subdir('etl')
subdir('heaptrack')
subdir('native')
subdir('profiles')
