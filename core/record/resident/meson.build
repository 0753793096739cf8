core_sources += files('pages.c', 'sizes-probe.c', 'smaps.c', 'snapshot-probe.c')
