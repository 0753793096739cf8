ui_sources += files('tools.c')
