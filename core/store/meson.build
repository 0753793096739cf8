core_sources += files(
  'address-map.c', 'block-map.c', 'commit-map.c', 'names.c', 'stacks.c', 'table-builder.c', 'table.c',
  'trace-builder.c', 'trace.c', 'tree.c',
)
