core_sources += files('../../analysis/stack-tags.c')
