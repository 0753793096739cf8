core_sources += files('browse.c', 'compare.c', 'figures.c', 'sources.c', 'write.c')
