core_sources += files('calls.c', 'cells.c', 'columns.c', 'filter.c', 'text-column.c', 'view.c')
