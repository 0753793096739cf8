formats += 'native'
core_sources += files('event-columns.c', 'numbers.c', 'read-definitions.c', 'read-events.c', 'reader.c', 'writer.c')
core_sources += files('pool-chunks.c', 'resident-chunks.c')
