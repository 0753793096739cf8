core_sources += files('browse.c', 'compare.c', 'sources.c', 'write.c')
