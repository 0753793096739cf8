core_sources += files(
  'demangle.c', 'fetch.c', 'load.c', 'path.c', 'search-elf.c', 'search-pdb.c', 'search.c',
  'spans.c', 'symbol-file.c', 'symbolizer.c', 'unpack.c',
  'elf/dwarf-index.c', 'elf/dwarf-names.c', 'elf/image.c', 'elf/module.c',
  'pdb/compiland.c', 'pdb/msf.c', 'pdb/pdb.c', 'pdb/types.c', 'pdb/undecorate.c',
)
core_dependencies += [
  dependency('libdw'),
  dependency('libelf'),
  cc.find_library('iberty'),
  # Only the headers: fetch.c loads the library when it first needs it.
  dependency('libcurl', version: '>= 7.85').partial_dependency(compile_args: true, includes: true),
  dependency('dl'),
]
