core_sources += files(
  'error.c', 'int-map.c', 'memory.c', 'packed.c', 'pairs.c', 'parallel.c', 'ranks.c', 'sort.c',
  'strings.c', 'units.c', 'vector.c',
)
