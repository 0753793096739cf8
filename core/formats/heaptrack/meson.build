core_sources += files('reader.c')
formats += 'heaptrack'
