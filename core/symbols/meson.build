core_sources += files(
  'demangle.c', 'load.c', 'search.c', 'spans.c', 'symbol-file.c', 'symbolizer.c',
  'elf/dwarf-index.c', 'elf/dwarf-names.c', 'elf/image.c', 'elf/module.c',
)
core_dependencies += [dependency('libdw'), dependency('libelf'), cc.find_library('iberty')]
