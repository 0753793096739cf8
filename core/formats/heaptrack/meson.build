core_sources += files('events.c', 'lines.c', 'reader.c')
formats += 'heaptrack'
