formats += 'native'
core_sources += files('read-definitions.c', 'read-events.c', 'reader.c', 'writer.c')
